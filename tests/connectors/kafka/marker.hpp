// A broker ends each transaction with a marker, which takes an offset and is no message. The mock writes none, and no
// client library can, so this sends it one in a Produce request of its own making.
#pragma once

#include <arpa/inet.h>

#include <string>

#include "weir/testing/kafka_mock.hpp"

namespace weir::test {

inline void append_commit_marker(const KafkaMock& mock, const std::string& topic, int partition) {
  using namespace std::string_literals;
  const auto number = [](std::int64_t value, int bytes) {
    std::string big_endian;
    while (bytes-- > 0) big_endian += static_cast<char>(value >> (8 * bytes));
    return big_endian;
  };
  const auto sized = [&](const std::string& bytes, int width) { return number(std::ssize(bytes), width) + bytes; };

  // Length, attributes, time and offset deltas, the key (version 0, commit), the value, and no headers.
  const std::string record = "\x20\0\0\0"s + "\x08\0\0\0\1"s + "\x0c\0\0\0\0\0\0"s + "\0"s;
  constexpr int transactional_control = 0x30;
  // Leader epoch, format 2, CRC (unchecked), attributes, last offset delta, two times, no producer, one record.
  const std::string batch = number(0, 4) + number(2, 1) + number(0, 4) + number(transactional_control, 2) +
                            number(0, 4) + number(0, 8) + number(0, 8) + number(-1, 8) + number(-1, 2) + number(-1, 4) +
                            number(1, 4) + record;
  // Produce version 3, correlation id, no client id, no transactional id, acks, timeout.
  const std::string heading =
      number(0, 2) + number(3, 2) + number(1, 4) + number(-1, 2) + number(-1, 2) + number(-1, 2) + number(1000, 4);
  const std::string request = sized(heading + number(1, 4) + sized(topic, 2) + number(1, 4) + number(partition, 4) +
                                        sized(number(0, 8) + sized(batch, 4), 4),
                                    4);

  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  address.sin_port = htons(std::stoi(mock.brokers().substr(mock.brokers().rfind(':') + 1)));
  const int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  std::array<char, 256> answer{};
  const bool answered = connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
                        send(connection, request.data(), request.size(), MSG_NOSIGNAL) == std::ssize(request) &&
                        recv(connection, answer.data(), answer.size(), 0) > 0;
  close(connection);
  if (!answered) throw std::runtime_error("the mock did not take the marker");
}

}  // namespace weir::test
