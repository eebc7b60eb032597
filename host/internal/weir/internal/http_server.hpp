// A read-only HTTP server for the program's pages, on GNU libmicrohttpd.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weir/internal/assets.hpp"
#include "weir/internal/listen_address.hpp"

struct MHD_Connection;
struct MHD_Daemon;

namespace weir::detail {

/// A request's parameters. It is valid only while its handler runs.
class Query {
 public:
  explicit Query(MHD_Connection* connection);

  [[nodiscard]] std::optional<std::string> text(const char* name) const;
  /// Both throw UsageError for a value that is missing or malformed.
  [[nodiscard]] std::string required(const char* name) const;
  [[nodiscard]] std::uint64_t number(const char* name, std::uint64_t otherwise) const;
  /// The client has hung up or the server is closing, so no reply will be read. Any thread may ask.
  [[nodiscard]] bool abandoned() const;

 private:
  MHD_Connection* connection_;
  int socket_;
};

struct Reply {
  std::string body;
  std::string_view type = "application/json";
  unsigned status = 200;
};

inline constexpr std::string_view plain_text = "text/plain; charset=utf-8";

/// By path. Handlers run on many threads at once. A UsageError becomes a 400, and any other exception a 500.
using Routes = std::map<std::string, std::function<Reply(const Query&)>, std::less<>>;

/// Each connection has a thread, so neither an idle client nor a slow handler holds up another.
class HttpServer {
 public:
  /// Also serves the live page's files and `more_assets`: `home_page` at `/`, and all of them under `/assets/`.
  HttpServer(const std::string& listen, std::string home_page, Routes routes, std::span<const Asset> more_assets = {});
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  /// Hangs up on every client, and waits for the handlers that are running.
  ~HttpServer();

  [[nodiscard]] std::string url() const;

 private:
  [[nodiscard]] Reply answer(MHD_Connection* connection, std::string_view method, std::string_view path) const;

  std::string home_page_;
  Routes routes_;
  std::vector<Asset> assets_;
  ListenAddress address_;
  bool loopback_only_;
  /// Is sent with every reply, so that a page can tell when another server has taken the port.
  std::string instance_;
  MHD_Daemon* daemon_ = nullptr;
};

}  // namespace weir::detail
