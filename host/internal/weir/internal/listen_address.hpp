// The value of `--listen`. Pure but for name look-up.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace weir::detail {

struct ListenAddress {
  /// A numeric IPv4 address.
  std::string host;
  std::uint16_t port = 0;
};

/// Throws UsageError. Binds nothing.
ListenAddress parse_listen_address(const std::string& listen);

/// Whether `host`, which may end in a port as a Host header does, can only ever mean this machine.
bool names_loopback(std::string_view host);

}  // namespace weir::detail
