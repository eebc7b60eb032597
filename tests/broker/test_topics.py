"""Topics that lose messages to retention or compaction, and topics that are missing, deleted or made again."""
import time

from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource, OffsetSpec

from brokers import results, wait_until
from case import KEYS, Case, event, rows_for, settings
from relay import Request

COMPACTED = {"cleanup.policy": "compact", "segment.ms": 100, "min.cleanable.dirty.ratio": 0}


class Interrupted(Case):
    def kill_at_the_commit_of(self, seconds, committed):
        relay = self.relay_output()
        hold = relay.hold(Request.END_TXN, carried_out=committed)
        self.send(seconds)
        job = self.start()
        job.reaches(hold)
        job.kill()
        relay.cut()


class Retention(Interrupted):
    def test_unread_messages_that_have_expired_stop_a_restart(self):
        job = self.start()
        self.await_input_read(job, after=[0])
        job.stop()
        self.send([1])
        expire_at_once = ConfigEntry("retention.ms", "1", incremental_operation=AlterConfigOpType.SET)
        results(self.kafka.admin.incremental_alter_configs(
            [ConfigResource("topic", self.events, incremental_configs=[expire_at_once])]))
        wait_until(lambda: self.kafka.offsets(self.events, OffsetSpec.earliest()) == {0: 10}, "the messages expire")
        self.start().ends(1, "retention has removed offsets 5 to 9")

    def test_unread_messages_that_are_removed_stop_a_running_job(self):
        relay = self.relay()
        self.input_brokers = relay.address
        self.send(range(2))
        job = self.start()
        self.expect_rows(job, range(1))
        relay.is_down = True
        relay.cut()
        self.send([2])
        self.delete_messages(self.events)
        relay.is_down = False
        job.ends(1, "no longer has offset 10")

    def test_the_user_decides_when_the_last_commit_has_expired(self):
        self.send([0])
        for second, choice, expected in ((1, "skip", [1]), (3, "write", [2, 3])):
            self.kill_at_the_commit_of([second], committed=True)
            wait_until(lambda: self.rows() == self.rows("read_uncommitted"), "the commit's markers")
            self.delete_messages(self.results)
            self.start().ends(1, "--set results.unconfirmed=write")
            job = self.start("--set", f"results.unconfirmed={choice}")
            self.send([second + 1])
            self.expect_rows(job, expected)
            job.stop()

    def test_expired_commits_that_the_checkpoint_knows_of_do_not_matter(self):
        self.send(range(2))
        job = self.start()
        self.expect_rows(job, range(1))
        job.stop()
        self.produce(self.results, [(key, "theirs") for key in KEYS * 3])
        self.delete_messages(self.results)
        job = self.start()
        self.send([2])
        self.expect_rows(job, [1])

    def test_a_crash_in_the_first_commit_after_others_messages_have_expired(self):
        hold = self.relay_output().hold(Request.END_TXN)
        job = self.start()
        self.await_input_read(job, after=[0])
        self.produce(self.results, [(key, "theirs") for key in KEYS * 3])
        self.delete_messages(self.results)
        self.send([1])
        job.reaches(hold)
        job.kill()
        self.expect_rows(self.start(), [0])


class QuietWriter(Case):
    """Kafka forgets a transactional id that has not been used for 7 days. This broker does so after 5 s."""

    def make_cluster(self):
        return self.own_broker({"transactional.id.expiration.ms": 5000,
                                "transaction.remove.expired.transaction.cleanup.interval.ms": 500})

    def test_goes_on_after_others_messages_and_its_own_id_have_expired(self):
        self.send(range(2))
        job = self.start()
        self.expect_rows(job, range(1))
        said = len(job.said())
        self.produce(self.results, [(key, "theirs") for key in KEYS * 3])
        self.delete_messages(self.results)
        time.sleep(11)  # The sink trusts its floors for 10 s.
        self.send([2])
        self.expect_rows(job, [1])
        self.assertIn("waiting for Kafka", job.said()[said:], "no transaction failed")


class Compaction(Interrupted):
    def compact(self, topic, is_done):
        """The cleaner leaves the newest segment alone, so more are started until it has done its work."""
        def is_done_after_more():
            self.produce(topic, [("filler", event(0, "filler"))])
            return is_done()

        wait_until(is_done_after_more, "the topic compacted")

    def latest_values(self):
        return {message.key().decode(): message.value() for message in self.kafka.read(self.results)}

    def test_an_input_is_read_across_its_gaps(self):
        self.events = self.topic(1, COMPACTED)
        self.send(range(5))
        self.compact(self.events, lambda: self.kafka.read(self.events)[0].offset() == 20)
        self.start_to_end().ends()
        self.assertEqual(self.rows(), rows_for([4]))

    def test_a_commit_that_has_compacted_itself_is_not_repeated(self):
        self.results = self.topic(1, COMPACTED)
        self.kill_at_the_commit_of(range(5), committed=True)
        self.compact(self.results, lambda: len(self.rows()) == len(KEYS))
        before = self.ends_of(self.results)
        self.start_to_end().ends()
        written = [message for message in self.kafka.read(self.results) if message.offset() >= before[0]]
        self.assertEqual(len(written), len(KEYS))

    def check_newer_messages_stay(self, keys):
        self.results = self.topic(1, COMPACTED)
        self.kill_at_the_commit_of(range(2), committed=True)
        wait_until(self.rows, "the commit's marker")
        self.produce(self.results, [(key, "newer") for key in keys])
        self.compact(self.results, lambda: len(self.rows()) == len(KEYS) - len(keys))
        # A stop waits for the commit that is in doubt.
        job = self.start()
        self.await_input_read(job, after=[1])
        job.stop()
        latest = self.latest_values()
        self.assertEqual([latest[key] for key in keys], [b"newer"] * len(keys))

    def test_a_row_that_another_writer_has_replaced_is_not_repeated(self):
        self.check_newer_messages_stay(KEYS[:2])

    def test_nor_is_a_commit_whose_rows_have_all_been_replaced(self):
        self.check_newer_messages_stay(KEYS)

    def test_an_aborted_commit_is_written_whatever_others_have_since(self):
        self.results = self.topic(1, {"cleanup.policy": "compact"})
        self.kill_at_the_commit_of(range(2), committed=False)
        self.produce(self.results, [(key, "theirs") for key in KEYS])
        self.expect_rows(self.start(), range(1))

    def test_rows_with_no_key_are_warned_of_and_the_advice_works(self):
        rejected = self.topic(1, {"cleanup.policy": "compact"})
        output = ["--output", f"rejected=kafka://{self.kafka.address}/{rejected}"]
        self.start("--check", *output).ends(1, "the topic is compacted")
        self.produce(self.events, [(None, "first")])
        self.assertIn("the topic is compacted", self.start(*output).ends(1, "start again with --set rejected.key="))
        self.produce(self.events, [(None, "second")])
        self.start_to_end(*output, "--set", "rejected.key=text").ends(0, "each gets its header")
        first, second = self.kafka.read(rejected)
        self.assertEqual((first.key(), second.key()), (dict(first.headers())["weir"], b"second"))


class Partitioners(Case):
    def test_a_window_with_no_key_stays_in_one_partition(self):
        self.send(range(200))
        for partitioner in ("murmur2_random", "consistent_random", "fnv1a_random"):
            self.results = self.topic(4)
            chosen = settings("results", {"kafka.partitioner": partitioner, "kafka.sticky.partitioning.linger.ms": 0})
            self.start_to_end(*chosen, keyed=False, state=None).ends()
            self.assertEqual(len({message.partition() for message in self.kafka.read(self.results)}), 1, partitioner)
            self.assertEqual(self.rows(), [("", second, len(KEYS)) for second in range(200)])


class Existence(Case):
    def delete(self, topic):
        results(self.kafka.admin.delete_topics([topic]))
        wait_until(lambda: not self.kafka.partitions(topic), "the topic go")

    def start_and_write(self, *more):
        self.send(range(2))
        job = self.start(*more)
        self.expect_rows(job, range(1))
        return job

    def test_a_missing_topic_is_created_only_if_that_is_allowed(self):
        self.results = f"{self.name}-missing"
        allowed = ["--set", "results.kafka.allow.auto.create.topics=true"]
        self.send(range(2))
        self.start().ends(1, "there is no such topic")
        self.start("--check", *allowed).ends(1, "there is no such topic")
        self.assertEqual(self.kafka.partitions(self.results), [])
        self.start_to_end(*allowed).ends()
        self.assertEqual(self.rows(), rows_for(range(2)))

    def test_a_deleted_output_fails_the_job_and_is_not_made_again(self):
        job = self.start_and_write(*settings("results", {"kafka.transaction.timeout.ms": 5000}))
        self.delete(self.results)
        self.send([2])
        job.until(lambda: not job.is_running() or self.kafka.partitions(self.results), "the job's end")
        self.assertEqual(self.kafka.partitions(self.results), [])
        job.ends(1, "there is no such topic")
        self.kafka.create_topic(self.results, 3)
        self.start().ends(1, "the topic was made again")

    def test_an_output_that_is_made_again_under_the_job_is_warned_of(self):
        relay = self.relay_output()
        job = self.start_and_write(*settings("results", {"kafka.transaction.timeout.ms": 5000}))
        hold = relay.hold(Request.END_TXN)
        self.send([2])
        job.reaches(hold)
        job.freeze()
        relay.cut()
        self.produce(self.results, [(None, "behind")], partition=self.kafka.read(self.results)[0].partition())
        job.until(lambda: b"behind" in [each.value() for each in self.kafka.read(self.results)], "the timeout")
        self.delete(self.results)
        self.kafka.create_topic(self.results, 3)
        job.thaw()
        self.expect_rows(job, [1])
        job.says("or the topic was made again")

    def test_a_deleted_input_is_waited_for_and_refused_when_it_is_made_again(self):
        job = self.start_and_write()
        self.delete(self.events)
        job.says("the brokers do not know the topic")
        self.kafka.create_topic(self.events)
        job.ends(1, "made again")
        self.start().ends(1, "made again")


class OtherBrokerSettings(Case):
    def make_cluster(self):
        return self.own_broker({"auto.create.topics.enable": "false", "transaction.max.timeout.ms": 2**31 - 1})

    def test_a_check_fences_nobody_and_a_topic_that_is_never_created_is_an_error(self):
        self.send(range(2))
        live = self.start()
        self.expect_rows(live, range(1))
        self.start("--check").ends()
        self.send([2])
        self.expect_rows(live, range(2))

        self.results = "missing"
        job = self.start("--set", "results.kafka.allow.auto.create.topics=true", state=None)
        job.ends(1, "the brokers have not created it")
