// Stands between a sink and PostgreSQL on loopback, to make something happen at one step of their conversation.
#pragma once

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstring>
#include <functional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace weir::test {

/// A step is a statement or piece of COPY on its way to the server, or an answer on its way back. They are counted
/// from the first BEGIN after the check, which ends in ROLLBACK. It needs `sslmode=disable&gssencmode=disable`.
class WireProxy {
 public:
  /// Runs on the connection's thread, before the step's message is passed on. Returning false cuts the connection.
  using Fault = std::function<bool()>;

  explicit WireProxy(int server_port) : server_port_(server_port), listener_(::socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address = loopback(0);
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (::bind(listener_, generic, size) != 0 || ::listen(listener_, 8) != 0 ||
        ::getsockname(listener_, generic, &size) != 0) {
      throw std::runtime_error("cannot listen on loopback");
    }
    port_ = ntohs(address.sin_port);
  }

  WireProxy(const WireProxy&) = delete;
  WireProxy& operator=(const WireProxy&) = delete;

  /// Waits for its clients to hang up.
  ~WireProxy() {
    ::shutdown(listener_, SHUT_RDWR);
    if (acceptor_.joinable()) acceptor_.join();
    ::close(listener_);
  }

  /// Apart from the constructor, so that a test can fork before there are threads.
  void start(int step, Fault fault) {
    steps_left_ = step;
    fault_ = std::move(fault);
    acceptor_ = std::thread([this] {
      std::vector<std::jthread> relays;
      for (int client = 0; (client = ::accept(listener_, nullptr, nullptr)) >= 0;) {
        relays.emplace_back([this, client] { serve(client); });
      }
    });
  }

  /// Counts from the check's own BEGIN instead.
  void count_the_check() { may_count_ = true; }

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] bool fired() const { return steps_left_ < 0; }
  /// While it is down, each new connection is closed at once.
  void set_down(bool down) { down_ = down; }

 private:
  struct Direction {
    int from;
    int to;
    std::string_view step_types;
    /// Bytes before a message's length: none in the client's first message.
    std::size_t type_bytes;
    std::string held{};
  };

  static sockaddr_in loopback(int port) {
    return {.sin_family = AF_INET,
            .sin_port = htons(static_cast<std::uint16_t>(port)),
            .sin_addr = {htonl(INADDR_LOOPBACK)},
            .sin_zero = {}};
  }

  void serve(int client) {
    const int server = ::socket(AF_INET, SOCK_STREAM, 0);
    const sockaddr_in address = loopback(server_port_);
    const int on = 1;
    for (const int end : {client, server}) ::setsockopt(end, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    // Query, Parse, CopyData and CopyDone; CommandComplete and CopyInResponse.
    Direction up{client, server, "QPdc", 0};
    Direction down{server, client, "CG", 1};
    bool open = !down_ && ::connect(server, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    while (open) {
      std::array<pollfd, 2> ends{{{client, POLLIN, 0}, {server, POLLIN, 0}}};
      if (::poll(ends.data(), ends.size(), -1) > 0) open = relay(ends[0].revents != 0 ? up : down);
    }
    ::close(client);
    ::close(server);
  }

  bool relay(Direction& way) {
    std::array<char, 16384> buffer{};
    const ssize_t count = ::read(way.from, buffer.data(), buffer.size());
    if (count <= 0) return false;
    way.held.append(buffer.data(), static_cast<std::size_t>(count));
    while (way.held.size() >= way.type_bytes + 4) {
      std::uint32_t length = 0;
      std::memcpy(&length, &way.held[way.type_bytes], sizeof length);
      const std::size_t size = way.type_bytes + ntohl(length);
      if (way.held.size() < size) break;
      const std::string_view statement = way.held[0] == 'Q' ? std::string_view(way.held).substr(5) : "";
      if (statement.starts_with("ROLLBACK")) may_count_ = true;
      if (statement.starts_with("BEGIN") && may_count_) counting_ = true;
      const bool is_step = counting_ && way.step_types.find(way.held[0]) != std::string_view::npos;
      if (is_step && steps_left_-- == 0 && !fault_()) return false;
      if (::send(way.to, way.held.data(), size, MSG_NOSIGNAL) < 0) return false;
      way.held.erase(0, size);
      way.type_bytes = 1;
    }
    return true;
  }

  int server_port_;
  int listener_;
  int port_ = 0;
  Fault fault_;
  std::atomic<int> steps_left_ = 0;
  std::atomic<bool> may_count_ = false;
  std::atomic<bool> counting_ = false;
  std::atomic<bool> down_ = false;
  std::thread acceptor_;
};

}  // namespace weir::test
