// Writes the suite's web log to standard output: records as users have them, with ISO times, text keys too long for
// std::string to hold inline, decimals, and a quoted field that no job reads. The same arguments give the same bytes.
#include <array>
#include <cinttypes>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
#include <string_view>

namespace {

constexpr std::int64_t noon_ms = 1'773'489'600'000;
constexpr std::uint64_t rows_per_ms = 10;
constexpr std::uint64_t disorder_ms = 3000;
constexpr std::uint64_t paths = 5000;

std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// A UUID, cut or repeated to that size.
std::string user_key(std::uint64_t user, std::size_t bytes) {
  const std::uint64_t high = mix(user + 1);
  const std::uint64_t low = mix(high);
  std::array<char, 40> uuid{};
  (void)std::snprintf(uuid.data(), uuid.size(), "%08" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%04" PRIx64 "-%012" PRIx64,
                      high >> 32, high >> 16 & 0xffff, high & 0xffff, low >> 48, low & 0xffffffffffff);
  std::string key;
  while (key.size() < bytes) key += uuid.data();
  key.resize(bytes);
  return key;
}

void write_log(bool csv, std::uint64_t seed, std::uint64_t rows, std::uint64_t users, std::size_t key_bytes) {
  std::uint64_t state = mix(seed);
  const auto below = [&](std::uint64_t limit) { return mix(state += 0x9e3779b97f4a7c15) % limit; };
  if (csv) std::puts("time,user,path,status,amount,agent");
  for (std::uint64_t row = 0; row < rows; ++row) {
    const std::int64_t ms =
        noon_ms + static_cast<std::int64_t>(row / rows_per_ms) - static_cast<std::int64_t>(below(disorder_ms));
    const std::time_t seconds = ms / 1000;
    std::tm parts{};
    std::array<char, 32> clock{};
    (void)std::strftime(clock.data(), clock.size(), "%FT%T", gmtime_r(&seconds, &parts));

    const std::string user = user_key(below(users), key_bytes);
    const auto show = static_cast<int>(below(paths));
    const int status = below(5) < 4 ? 200 : 404;
    const auto cents = static_cast<int>(below(100'000));
    const auto build = static_cast<int>(below(50));
    std::printf(
        csv ? "%s.%03dZ,%s,/shows/%d/seats,%d,%d.%02d,\"Mozilla/5.0 (X11; Linux x86_64) Kit/537.36, build %d\"\n"
            : R"({"time":"%s.%03dZ","user":"%s","path":"/shows/%d/seats","status":%d,"amount":%d.%02d,)"
              R"("client":{"agent":"Mozilla/5.0 (X11; Linux x86_64) Kit/537.36","build":%d}})"
              "\n",
        clock.data(), static_cast<int>(ms % 1000), user.c_str(), show, status, cents / 100, cents % 100, build);
  }
}

}  // namespace

int main(int argc, char** argv) {
  const auto number = [argv](int index) { return std::strtoull(argv[index], nullptr, 10); };
  const std::string_view format = argc == 6 ? argv[1] : "";
  if ((format != "csv" && format != "jsonl") || number(4) == 0 || number(5) == 0) {
    (void)std::fputs("usage: weir-web-log csv|jsonl SEED ROWS USERS KEY_BYTES\n", stderr);
    return 2;
  }
  write_log(format == "csv", number(2), number(3), number(4), number(5));
  return std::fflush(stdout) != 0 || std::ferror(stdout) != 0 ? 1 : 0;
}
