// Kills the job, the connection or the server at each step of a commit, and finds the exact rows afterwards.
#include <sys/resource.h>

#include <climits>
#include <csignal>
#include <future>
#include <set>

#include "connectors/sql/table_harness.hpp"
#include "connectors/sql/wire_proxy.hpp"

namespace weir::test {
namespace {

using namespace std::chrono_literals;

std::vector<Tally> first_rows() { return {{"a", 1, {}, noon(-1h)}, {"b", 1}}; }
std::vector<Tally> second_rows() { return {{"b", 1, Change::retraction}, {"c", 2}}; }

/// Appended rows show a repeat; keyed ones take the longer way through the database.
Lines after_both(bool keyed) { return keyed ? Lines{"a|1", "c|2"} : Lines{"a|1", "b|1", "b|1", "c|2"}; }

std::string through(const WireProxy& proxy) {
  return postgres_server().url(proxy.port()) + "?table=t&sslmode=disable&gssencmode=disable&application_name=victim";
}

/// A process of its own, which must end well or by SIGKILL.
class Victim {
 public:
  explicit Victim(const std::function<void()>& life) : pid_(::fork()) {
    if (pid_ == 0) ::_exit(error_of(life) == "no error" ? 0 : 1);
  }

  void kill() const { ::kill(pid_, SIGKILL); }

  [[nodiscard]] bool was_killed() const {
    int status = 0;
    ::waitpid(pid_, &status, 0);
    EXPECT_TRUE(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)) << status;
    return WIFSIGNALED(status);
  }

 private:
  pid_t pid_;
};

/// Makes this process die just after one of SQLite's writes, through the system calls that its VFS lets one replace.
void die_after_write(int step) {
  static int steps_left = 0;
  steps_left = step;
  auto* const dying_write = +[](int file, const void* bytes, std::size_t count, off_t offset) {
    const ssize_t written = ::pwrite(file, bytes, count, offset);
    if (steps_left-- == 0) ::kill(::getpid(), SIGKILL);
    return written;
  };
  sqlite3_vfs* vfs = sqlite3_vfs_find(nullptr);
  for (const char* name : {"pwrite", "pwrite64"}) {
    if (vfs->xGetSystemCall(vfs, name) == nullptr) continue;
    vfs->xSetSystemCall(vfs, name, reinterpret_cast<sqlite3_syscall_ptr>(dying_write));
  }
}

class Kills : public EitherDatabase {
 protected:
  using Life = std::function<void(const std::string& where)>;

  /// Runs `life` in a process that is killed at `step`, then `successor` here. False if the life has fewer steps.
  bool kill_at(int step, const Life& life, const std::function<void()>& successor) {
    if (on_postgres()) return kill_and_leave_zombie(step, life, successor);
    const bool killed = Victim([&] {
                          die_after_write(step);
                          life(address());
                        }).was_killed();
    successor();
    return killed;
  }

  int zombies_awaited = 0;

 private:
  /// The server does not hear of the death. It gets the dead process's last message, which may be COMMIT, only once
  /// the successor has finished or is waiting for one of its locks.
  bool kill_and_leave_zombie(int step, const Life& life, const std::function<void()>& successor) {
    std::promise<void> release;
    auto proxy = std::make_unique<WireProxy>(postgres_server().port());
    const Victim victim([&] { life(through(*proxy)); });
    proxy->start(step, [&] {
      victim.kill();
      release.get_future().wait();
      return true;
    });
    const bool killed = victim.was_killed();

    auto next = std::async(std::launch::async, successor);
    EXPECT_TRUE(eventually([&] {
      const bool waits = !sql("SELECT 1 FROM pg_locks WHERE NOT granted").empty();
      zombies_awaited += waits ? 1 : 0;
      return waits || next.wait_for(0s) == std::future_status::ready;
    }));
    release.set_value();
    next.get();
    proxy.reset();
    EXPECT_TRUE(
        eventually([&] { return sql("SELECT 1 FROM pg_stat_activity WHERE application_name = 'victim'").empty(); }));
    return killed;
  }
};

INSTANTIATE_TEST_SUITE_P(Both, Kills, ::testing::Values(Engine::sqlite, Engine::postgres),
                         ::testing::PrintToStringParamName());

TEST_P(Kills, AtEachStepOfACommitNothingIsLostOrRepeated) {
  for (const bool keyed : {true, false}) {
    int step = 0;
    for (bool killed = true; killed; ++step) {
      reset();
      commit(*opened(fresh(tally_schema(keyed))), 1, first_rows());
      const SinkStart start = resumed(fresh(tally_schema(keyed)), 1, 2);
      const auto life = [&](const std::string& where) { commit(*opened(start, where), 2, second_rows()); };
      killed = kill_at(step, life, [&] { life(address()); });
      ASSERT_EQ(tallies(), after_both(keyed)) << "step " << step;
      ASSERT_THAT(sql("SELECT commit_id FROM weir_commits"), ElementsAre("2"));
    }
    EXPECT_GT(step, 8);
  }
  EXPECT_EQ(zombies_awaited > 0, on_postgres());
}

TEST_P(Kills, AtEachStepOfTheFirstStartTheNextOneSucceeds) {
  int step = 0;
  for (bool killed = true; killed; ++step) {
    reset();
    const SinkStart second = fresh(tally_schema(true), "second");
    killed = kill_at(
        step, [&](const std::string& where) { static_cast<void>(opened(fresh(), where)); },
        [&] { commit(*opened(second), 1, first_rows()); });
    ASSERT_THAT(tallies(), ElementsAre("a|1", "b|1")) << "step " << step;
    ASSERT_EQ(refusal(resumed(second, 1)), "no error") << "step " << step;
  }
  EXPECT_GT(step, 8);
}

TEST_P(Kills, AtEachStepOfAReplaceTheSpanIsOldOrNew) {
  std::set<Lines> outcomes;
  const auto life = [&](const std::string& where) {
    const auto sink = opened(replacing(fresh(), noon(), noon(1h)), where);
    commit(*sink, 1, {{"c", 2}});
    sink->close(true);
  };
  int step = 0;
  for (bool killed = true; killed; ++step) {
    reset();
    commit(*opened(fresh()), 1, first_rows());
    killed = kill_at(step, life, [&] { EXPECT_EQ(refusal(resumed(fresh(), 1)), "no error"); });
    if (killed) outcomes.insert(tallies());
  }
  EXPECT_THAT(outcomes, ElementsAre(Lines{"a|1", "b|1"}, Lines{"a|1", "c|2"}));
}

class Outages : public Postgres {
 protected:
  /// Runs `life` once for each of its steps, with `fault` at that step, and expects the same rows every time.
  void at_each_step(bool keyed, const WireProxy::Fault& fault, const std::function<void(const std::string&)>& life,
                    const Lines& expected) {
    int step = 0;
    for (bool fired = true; fired; ++step) {
      reset();
      commit(*opened(fresh(tally_schema(keyed))), 1, first_rows());
      warnings.clear();
      WireProxy proxy(postgres_server().port());
      proxy.start(step, fault);
      life(through(proxy));
      fired = proxy.fired();
      ASSERT_EQ(tallies(), expected) << "step " << step;
      ASSERT_EQ(!warnings.empty(), fired) << "step " << step;
      ASSERT_EQ(failures > 0, warnings.find("retrying") != std::string::npos) << warnings;
      ASSERT_THAT(warnings, Not(HasSubstr(postgres_server().password())));
    }
    EXPECT_GT(step, 10);
  }

  static bool cut() { return false; }
};

TEST_F(Outages, ACutAtEachStepIsRetriedExactlyOnce) {
  for (const bool keyed : {true, false}) {
    const SinkStart start = resumed(fresh(tally_schema(keyed)), 1, 2);
    at_each_step(
        keyed, cut, [&](const auto& where) { commit(*opened(start, where), 2, second_rows()); }, after_both(keyed));
  }
}

TEST_F(Outages, SoItIsWithoutCheckpoints) {
  const SinkStart start = without_checkpoints(fresh(tally_schema(false)));
  at_each_step(
      false, cut, [&](const auto& where) { commit(*opened(start, where), 1, second_rows()); }, after_both(false));
}

TEST_F(Outages, ACutAtEachStepOfAReplaceKeepsTheStagedRows) {
  const auto life = [&](const std::string& where) {
    const auto sink = opened(replacing(fresh(tally_schema(false)), noon(), noon(1h)), where);
    commit(*sink, 1, {{"c", 2}});
    sink->close(true);
  };
  at_each_step(false, cut, life, {"a|1", "c|2"});
}

TEST_F(Outages, AServerCrashAtEachStepIsRetriedExactlyOnce) {
  const auto crash = [&] {
    crash_server("victim");
    return false;
  };
  const SinkStart start = resumed(fresh(tally_schema(false)), 1, 2);
  at_each_step(
      false, crash, [&](const auto& where) { commit(*opened(start, where), 2, second_rows()); }, after_both(false));
}

TEST_F(Outages, ACutAtEachStepOfTheCheckIsAnOutageAndLeavesNothing) {
  int step = 0;
  for (bool fired = true; fired; ++step) {
    failures = 0;
    WireProxy proxy(postgres_server().port());
    proxy.count_the_check();
    proxy.start(step, cut);
    ASSERT_EQ(refusal(fresh(), through(proxy)), "no error") << "step " << step;
    fired = proxy.fired();
    ASSERT_EQ(failures > 0, fired) << "step " << step;
  }
  EXPECT_GT(step, 10);
  EXPECT_THAT(table_names(), IsEmpty());
}

TEST_F(Outages, ALongOutageIsWaitedOutUntilTheJobStops) {
  WireProxy proxy(postgres_server().port());
  proxy.start(INT_MAX, cut);
  const auto sink = opened(fresh(), through(proxy));
  const auto commit_in_outage = [&](std::uint64_t id, const std::function<void()>& end_it) {
    failures = 0;
    proxy.set_down(true);
    sql("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'victim'");
    auto error = std::async(std::launch::async, [&] { return error_of([&] { commit(*sink, id, {{"a", 1}}); }); });
    EXPECT_TRUE(eventually([&] { return failures >= 3; }));
    end_it();
    return error.get();
  };
  EXPECT_EQ(commit_in_outage(1, [&] { proxy.set_down(false); }), "no error");
  EXPECT_THAT(commit_in_outage(2, [&] { stop.request_stop(); }), HasSubstr("stopped while waiting for the database"));
  EXPECT_THAT(sql("SELECT commit_id FROM weir_commits"), ElementsAre("1"));
}

TEST_F(Outages, AStoppingJobStillReplacesAStaleConnection) {
  const auto sink = opened(fresh());
  sql("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE application_name = 'weir'");
  stop.request_stop();
  commit(*sink, 1, {{"a", 1}});
  EXPECT_THAT(tallies(), ElementsAre("a|1"));
  EXPECT_EQ(failures, 1);
}

TEST_F(Sqlite, AFailedWriteGivesTheSystemsReasonAndCanBeRepeated) {
  commit(*opened(fresh()), 1, first_rows());
  const SinkStart start = resumed(fresh(), 1, 2);
  const std::vector<Tally> rows{{"a", 2}, {std::string(1 << 20, 'x'), 3}};
  const Victim limited([&] {
    const rlimit small{.rlim_cur = 1 << 16, .rlim_max = 1 << 16};
    ::setrlimit(RLIMIT_FSIZE, &small);
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
    const std::string error = error_of([&] { commit(*opened(start), 2, rows); });
    if (error.find("File too large") == std::string::npos) throw Error(error);
  });
  EXPECT_FALSE(limited.was_killed());
  EXPECT_THAT(tallies(), ElementsAre("a|1", "b|1"));
  commit(*opened(start), 2, rows);
  EXPECT_THAT(sql("SELECT tickets FROM t"), ElementsAre("1", "2", "3"));
}

TEST_F(Sqlite, ALockedFileIsWaitedFor) {
  const auto sink = opened(fresh(tally_schema(false)));
  SqliteClient other(file());
  other.query("BEGIN IMMEDIATE");
  auto writer = std::async(std::launch::async, [&] { commit(*sink, 1, first_rows()); });
  EXPECT_TRUE(eventually([&] { return failures > 0; }));
  other.query("COMMIT");
  writer.get();
  EXPECT_THAT(tallies(), ElementsAre("a|1", "b|1"));
  EXPECT_THAT(warnings, HasSubstr("database is locked; retrying"));
}

}  // namespace
}  // namespace weir::test
