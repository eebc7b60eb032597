// The pages, their scripts and the chart library, as the build embeds them.
#pragma once

#include <span>
#include <string_view>

namespace weir::detail {

struct Asset {
  std::string_view name;
  std::string_view bytes;
};

/// The live page, with the styles and scripts that other pages share.
std::span<const Asset> live_page_assets();

}  // namespace weir::detail
