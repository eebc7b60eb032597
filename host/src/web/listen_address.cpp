#include "weir/internal/listen_address.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netdb.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <system_error>

#include "weir/error.hpp"
#include "weir/internal/whole_text.hpp"

namespace weir::detail {
namespace {

using AddressList = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

[[noreturn]] void refuse_listen(const std::string& listen) {
  throw UsageError(fmt::format(
      "--listen: found '{}', expected a port or HOST:PORT, such as 9464, 0.0.0.0:9464 or [::1]:9464", listen));
}

AddressList look_up_host(const ListenAddress& address) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int failure = getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &hints, &found)) {
    throw UsageError(
        fmt::format("--listen {}: cannot find the host '{}': {}", address.text(), address.host, gai_strerror(failure)));
  }
  return {found, freeaddrinfo};
}

/// A name with both kinds of address, as `localhost` has, means its IPv4 one, which more clients try.
std::string numeric_host(const ListenAddress& address) {
  const AddressList found = look_up_host(address);
  const addrinfo* chosen = found.get();
  while (chosen != nullptr && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
  if (chosen == nullptr) chosen = found.get();
  std::array<char, NI_MAXHOST> text{};
  getnameinfo(chosen->ai_addr, chosen->ai_addrlen, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

bool set_socket_flag(int socket, int level, int name, int value) {
  return setsockopt(socket, level, name, &value, sizeof value) == 0;
}

}  // namespace

std::string ListenAddress::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port) : fmt::format("[{}]:{}", host, port);
}

ListenAddress parse_listen_address(const std::string& listen) {
  ListenAddress address{.host = "127.0.0.1"};
  const std::size_t colon = listen.rfind(':');
  const auto port = whole_text_as<std::uint16_t>(colon == std::string::npos ? listen : listen.substr(colon + 1));
  if (!port) refuse_listen(listen);
  address.port = *port;
  if (colon == std::string::npos) return address;

  const bool bracketed = listen.starts_with('[') && listen[colon - 1] == ']';
  address.host = bracketed ? listen.substr(1, colon - 2) : listen.substr(0, colon);
  const bool has_colon = address.host.find(':') != std::string::npos;
  if (address.host.empty() || has_colon != bracketed || address.host.find_first_of("[]/, ") != std::string::npos) {
    refuse_listen(listen);
  }
  address.host = numeric_host(address);
  return address;
}

int open_listener(ListenAddress& address) {
  const AddressList found = look_up_host(address);
  const bool is_ipv6 = found->ai_family == AF_INET6;
  const int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  // So `[::]` takes IPv4 clients too, whatever the system's default.
  if (listener < 0 || (is_ipv6 && !set_socket_flag(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0)) ||
      !set_socket_flag(listener, SOL_SOCKET, SO_REUSEADDR, 1) ||
      bind(listener, found->ai_addr, found->ai_addrlen) != 0 || listen(listener, SOMAXCONN) != 0 ||
      getsockname(listener, found->ai_addr, &found->ai_addrlen) != 0) {
    const std::string reason = std::generic_category().message(errno);
    if (listener >= 0) close(listener);
    throw Error(fmt::format("--listen {}: {}", address.text(), reason));
  }
  address.port = ntohs(is_ipv6 ? reinterpret_cast<const sockaddr_in6*>(found->ai_addr)->sin6_port
                               : reinterpret_cast<const sockaddr_in*>(found->ai_addr)->sin_port);
  return listener;
}

bool names_loopback(std::string_view host) {
  if (host.starts_with("[::1]") || host.starts_with("[::ffff:127.")) return true;
  const std::string name(host.substr(0, host.find(':')));
  in_addr address{};
  if (inet_pton(AF_INET, name.c_str(), &address) == 1) return ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET;
  return name == "localhost" || name.ends_with(".localhost");
}

}  // namespace weir::detail
