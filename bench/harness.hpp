// What the benchmarks share.
#pragma once

#include <benchmark/benchmark.h>

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <string>

#include "weir/error.hpp"
#include "weir/internal/run_plan.hpp"

namespace weir::bench {

/// An exception is reported as the benchmark's error. It sets no options, since each would lengthen the name.
inline auto* register_pass(const std::string& name, std::function<void(benchmark::State&)> pass) {
  const auto guarded = [pass = std::move(pass)](benchmark::State& state) {
    try {
      pass(state);
    } catch (const std::exception& error) {
      state.SkipWithError(error.what());
    }
  };
  // NOLINTNEXTLINE(readability-redundant-string-cstr): Debian 12's Google Benchmark takes no std::string.
  return benchmark::RegisterBenchmark(name.c_str(), guarded)->Unit(benchmark::kMillisecond);
}

/// A directory under TMPDIR, removed with this object.
class ScratchDirectory {
 public:
  ScratchDirectory() : path_((std::filesystem::temp_directory_path() / "weir-bench-XXXXXX").string()) {
    if (mkdtemp(path_.data()) == nullptr) throw Error("cannot make " + path_);
  }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string file(const std::string& name) const { return path_ + '/' + name; }

 private:
  std::string path_;
};

}  // namespace weir::bench
