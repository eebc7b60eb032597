"""A cluster's shards move between processes, and the rows stay those of one undisturbed process."""
import subprocess

from brokers import free_ports
from case import EPOCH, by_key
from cluster_case import ClusterCase, fetch
from postgres import Postgres
from relay import Request


class Failover(ClusterCase):
    def test_a_standby_takes_over_after_sigterm_and_after_a_kill(self):
        self.send_everywhere(range(3))
        first = self.member(shards=1)
        self.expect_all(first, range(2))
        port = free_ports(1)[0]
        second = self.member("--listen", port, shards=1)
        second.until(lambda: fetch(port, "/healthz") == (200, "standby\n"), "a standby")
        self.assertEqual(self.owners(), {0: first.process.pid})
        first.stop()
        self.send_everywhere(range(3, 6))
        self.expect_all(second, range(5))
        third = self.member(shards=1)
        second.kill()
        self.send_everywhere(range(6, 9))
        self.expect_all(third, range(8))

    def test_shards_move_as_processes_come_and_go(self):
        jobs, sent = [], 0
        for change in ("join", "join", "join", "stop", "kill"):
            self.send_everywhere(range(sent, sent := sent + 4))
            jobs.append(self.member()) if change == "join" else getattr(jobs.pop(0), change)()
            self.await_spread(jobs)
        self.expect_all(jobs[0], range(sent - 1))

    def test_a_process_frozen_in_a_commit_writes_nothing_when_it_wakes(self):
        relay = self.relay()
        self.send_everywhere(range(3))
        frozen = self.member(brokers=relay.address)
        self.expect_all(frozen, range(2))
        hold = relay.hold(Request.END_TXN)
        self.send_everywhere(range(3, 6))
        frozen.reaches(hold)
        frozen.freeze()
        other = self.member()
        self.send_everywhere(range(6, 9))
        self.expect_all(other, range(8))
        hold.released.set()
        frozen.thaw()
        self.await_spread([other, frozen])
        self.send_everywhere([9])
        self.expect_all(frozen, range(9))

    def test_a_process_that_was_cut_off_joins_again(self):
        relay = self.relay()
        self.send_everywhere(range(3))
        cut_off, other = self.member(brokers=relay.address), self.member()
        self.await_spread([cut_off, other])
        hold = relay.hold(Request.END_TXN, carried_out=True)
        self.send_everywhere(range(3, 6))
        cut_off.reaches(hold)
        relay.is_down = True
        relay.cut()
        self.send_everywhere(range(6, 9))
        self.expect_all(other, range(8))
        relay.is_down = False
        self.await_spread([other, cut_off])
        self.send_everywhere([9])
        self.expect_all(cut_off, range(9))

    def test_start_latest_is_settled_once_for_all_shards(self):
        self.send_everywhere(range(3))
        first = self.member("--set", "events.start=latest")
        self.await_spread([first])
        first.kill()
        self.send_everywhere(range(3, 7))
        self.expect_all(self.member("--set", "events.start=latest"), range(3, 6))

    def test_until_end_is_settled_once_and_every_process_ends(self):
        self.send_everywhere(range(10))
        words = ["--set", "events.until=end", "--set", "events.rate=20"]
        first = self.member(*words, shards=4)
        first.until(self.rows, "the first rows")
        self.send_everywhere(range(10, 12))
        for job in (self.member(*words, shards=4), first):
            job.ends(saying="150 records in")
        self.assert_all(range(10))
        self.member(*words, shards=4).ends(saying="already finished")
        self.assert_all(range(10))


class IntoPostgres(ClusterCase):
    def table_rows(self):
        if not self.database.has_table("counts"):
            return []
        query = "select key, extract(epoch from window_start)::bigint, count from counts order by 2"
        rows = (line.split("|") for line in self.database.query(query))
        return by_key((key, int(start) - EPOCH, int(count)) for key, start, count in rows)

    def test_a_process_frozen_in_a_transaction_holds_nobody_up_and_commits_nothing(self):
        self.database = Postgres(self)
        self.environment = self.database.environment
        output = f"{self.database.address}?table=counts"
        self.send_everywhere(range(3))
        frozen = self.member(output=output)
        self.expect_all(frozen, range(2), self.table_rows)
        # Rows are upserted, so a second writing would not show in the table itself.
        self.database.query("""create table writes (at serial);
            create function note() returns trigger language plpgsql as 'begin insert into writes default values;
                return null; end';
            create trigger noted after insert or update on counts for each row execute function note()""")

        with self.database.psql(stdin=subprocess.PIPE) as locker:
            print("begin; lock table counts; select 'locked';", file=locker.stdin, flush=True)
            self.assertEqual(locker.stdout.readline(), "locked\n")
            self.send_everywhere(range(3, 6))
            frozen.until(lambda: self.database.query("select 1 from pg_locks where not granted"), "a waiting commit")
            frozen.freeze()
        other = self.member(output=output)
        self.send_everywhere(range(6, 9))
        self.expect_all(other, range(8), self.table_rows)
        frozen.thaw()
        self.await_spread([other, frozen])
        self.send_everywhere([9])
        self.expect_all(frozen, range(9), self.table_rows)
        self.assertEqual(self.database.query("select count(*) from writes"), [str(5 * 7)])
