#include "weir/internal/listen_address.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netdb.h>

#include <array>
#include <charconv>

#include "weir/error.hpp"

namespace weir::detail {
namespace {

[[noreturn]] void refuse_listen(const std::string& listen) {
  throw UsageError(fmt::format(
      "--listen: found '{}', expected a port or HOST:PORT with an IPv4 host, such as 9464 or 0.0.0.0:9464", listen));
}

std::string numeric_host(const std::string& listen, const std::string& host) {
  addrinfo hints{};
  // Debian builds CivetWeb without IPv6.
  hints.ai_family = AF_INET;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  int failure = getaddrinfo(host.c_str(), nullptr, &hints, &found);
  std::array<char, NI_MAXHOST> text{};
  if (failure == 0) {
    failure = getnameinfo(found->ai_addr, found->ai_addrlen, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
    freeaddrinfo(found);
  }
  if (failure == 0) return text.data();
  throw UsageError(fmt::format("--listen {}: cannot find the host '{}': {}", listen, host, gai_strerror(failure)));
}

}  // namespace

ListenAddress parse_listen_address(const std::string& listen) {
  ListenAddress address{.host = "127.0.0.1"};
  const std::size_t colon = listen.rfind(':');
  const std::string port = colon == std::string::npos ? listen : listen.substr(colon + 1);
  const auto [end, failure] = std::from_chars(port.data(), port.data() + port.size(), address.port);
  if (failure != std::errc{} || end != port.data() + port.size()) refuse_listen(listen);
  if (colon == std::string::npos) return address;

  const std::string host = listen.substr(0, colon);
  if (host.empty() || host.find_first_of(":/, ") != std::string::npos) refuse_listen(listen);
  address.host = numeric_host(listen, host);
  return address;
}

bool names_loopback(std::string_view host) {
  if (host.starts_with("[::1]")) return true;
  const std::string name(host.substr(0, host.find(':')));
  in_addr address{};
  if (inet_pton(AF_INET, name.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  return name == "localhost" || name.ends_with(".localhost");
}

}  // namespace weir::detail
