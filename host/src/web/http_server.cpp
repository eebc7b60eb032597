#include "weir/internal/http_server.hpp"

#include <fmt/format.h>
#include <microhttpd.h>
#include <poll.h>

#include <array>
#include <chrono>
#include <memory>
#include <utility>

#include "weir/error.hpp"
#include "weir/internal/assets.hpp"
#include "weir/internal/whole_text.hpp"

namespace weir::detail {
namespace {

constexpr std::array<std::pair<const char*, const char*>, 7> fixed_headers{
    {{"Allow", "GET, HEAD"},
     {"Cache-Control", "no-store"},
     {"Connection", "close"},
     {"Content-Security-Policy",
      "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
      "form-action 'none'; frame-ancestors 'none'"},
     {"Cross-Origin-Resource-Policy", "same-origin"},
     {"Referrer-Policy", "no-referrer"},
     {"X-Content-Type-Options", "nosniff"}}};

// Well short of the usual limit of 1,024 open files, which the job shares.
constexpr unsigned most_connections = 256;
constexpr unsigned stalled_client_seconds = 5;

Reply refusal(unsigned status, std::string_view why) { return {fmt::format("{}\n", why), plain_text, status}; }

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

MHD_Result send_reply(MHD_Connection* connection, Reply reply, const std::string& instance) {
  const std::unique_ptr<MHD_Response, decltype(&MHD_destroy_response)> response(
      MHD_create_response_from_buffer(reply.body.size(), reply.body.data(), MHD_RESPMEM_MUST_COPY),
      MHD_destroy_response);
  if (!response) return MHD_NO;
  for (const auto& [name, value] : fixed_headers) MHD_add_response_header(response.get(), name, value);
  MHD_add_response_header(response.get(), "Content-Type", std::string(reply.type).c_str());
  MHD_add_response_header(response.get(), "Weir-Instance", instance.c_str());
  return MHD_queue_response(connection, reply.status, response.get());
}

}  // namespace

Query::Query(MHD_Connection* connection)
    : connection_(connection),
      socket_(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd) {}

std::optional<std::string> Query::text(const char* name) const {
  const char* value = nullptr;
  std::size_t size = 0;
  const MHD_Result found = MHD_lookup_connection_value_n(connection_, MHD_GET_ARGUMENT_KIND, name,
                                                         std::string_view(name).size(), &value, &size);
  if (found == MHD_NO || value == nullptr) return std::nullopt;
  return std::string(value, size);
}

std::string Query::required(const char* name) const {
  auto value = text(name);
  if (!value) throw UsageError(fmt::format("the request has no '{}'", name));
  return std::move(*value);
}

std::uint64_t Query::number(const char* name, std::uint64_t otherwise) const {
  const auto value = text(name);
  if (!value) return otherwise;
  const auto parsed = whole_text_as<std::uint64_t>(*value);
  if (!parsed) throw UsageError(fmt::format("{}: found '{}', expected a whole number", name, *value));
  return *parsed;
}

bool Query::abandoned() const {
  pollfd watched{.fd = socket_, .events = POLLRDHUP, .revents = 0};
  return poll(&watched, 1, 0) > 0;
}

HttpServer::HttpServer(const std::string& listen, std::string home_page, Routes routes,
                       std::span<const Asset> more_assets)
    : home_page_(std::move(home_page)),
      routes_(std::move(routes)),
      assets_(with_live_page(more_assets)),
      address_(parse_listen_address(listen)),
      loopback_only_(names_loopback(address_.text())),
      instance_(std::to_string(std::chrono::system_clock::now().time_since_epoch().count())) {
  const MHD_AccessHandlerCallback handle = [](void* self, MHD_Connection* connection, const char* path,
                                              const char* method, const char*, const char*, std::size_t*, void**) {
    const auto& server = *static_cast<const HttpServer*>(self);
    try {
      return send_reply(connection, server.answer(connection, method, path), server.instance_);
    } catch (const std::exception&) {
      // It must not unwind through C. This closes the connection.
      return MHD_NO;
    }
  };
  constexpr unsigned flags = MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC;
  // The daemon takes over the socket.
  daemon_ = MHD_start_daemon(flags, 0, nullptr, nullptr, handle, this, MHD_OPTION_LISTEN_SOCKET,
                             open_listener(address_), MHD_OPTION_CONNECTION_LIMIT, most_connections,
                             MHD_OPTION_CONNECTION_TIMEOUT, stalled_client_seconds, MHD_OPTION_END);
  if (daemon_ == nullptr) throw Error(fmt::format("--listen {}: cannot start the server's thread", listen));
}

HttpServer::~HttpServer() { MHD_stop_daemon(daemon_); }

std::string HttpServer::url() const { return fmt::format("http://{}/", address_.text()); }

Reply HttpServer::answer(MHD_Connection* connection, std::string_view method, std::string_view path) const {
  if (method != "GET" && method != "HEAD") return refusal(405, "This server is read-only.");

  constexpr std::string_view assets = "/assets/";
  if (path == "/") return asset_reply(assets_, home_page_);
  if (path.starts_with(assets)) return asset_reply(assets_, path.substr(assets.size()));
  const auto route = routes_.find(path);
  if (route == routes_.end()) return refusal(404, "There is no such page.");

  // Otherwise any web site could read the user's rows, by pointing a name of its own at loopback.
  const char* host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
  if (loopback_only_ && path.starts_with("/api/") && host != nullptr && !names_loopback(host)) {
    return refusal(403, "This server listens on loopback, and shows data only under the name localhost.");
  }
  try {
    return route->second(Query(connection));
  } catch (const UsageError& error) {
    return refusal(400, error.what());
  } catch (const std::exception& error) {
    return refusal(500, error.what());
  }
}

}  // namespace weir::detail
