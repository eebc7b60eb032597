"""Exactly once, whatever happens at each request of a commit."""
import shutil

from case import Case, rows_for, settings
from relay import Request


class Kills(Case):
    def kill_at(self, relay, request, carried_out):
        hold = relay.hold(request, carried_out)
        job = self.start()
        job.reaches(hold)
        job.kill()
        relay.cut()

    def kill_around(self, request):
        """Before the broker has the request and after, each followed by kills in the recovery."""
        relay = self.relay_output()
        self.send([0])
        for last, carried_out in ((4, False), (8, True)):
            self.send(range(last - 3, last))
            self.kill_at(relay, request, carried_out)
            self.kill_at(relay, Request.INIT_PRODUCER_ID, carried_out)
            self.send([last])
            self.kill_at(relay, request, carried_out)
            job = self.start()
            self.expect_rows(job, range(last))
            job.stop()
        self.assertEqual(self.rows(), rows_for(range(8)))

    def test_at_finding_the_coordinator(self):
        self.kill_around(Request.FIND_COORDINATOR)

    def test_at_adding_partitions(self):
        self.kill_around(Request.ADD_PARTITIONS_TO_TXN)

    def test_at_producing(self):
        self.kill_around(Request.PRODUCE)

    def test_at_ending_the_transaction(self):
        self.kill_around(Request.END_TXN)
        self.assertGreater(len(self.rows("read_uncommitted")), len(self.rows()), "no transaction was aborted")

    def test_at_reading_back(self):
        relay = self.relay_output()
        self.send(range(4))
        self.kill_at(relay, Request.END_TXN, True)
        self.kill_at(relay, Request.FETCH, True)
        self.start_to_end().ends()
        self.assertEqual(self.rows("read_uncommitted"), rows_for(range(4)))

    def test_a_dead_process_s_commit_arrives_after_the_restart(self):
        hold = self.relay_output().hold(Request.END_TXN)
        self.send(range(4))
        dead = self.start()
        dead.reaches(hold)
        dead.kill()
        job = self.start()
        self.expect_rows(job, range(3))
        hold.released.set()
        self.send([4])
        self.expect_rows(job, range(4))


class Failures(Case):
    def test_a_connection_lost_at_each_request(self):
        relay = self.relay_output()
        self.send([0])
        job, second = self.start(), 0
        for request in (Request.ADD_PARTITIONS_TO_TXN, Request.PRODUCE, Request.END_TXN):
            for carried_out in (False, True):
                hold = relay.hold(request, carried_out)
                self.send([second := second + 1])
                job.reaches(hold)
                relay.cut()
                self.expect_rows(job, range(second))

    def test_an_outage_that_outlasts_the_transaction(self):
        relay = self.relay_output()
        hold = relay.hold(Request.END_TXN)
        self.send(range(3))
        job = self.start(*settings("results", {"kafka.transaction.timeout.ms": 5000}))
        job.reaches(hold)
        relay.is_down = True
        relay.cut()
        # Another job's messages, and the end of its transaction, are no sign of a successor.
        name, self.name, self.output_brokers = self.name, self.name + "-other", self.kafka.address
        self.start_to_end(state=None).ends()
        self.name = name
        job.until(lambda: self.rows() == rows_for(range(3)), "the broker abort the transaction")
        relay.is_down = False
        self.send([3])
        job.until(lambda: sorted(self.rows()) == sorted(rows_for(range(3)) * 2), "both jobs' rows")

    def test_a_stop_during_an_outage_leaves_the_rows_to_the_next_start(self):
        relay = self.relay_output()
        hold = relay.hold(Request.PRODUCE)
        self.send(range(3))
        job = self.start()
        job.reaches(hold)
        relay.is_down = True
        relay.cut()
        self.assertIn("stopped while waiting for Kafka", job.stop())
        relay.is_down = False
        self.expect_rows(self.start(), range(2))


class Restarts(Case):
    def test_without_checkpoints_rows_are_written_as_they_come(self):
        self.send(range(3))
        job = self.start(state=None)
        self.expect_rows(job, range(2))
        job.stop()

    def test_a_check_writes_nothing_and_a_finished_job_nothing_more(self):
        self.send(range(3))
        self.start("--check").ends()
        self.assertEqual(self.ends_of(self.results), {0: 0, 1: 0, 2: 0})
        for _ in range(2):
            self.start_to_end().ends()
        self.assertEqual(self.rows("read_uncommitted"), rows_for(range(3)))

    def test_reading_back_waits_for_another_s_open_transaction(self):
        other = self.transaction()
        hold = self.relay_output().hold(Request.END_TXN, carried_out=True)
        job = self.start()
        self.await_input_read(job, after=[0])
        for partition in range(3):
            self.produce(self.results, [("theirs", "x")], other, partition=partition)
        self.send([1])
        job.reaches(hold)
        job.kill()
        job = self.start()
        job.says("another writer's transaction may be open")
        other.abort_transaction()
        self.send([2])
        self.expect_rows(job, range(2))

    def test_a_checkpoint_older_than_the_topic_is_refused_without_fencing(self):
        self.send(range(2))
        job = self.start()
        self.expect_rows(job, range(1))
        job.stop()
        shutil.copytree(self.folder / "state", self.folder / "backup")
        live = self.start()
        self.send([2])
        self.expect_rows(live, range(2))
        self.start(state="backup").ends(1, "it is older than the topic")
        self.start("--check").ends()
        self.send([3])
        self.expect_rows(live, range(3))
