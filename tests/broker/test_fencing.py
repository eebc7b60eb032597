"""Two processes with one transactional id: the later one writes, and the earlier one fails."""
import shutil

from case import Case, rows_for, settings
from relay import Request

TAKEN_OVER = "another process has taken over the transactional id"
SHORT_TRANSACTIONS = settings("results", {"kafka.transaction.timeout.ms": 5000})


class Fencing(Case):
    def start_successor(self, state="copy"):
        """As after a failover, with a copy of the disk."""
        if state == "copy":
            shutil.copytree(self.folder / "state", self.folder / state)
        self.output_brokers = self.kafka.address
        return self.start(state=state)

    def expect_only_successor_writes(self, old, new):
        old.ends(1, TAKEN_OVER)
        self.send([3])
        self.expect_rows(new, range(3))
        new.stop()

    def test_the_old_process_is_idle(self):
        self.send(range(2))
        old = self.start()
        self.expect_rows(old, range(1))
        events, self.events = self.events, self.topic()
        self.send(range(1, 3))
        new = self.start_successor("fresh")
        self.expect_rows(new, range(2))
        self.produce(events, [("a", '{"time": 1700000009, "key": "a"}')])
        self.expect_only_successor_writes(old, new)

    def test_the_old_process_is_in_a_transaction(self):
        for request in (Request.ADD_PARTITIONS_TO_TXN, Request.PRODUCE, Request.END_TXN):
            with self.subTest(request.name):
                self.setUp()
                hold = self.relay_output().hold(request)
                self.send(range(3))
                old = self.start()
                old.reaches(hold)
                old.freeze()
                new = self.start_successor()
                old.thaw()
                self.expect_rows(new, range(2))
                hold.released.set()
                self.expect_only_successor_writes(old, new)

    def freeze_past_the_timeout(self, request):
        relay = self.relay_output()
        hold = relay.hold(request, carried_out=request == Request.PRODUCE)
        self.send(range(3))
        job = self.start(*SHORT_TRANSACTIONS)
        job.reaches(hold)
        job.freeze()
        relay.cut()
        for partition in range(3):
            self.produce(self.results, [(None, "behind")], partition=partition)
        job.until(lambda: len(self.kafka.read(self.results)) == 3, "the broker end the transaction")
        return job

    def check_frozen(self, request, state):
        old = self.freeze_past_the_timeout(request)
        new = self.start_successor(state)
        self.expect_rows(new, range(2))
        old.thaw()
        self.expect_only_successor_writes(old, new)

    def test_the_old_process_is_frozen_while_it_produces(self):
        self.check_frozen(Request.PRODUCE, "copy")

    def test_the_old_process_is_frozen_while_it_commits(self):
        self.check_frozen(Request.END_TXN, "fresh")

    def test_a_frozen_process_with_no_successor_goes_on(self):
        job = self.freeze_past_the_timeout(Request.END_TXN)
        job.thaw()
        self.expect_rows(job, range(2))
        self.assertGreater(len(self.rows("read_uncommitted")), len(self.rows()), "no transaction was aborted")

    def test_a_successor_that_has_written_nothing_gives_way(self):
        old = self.freeze_past_the_timeout(Request.END_TXN)
        events, self.events = self.events, self.topic()
        new = self.start_successor("fresh")
        self.await_input_read(new, after=[7])
        old.thaw()
        self.expect_rows(old, range(2))
        self.send([8])
        new.ends(1, TAKEN_OVER)
        self.events = events
        self.send([3])
        self.expect_rows(old, range(3))

    def test_shards_and_recounts_do_not_fence_each_other(self):
        self.events = self.topic(2)
        self.send(range(2))
        first = self.start("--shard", "0/2")
        self.expect_rows(first, range(1))
        self.start_to_end("--shard", "1/2", state="second").ends()
        self.start_to_end("--shard", "0/2", "--recount", state=None).ends()
        self.send([2])
        first.until(lambda: sorted(self.rows()) == sorted(rows_for(range(2)) * 2), "the live rows and the recount's")
