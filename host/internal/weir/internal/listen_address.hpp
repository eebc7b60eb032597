// The value of `--listen`, and the socket that it names. Any thread may call these.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weir::detail {

struct ListenAddress {
  /// A numeric IPv4 or IPv6 address, with no brackets.
  std::string host;
  std::uint16_t port = 0;

  /// `127.0.0.1:9464` or `[::1]:9464`
  [[nodiscard]] std::string text() const;
};

/// Throws UsageError. Binds nothing.
ListenAddress parse_listen_address(const std::string& listen);

/// Returns a listening socket, which the caller owns, and sets the port if it was 0. Throws Error.
int open_listener(ListenAddress& address);

/// Whether `host`, which is written as in a Host header, can only ever mean this machine.
bool names_loopback(std::string_view host);

}  // namespace weir::detail
