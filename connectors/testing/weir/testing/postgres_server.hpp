// Debian's PostgreSQL server, on loopback, for tests and benchmarks. Needs libpq and `pg_virtualenv`.
#pragma once

#include <libpq-fe.h>
#include <netinet/in.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace weir::test {

/// A throwaway cluster. It is removed with this object, or when the process dies and so closes its socket.
class PostgresServer {
 public:
  /// `durable`: the server syncs its commits, which only a benchmark needs.
  explicit PostgresServer(bool durable = false) : port_(unused_port()) {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) throw std::runtime_error("no socket");
    channel_ = ends[0];
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", 1, 0);

    std::vector<std::string> words{"env",
                                   "PGPORT=" + std::to_string(port_),
                                   "LC_ALL=C.UTF-8",
                                   "pg_virtualenv",
                                   "-t",
                                   "-o",
                                   "ssl=off",
                                   "-o",
                                   durable ? "fsync=on" : "fsync=off",
                                   "sh",
                                   "-c",
                                   "echo \"$PGUSER:$PGPASSWORD\" >&0; cat"};
    std::vector<char*> arguments;
    arguments.reserve(words.size() + 1);
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    const int status = ::posix_spawnp(&launcher_, "env", &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    ::close(ends[1]);

    for (char letter = 0; ::read(channel_, &letter, 1) == 1 && letter != '\n';) login_ += letter;
    if (status != 0 || login_.empty()) throw std::runtime_error("pg_virtualenv did not start a PostgreSQL server");
  }

  PostgresServer(const PostgresServer&) = delete;
  PostgresServer& operator=(const PostgresServer&) = delete;

  ~PostgresServer() {
    ::shutdown(channel_, SHUT_WR);
    ::waitpid(launcher_, nullptr, 0);
    ::close(channel_);
  }

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] std::string password() const { return login_.substr(login_.find(':') + 1); }
  /// A superuser's, with no query string. `port` may be that of a proxy.
  [[nodiscard]] std::string url(int port = 0, const std::string& database = "postgres") const {
    return "postgresql://" + login_ + "@127.0.0.1:" + std::to_string(port == 0 ? port_ : port) + "/" + database;
  }

 private:
  /// Servers that start at the same moment would all choose 5432.
  static int unused_port() {
    const int probe = ::socket(AF_INET, SOCK_STREAM, 0);
    sockaddr_in address{.sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}, .sin_zero = {}};
    socklen_t size = sizeof address;
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    const bool found = ::bind(probe, generic, size) == 0 && ::getsockname(probe, generic, &size) == 0;
    ::close(probe);
    if (!found) throw std::runtime_error("no free port on loopback");
    return ntohs(address.sin_port);
  }

  int port_;
  int channel_ = -1;
  pid_t launcher_ = 0;
  std::string login_;
};

/// A plain connection, for setting up and looking at tables. Belongs to one thread at a time.
class PostgresClient {
 public:
  explicit PostgresClient(const std::string& url) : connection_(PQconnectdb(url.c_str()), &PQfinish) {
    PQsetNoticeProcessor(get(), [](void* /*context*/, const char* /*notice*/) {}, nullptr);
    query("SET TimeZone = 'UTC'");
  }

  [[nodiscard]] PGconn* get() const { return connection_.get(); }

  /// Each row has `|` between its cells, and NULL spelled out. Throws if the statement fails.
  std::vector<std::string> query(const std::string& sql) {
    const std::unique_ptr<PGresult, decltype(&PQclear)> result(PQexec(get(), sql.c_str()), &PQclear);
    if (PQresultStatus(result.get()) == PGRES_FATAL_ERROR) throw std::runtime_error(PQerrorMessage(get()));
    std::vector<std::string> rows;
    for (int row = 0; row < PQntuples(result.get()); ++row) {
      std::string& text = rows.emplace_back();
      for (int column = 0; column < PQnfields(result.get()); ++column) {
        if (column > 0) text += '|';
        text += PQgetisnull(result.get(), row, column) != 0 ? "NULL" : PQgetvalue(result.get(), row, column);
      }
    }
    return rows;
  }

 private:
  std::unique_ptr<PGconn, decltype(&PQfinish)> connection_;
};

}  // namespace weir::test
