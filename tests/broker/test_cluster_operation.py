"""Watching a cluster, changing it, and what it asks of the brokers."""
import json
import re

from confluent_kafka.admin import OffsetSpec

from brokers import free_ports
from case import EPOCH, WEIR
from cluster_case import PARTITIONS, ClusterCase, fetch
from test_security import Secured


class Watching(ClusterCase):
    def test_metrics_and_inspect_tell_who_runs_each_shard_and_which_holds_the_watermark_back(self):
        port = free_ports(1)[0]
        watched, other = self.member("--listen", port), self.member()
        self.await_spread([watched, other])
        # Any earlier, one process might read all of these, and leave the other nothing to send.
        self.send_everywhere(range(3))
        self.send([50], partition=0)
        self.send([60], partition=2)

        def shards_with(metric, value=1):
            lines = re.findall(rf'^{metric}{{.*shard="(\d)".*}} {value}$', fetch(port, "/metrics")[1], re.M)
            return sorted(map(int, lines))

        # A shard that is not yet known to be up holds the watermark back too.
        watched.until(lambda: shards_with("weir_shard_up") == [0, 1, 2], "every shard up")
        watched.until(lambda: shards_with("weir_shard_holds_back") == [1], "shard 1 holding the watermark back")
        watched.until(lambda: shards_with("weir_shard_watermark_timestamp_seconds", EPOCH + 50) == [0], "a watermark")
        # A shard sends only at a checkpoint.
        sent_bytes = re.compile(r"^weir_shuffle_sent_bytes_total{.*} [1-9]", re.M)
        watched.until(lambda: sent_bytes.search(fetch(port, "/metrics")[1]), "bytes sent to another shard")
        own = sorted(shard for shard, owner in self.owners().items() if owner == watched.process.pid)
        self.assertEqual(shards_with("weir_shard_owned"), own)
        self.assertRegex(self.tool("inspect").stdout, r"shard 1 +running .* holds the watermark back")
        held = json.loads(self.tool("inspect", "--key", "c").stdout)
        self.assertEqual(held["key"], "c")
        for job in (other, watched):
            job.stop()
        self.assertEqual(self.tool("inspect").stdout.count("no owner"), 3)

    def test_what_kafka_keeps_does_not_grow_with_the_jobs_age(self):
        job = self.member(shards=2)
        self.await_spread([job], shards=2)

        def is_trimmed():
            self.send_everywhere(range(self.sent, self.sent + 100))
            self.sent += 100
            topics = (f"{self.prefix}-state", f"{self.prefix}-shuffle")
            return all(min(self.kafka.offsets(topic, OffsetSpec.earliest()).values()) > 0 for topic in topics)

        self.sent = 0
        job.until(is_trimmed, "the start of each partition deleted")
        job.stop()
        self.send_everywhere([self.sent])
        self.expect_all(self.member(shards=2), range(self.sent))


class Changing(ClusterCase):
    def test_a_process_that_differs_is_refused_by_name(self):
        running = self.member()
        self.await_spread([running])
        self.member("--check").ends()
        self.member("--param", "lateness=1s").ends(1, "parameter 'lateness' differs")
        self.member("--param", "lateness=1s", "--check").ends(1, "parameter 'lateness' differs")
        self.member(shards=2).ends(1, "--shards is 3 there")
        self.events = self.topic(PARTITIONS)
        self.member().ends(1, "input 'events'")
        self.assertEqual(set(self.owners().values()), {running.process.pid})

    def test_savepoints_move_a_job_to_a_cluster_to_other_shards_and_back_to_one_machine(self):
        self.send_everywhere(range(3))
        job = self.start()
        self.expect_all(job, range(2))
        job.stop()
        self.spawn(WEIR, "savepoint", "state", "3-shards").ends()
        for shards, sent, target in ((3, 6, "2-shards"), (2, 9, "alone")):
            prefix = ["--set", f"cluster.prefix={self.prefix}-{shards}"]
            self.send_everywhere(range(sent - 3, sent))
            job = self.member("--from", f"{shards}-shards", *prefix, shards=shards)
            self.expect_all(job, range(sent - 1))
            self.assertIn("has 1 process running", self.tool("savepoint", *prefix, target).stderr)
            job.stop()
            taken = self.tool("savepoint", *prefix, target)
            self.assertEqual(taken.returncode, 0, taken.stderr)
        self.send_everywhere([9])
        self.expect_all(self.start("--from", "alone", state="later"), range(9))

    def test_a_lookup_table_is_whole_in_every_shard(self):
        ads = self.topic(2, {"cleanup.policy": "compact"})
        self.produce(ads, [(f"ad{ad}", json.dumps({"ad": f"ad{ad}", "campaign": f"c{ad % 2}"})) for ad in range(10)])
        for partition in range(PARTITIONS):
            views = [(None, json.dumps({"time": EPOCH, "ad": f"ad{ad}", "type": "view"})) for ad in range(10)]
            self.produce(self.events, views, partition=partition)
        brokers = f"kafka://{self.kafka.address}"
        self.spawn(WEIR, "run", WEIR.parents[1] / "examples/ad_campaigns.so", "--name", self.name, "--workers", 1,
                   "--cluster", brokers, "--shards", 3, "--input", f"events={brokers}/{self.events}",
                   "--set", "events.until=end", "--input", f"ads={brokers}/{ads}",
                   "--output", f"campaigns={brokers}/{self.results}").ends()
        rows = [json.loads(message.value()) for message in self.kafka.read(self.results)]
        self.assertEqual(sorted((row["campaign"], row["views"]) for row in rows), [("c0", 15), ("c1", 15)])


class Topics(ClusterCase, Secured):
    def test_a_topic_whose_retention_could_delete_state_is_refused(self):
        self.kafka.create_topic(f"{self.prefix}-state", 3, {"retention.ms": 86_400_000})
        self.member().ends(1, "its retention.ms is 86400000, and must be -1")

    def test_state_that_has_been_deleted_is_not_taken_for_a_new_job(self):
        self.send_everywhere(range(3))
        job = self.member(shards=1)
        self.expect_all(job, range(2))
        job.stop()
        self.delete_messages(f"{self.prefix}-state")
        self.member(shards=1).ends(1, "has lost messages that hold the shard's checkpoint")

    def test_the_documented_rights_are_enough(self):
        self.grant(("topic", self.events, "read"), ("group", self.name, "read"), ("topic", self.results, "write"),
                   ("topic", self.results, "read"), ("transactional_id", f"weir/{self.name}/", "write"))
        self.grant(*(("topic", f"{self.prefix}-", right) for right in ("create", "read", "write", "delete")),
                   ("topic", f"{self.prefix}-", "describe_configs"), ("group", f"{self.prefix}-", "read"),
                   ("transactional_id", f"{self.prefix}-", "write"), prefixed=True)
        words = [*self.log_in("SASL", "limited"), "--set", "cluster.config=client.conf"]
        for sent in (3, 6):
            self.send_everywhere(range(sent - 3, sent))
            job = self.member(*words, brokers=self.kafka.listeners["SASL"])
            self.expect_all(job, range(sent - 1))
            self.assertNotIn("right", job.stop())
