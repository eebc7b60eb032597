#include "scraper.hpp"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <condition_variable>
#include <mutex>

namespace weir::bench {
namespace {

std::string fetch_metrics(std::uint16_t port) {
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
  const std::string_view request = "GET /metrics HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n";
  const int connection = socket(AF_INET, SOCK_STREAM, 0);
  std::string reply;
  if (connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
      send(connection, request.data(), request.size(), MSG_NOSIGNAL) > 0) {
    std::array<char, 16'384> buffer{};
    for (ssize_t size = 0; (size = read(connection, buffer.data(), buffer.size())) > 0;)
      reply.append(buffer.data(), static_cast<std::size_t>(size));
  }
  close(connection);
  return reply;
}

}  // namespace

std::jthread scrape_ten_times_a_second(const std::string& url, std::uint64_t& scrapes) {
  const auto port = static_cast<std::uint16_t>(std::stoi(url.substr(url.rfind(':') + 1)));
  return std::jthread([port, &scrapes](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any pause;
    for (auto due = std::chrono::steady_clock::now(); !stop.stop_requested();) {
      if (fetch_metrics(port).find("weir_input_records_total") != std::string::npos) ++scrapes;
      due += std::chrono::milliseconds{100};
      pause.wait_until(lock, stop, due, [] { return false; });
    }
  });
}

}  // namespace weir::bench
