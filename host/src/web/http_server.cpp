#include "weir/internal/http_server.hpp"

#include <CivetServer.h>
#include <fmt/format.h>

#include <charconv>
#include <thread>
#include <vector>

#include "weir/error.hpp"
#include "weir/internal/assets.hpp"

namespace weir::detail {
namespace {

constexpr std::string_view fixed_headers =
    "Allow: GET, HEAD\r\n"
    "Cache-Control: no-store\r\n"
    "Connection: close\r\n"
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: no-referrer\r\n"
    "X-Content-Type-Options: nosniff\r\n";

// CivetWeb gives the reason for a failed start only to its log, on the thread that starts it.
thread_local std::string last_server_log;

Reply refusal(int status, std::string_view why) { return {fmt::format("{}\n", why), plain_text, status}; }

std::vector<Asset> with_live_page(std::span<const Asset> more) {
  std::vector<Asset> all(more.begin(), more.end());
  all.insert(all.end(), live_page_assets().begin(), live_page_assets().end());
  return all;
}

Reply asset_reply(std::span<const Asset> assets, std::string_view name) {
  for (const Asset& asset : assets) {
    if (asset.name != name) continue;
    const std::string_view type = name.ends_with(".html")  ? "text/html; charset=utf-8"
                                  : name.ends_with(".css") ? "text/css; charset=utf-8"
                                  : name.ends_with(".svg") ? "image/svg+xml"
                                                           : "text/javascript; charset=utf-8";
    return {std::string(asset.bytes), type};
  }
  return refusal(404, "There is no such page.");
}

void send_reply(mg_connection* connection, const Reply& reply) {
  std::string message =
      fmt::format("HTTP/1.1 {} {}\r\nContent-Type: {}\r\nContent-Length: {}\r\n{}\r\n", reply.status,
                  mg_get_response_code_text(connection, reply.status), reply.type, reply.body.size(), fixed_headers);
  if (std::string_view(mg_get_request_info(connection)->request_method) != "HEAD") message += reply.body;
  mg_write(connection, message.data(), message.size());
}

}  // namespace

std::optional<std::string> Query::text(const char* name) const {
  std::string value(encoded_.size() + 1, '\0');
  const int length = mg_get_var(encoded_.data(), encoded_.size(), name, value.data(), value.size());
  if (length < 0) return std::nullopt;
  value.resize(static_cast<std::size_t>(length));
  return value;
}

std::string Query::required(const char* name) const {
  auto value = text(name);
  if (!value) throw UsageError(fmt::format("the request has no '{}'", name));
  return std::move(*value);
}

std::uint64_t Query::number(const char* name, std::uint64_t otherwise) const {
  const auto value = text(name);
  if (!value) return otherwise;
  std::uint64_t parsed = 0;
  const auto [end, failure] = std::from_chars(value->data(), value->data() + value->size(), parsed);
  if (failure != std::errc{} || end != value->data() + value->size()) {
    throw UsageError(fmt::format("{}: found '{}', expected a whole number", name, *value));
  }
  return parsed;
}

HttpServer::HttpServer(const std::string& listen, std::string home_page, Routes routes,
                       std::span<const Asset> more_assets)
    : home_page_(std::move(home_page)),
      routes_(std::move(routes)),
      assets_(with_live_page(more_assets)),
      address_(parse_listen_address(listen)),
      loopback_only_(names_loopback(address_.host)) {
  CivetCallbacks callbacks;
  // Taking every request here leaves none for CivetWeb's own handling of files, scripts and uploads.
  callbacks.begin_request = [](mg_connection* connection) {
    const auto* server = static_cast<const CivetServer*>(mg_get_request_info(connection)->user_data);
    const Reply reply = static_cast<const HttpServer*>(server->getUserContext())->answer(connection);
    send_reply(connection, reply);
    return reply.status;
  };
  callbacks.log_message = [](const mg_connection*, const char* message) {
    if (last_server_log.empty()) last_server_log = message;
    return 1;
  };
  // A client keeps a thread for at most the timeout, and a browser opens six connections.
  const std::vector<std::string> options{"listening_ports",    fmt::format("{}:{}", address_.host, address_.port),
                                         "num_threads",        "16",
                                         "request_timeout_ms", "5000",
                                         "tcp_nodelay",        "1"};
  last_server_log.clear();
  try {
    server_ = std::make_unique<CivetServer>(options, &callbacks, this);
  } catch (const CivetException&) {
    throw Error(fmt::format("--listen {}: {}", listen, last_server_log));
  }
  address_.port = static_cast<std::uint16_t>(server_->getListeningPorts().at(0));
}

HttpServer::~HttpServer() {
  // CivetWeb notices that it must stop only every two seconds, or when a client connects.
  const std::jthread caller([this](const std::stop_token& closed) {
    while (!closed.stop_requested()) {
      mg_connection* call = mg_connect_client(address_.host.c_str(), address_.port, 0, nullptr, 0);
      if (call == nullptr) return;
      mg_close_connection(call);
      std::this_thread::sleep_for(std::chrono::milliseconds{5});
    }
  });
  server_->close();
}

std::string HttpServer::url() const { return fmt::format("http://{}:{}/", address_.host, address_.port); }

Reply HttpServer::answer(const mg_connection* connection) const {
  const mg_request_info& request = *mg_get_request_info(connection);
  const std::string_view method = request.request_method;
  if (method != "GET" && method != "HEAD") return refusal(405, "This server is read-only.");

  const std::string_view path = request.local_uri != nullptr ? request.local_uri : "";
  constexpr std::string_view assets = "/assets/";
  if (path == "/") return asset_reply(assets_, home_page_);
  if (path.starts_with(assets)) return asset_reply(assets_, path.substr(assets.size()));
  const auto route = routes_.find(path);
  if (route == routes_.end()) return refusal(404, "There is no such page.");

  // Otherwise any web site could read the user's rows, by pointing a name of its own at loopback.
  const char* host = mg_get_header(connection, "Host");
  if (loopback_only_ && path.starts_with("/api/") && host != nullptr && !names_loopback(host)) {
    return refusal(403, "This server listens on loopback, and shows data only under the name localhost.");
  }
  try {
    return route->second(Query(request.query_string != nullptr ? request.query_string : ""));
  } catch (const UsageError& error) {
    return refusal(400, error.what());
  } catch (const std::exception& error) {
    return refusal(500, error.what());
  }
}

}  // namespace weir::detail
