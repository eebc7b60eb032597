"""What an input reads: others' transactions, a start at a time, added partitions and codecs; and its group."""
import os
import subprocess
from pathlib import Path

from confluent_kafka import TopicPartition
from confluent_kafka.admin import NewPartitions

from brokers import PATIENCE, results
from case import EPOCH, KEYS, Case, event, rows_for, settings

HELD_BACK = "for a producer to end its transaction"


class Transactions(Case):
    def test_aborted_messages_and_markers_are_passed_over(self):
        other = self.transaction()
        for second in range(4):
            self.send([second], other)
            other.commit_transaction()
            other.begin_transaction()
            self.send([second, 50], other)
            other.abort_transaction()
            other.begin_transaction()
        self.start_to_end(to_file=True).ends()
        self.assertEqual(self.file_rows(), rows_for(range(4)))
        # A partition that ends in aborted messages and a marker is read to its end, and so can be idle.
        (self.folder / "out.jsonl").unlink()
        self.expect_rows(self.start("--set", "events.idle=200ms", state=None, to_file=True), range(4), self.file_rows)

    def test_an_open_transaction_is_not_silence(self):
        self.send([0])
        other = self.transaction()
        self.send([0], other)
        job = self.start("--set", "events.idle=200ms", to_file=True)
        job.until(lambda: HELD_BACK in job.said() or self.file_rows(), "a warning")
        other.commit_transaction()
        self.assertEqual(job.until(self.file_rows, "the rows"), rows_for([0], count=2))

    def test_the_end_is_past_an_open_transaction(self):
        self.send([0])
        other = self.transaction()
        self.send([1], other)
        self.send([2])
        job = self.start_to_end("--recount", to_file=True, state=None)
        job.says(HELD_BACK)
        self.send([3], other)
        other.abort_transaction()
        job.ends()
        self.assertEqual(self.file_rows(), rows_for([0, 2]))

    def test_latest_takes_the_whole_of_an_open_transaction(self):
        self.send([0])
        other = self.transaction()
        self.send([1], other)
        job = self.start("--set", "events.start=latest", to_file=True)
        job.says(HELD_BACK)
        self.send([2, 3], other)
        other.commit_transaction()
        self.expect_rows(job, [1, 2], self.file_rows)


class Positions(Case):
    def add_partitions(self, topic, count):
        results(self.kafka.admin.create_partitions([NewPartitions(topic, count)]))
        self.kafka.await_partitions(topic, count)
        self.sender = self.kafka.producer()

    def test_a_start_at_a_time_goes_by_the_messages_timestamps(self):
        self.events = self.topic(3, {"retention.ms": -1})
        for second in range(6):
            self.send([second], timestamp=(EPOCH + second) * 1000, partition=second % 2)
        self.send([0], timestamp=EPOCH * 1000, partition=2)
        for start, first in (("22:13:22Z", 2), ("22:13:22.0005Z", 3), ("22:14:00Z", 6)):
            self.start_to_end("--set", f"events.start=2023-11-14T{start}", to_file=True, state=None).ends()
            self.assertEqual(self.file_rows(), rows_for(range(first, 6)))

    def test_partitions_added_to_both_topics_under_a_running_job(self):
        self.send(range(2))
        job = self.start(*settings("results", {"kafka.topic.metadata.refresh.interval.ms": 500}))
        self.expect_rows(job, range(1))
        self.add_partitions(self.events, 2)
        self.add_partitions(self.results, 8)
        self.await_input_read(job, after=[2], partition=1)
        self.send([3], partition=0)
        self.send([4], partition=1)
        job.until(lambda: len(self.rows()) >= 3 * len(KEYS), "the rows")
        job.kill()
        self.start_to_end().ends()
        self.assertEqual(sorted(self.rows()), rows_for(range(5)))
        self.assertGreater(max(message.partition() for message in self.kafka.read(self.results)), 2)


class JavaClient(Case):
    def produce_in_java(self, lines):
        """Each line is a codec, a topic, a key and a value."""
        subprocess.run(["java", "-XX:TieredStopAtLevel=1", "-Dorg.slf4j.simpleLogger.defaultLogLevel=error",
                        "-classpath", os.environ["WEIR_KAFKA_JARS"] + "/*", Path(__file__).with_name("Send.java"),
                        self.kafka.address], input="".join("\t".join(line) + "\n" for line in lines).encode(),
                       check=True, timeout=PATIENCE)

    def test_all_four_codecs_are_read_and_written(self):
        codecs = ("gzip", "snappy", "lz4", "zstd")
        self.produce_in_java((codec, self.events, key, event(second, key)) for index, codec in enumerate(codecs)
                             for second in range(index * 50, index * 50 + 50) for key in KEYS)
        written = {}
        for codec in ("none", *codecs):
            self.results, relay = self.topic(), self.relay_output()
            self.start_to_end("--set", f"results.kafka.compression.codec={codec}", state=None).ends()
            self.assertEqual(self.rows(), rows_for(range(200)))
            written[codec] = relay.bytes_produced
        for codec in codecs:
            self.assertLess(written[codec], written["none"] / 2, f"{codec} did not compress")

    def test_keys_go_where_it_puts_them(self):
        keys = ["", "Queens", "Zürich", "東京", *("k" * length for length in range(1, 9)), *map(str, range(100))]
        self.results, reference = self.topic(7), self.topic(7)
        self.produce_in_java(("none", reference, key, "x") for key in keys)
        self.produce(self.events, [(None, event(0, key)) for key in keys])
        self.start_to_end().ends()
        ours, theirs = ({message.key().decode(): message.partition() for message in self.kafka.read(topic)}
                        for topic in (self.results, reference))
        self.assertEqual(len(theirs), len(keys))
        self.assertEqual(ours, theirs)


class Groups(Case):
    def test_a_stopped_application_keeps_its_place(self):
        self.send(range(3))
        with self.kafka.consumer({"group.id": self.name}) as application:
            application.commit(offsets=[TopicPartition(self.events, 0, 2)], asynchronous=False)
        for _ in range(2):
            self.start_to_end(state="first", to_file=True).ends()
            self.assertEqual(self.group_offset(), 2)
        job = self.start()
        job.says(f"--set events.kafka.group.id={self.name}")
        job.stop()

        job = self.start("--set", f"events.kafka.group.id={self.name}")
        self.await_input_read(job, after=[3])
        job.stop()
        self.await_input_read(self.start(), after=[4])
