// A read-only HTTP server for the program's pages, on CivetWeb.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weir/internal/assets.hpp"
#include "weir/internal/listen_address.hpp"

class CivetServer;
struct mg_connection;

namespace weir::detail {

class Query {
 public:
  explicit Query(std::string encoded) : encoded_(std::move(encoded)) {}

  [[nodiscard]] std::optional<std::string> text(const char* name) const;
  /// Both throw UsageError for a value that is missing or malformed.
  [[nodiscard]] std::string required(const char* name) const;
  [[nodiscard]] std::uint64_t number(const char* name, std::uint64_t otherwise) const;

 private:
  std::string encoded_;
};

struct Reply {
  std::string body;
  std::string_view type = "application/json";
  int status = 200;
};

inline constexpr std::string_view plain_text = "text/plain; charset=utf-8";

/// By path. Handlers run on many threads at once. A UsageError becomes a 400, and any other exception a 500.
using Routes = std::map<std::string, std::function<Reply(const Query&)>, std::less<>>;

class HttpServer {
 public:
  /// Also serves the live page's files and `more_assets`: `home_page` at `/`, and all of them under `/assets/`.
  HttpServer(const std::string& listen, std::string home_page, Routes routes, std::span<const Asset> more_assets = {});
  /// Waits for handlers that are running, and at most two seconds for a client.
  ~HttpServer();

  [[nodiscard]] std::string url() const;

 private:
  [[nodiscard]] Reply answer(const mg_connection* connection) const;

  std::string home_page_;
  Routes routes_;
  std::vector<Asset> assets_;
  ListenAddress address_;
  bool loopback_only_;
  std::unique_ptr<CivetServer> server_;
};

}  // namespace weir::detail
