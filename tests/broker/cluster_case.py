"""The `window` job as a cluster. Every key is in each of the input's three partitions, so every row needs a shuffle."""
import re
import subprocess
import urllib.error
import urllib.request

from case import WEIR, Case, rows_for

PARTITIONS = 3


def fetch(port, path):
    """The status and the body."""
    try:
        with urllib.request.urlopen(f"http://127.0.0.1:{port}{path}", timeout=10) as answer:
            return answer.status, answer.read().decode()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read().decode()
    except OSError:
        return 0, ""


class ClusterCase(Case):
    def setUp(self):
        super().setUp()
        self.events = self.topic(PARTITIONS)
        self.prefix = f"weir-{self.name}"

    def member(self, *more, shards=3, brokers=None, **options):
        """Brokers that are given serve its input and output too."""
        brokers = self.input_brokers = self.output_brokers = brokers or self.kafka.address
        return self.start("--cluster", f"kafka://{brokers}", "--shards", shards, "--checkpoint-every", "100ms", *more,
                          state=None, **options)

    def send_everywhere(self, seconds):
        for partition in range(PARTITIONS):
            self.send(seconds, partition=partition)

    def expect_all(self, job, seconds, read=None):
        self.expect_rows(job, seconds, read, PARTITIONS)

    def assert_all(self, seconds):
        self.assertEqual(self.rows(), rows_for(seconds, PARTITIONS))

    def tool(self, command, *more):
        return subprocess.run([WEIR, command, "--cluster", f"kafka://{self.kafka.address}", "--name", self.name, *more],
                              cwd=self.folder, text=True, capture_output=True, check=False)

    def owners(self):
        """The process id of each running shard's owner, by shard."""
        found = re.findall(r"shard (\d+) +running +\S+:(\d+)", self.tool("inspect").stdout)
        return {int(shard): int(process) for shard, process in found}

    def await_spread(self, jobs, shards=3):
        """Until all the shards run, and each of the processes has one."""
        def is_spread():
            owners = self.owners()
            return len(owners) == shards and set(owners.values()) == {job.process.pid for job in jobs}

        jobs[-1].until(is_spread, "the shards spread over the processes")
