// What a plugin exports. The first two members of `PluginInfo` never move, so any version can read them.
#pragma once

#include <cstdint>
#include <string>  // Defines the library's configuration macros.

#define WEIR_DETAIL_TEXT(x) #x
#define WEIR_DETAIL_VALUE_TEXT(x) WEIR_DETAIL_TEXT(x)

#if defined(_LIBCPP_VERSION)
#define WEIR_DETAIL_LIBRARY "libc++"
#elif defined(_GLIBCXX_DEBUG)
#define WEIR_DETAIL_LIBRARY "libstdc++ with _GLIBCXX_DEBUG"
#else
#define WEIR_DETAIL_LIBRARY "libstdc++ with _GLIBCXX_USE_CXX11_ABI=" WEIR_DETAIL_VALUE_TEXT(_GLIBCXX_USE_CXX11_ABI)
#endif

namespace weir::detail {

struct Graph;

/// Raise it with any change to a type or an inline function under `include/weir`.
inline constexpr std::uint32_t abi_version = 5;

struct PluginInfo {
  std::uint32_t abi_version;
  /// `WEIR_DETAIL_LIBRARY`: the settings that change the layout of standard types.
  const char* library;
  const char* name;
  void (*build)(Graph& graph);
};

/// The name of the plugin's `extern "C" const PluginInfo*()`.
inline constexpr const char* plugin_entry_point = "weir_plugin";

}  // namespace weir::detail
