"""What a cluster costs beside one machine: CPU time and bytes for each record, latency, and the time to take over."""

import itertools
import json
import random
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

from . import files
from .kafka import PARTITIONS, broker
from .programs import LONGEST_WAIT_SECONDS, Cases, Command, Suite, alternate, run
from .results import CPU_SPEED, SPEED, Failure, Group, Sample

FULL_RECORDS = 5_000_000
LIVE_KEYS = 20
FULL_WINDOWS = 20
SHARDS = {"alone": 0, "shards:1": 1, f"shards:{PARTITIONS}": PARTITIONS}
JOBS = {"folded": "window --param window=tumbling:1m --param value=amount",
        "records": "window --param window=session:1s --param value=amount"}


def command(suite: Suite, address: str, name: str, shards: int, words: str) -> Command:
    """With no shards it runs on one machine. It writes to the topic `name`."""
    where = f"--cluster kafka://{address} --shards {shards}" if shards else f"--checkpoint-dir {suite.scratch}/{name}"
    return [suite.program("weir"), "run", *words.split(), *where.split(), "--name", name, "--workers=1",
            "--param=time=time", "--param=key=show", f"--output=results=kafka://{address}/{name}"]


def bytes_in(suite: Suite, topic: str) -> int:
    """On the broker's disk, where nothing is deleted while a case runs."""
    return sum(path.stat().st_size for path in suite.scratch.glob(f"weir-kafka.*/logs/{topic}-[0-9]*/*.log"))


def cost(suite: Suite, job: str, group: Group) -> None:
    records = suite.scaled(FULL_RECORDS)
    outputs = [f"{job}-{number}" for number in range(suite.pairs * len(SHARDS) + 1)]
    first_rows: list[str] = []

    def measure(shards: int) -> Sample:
        name = outputs.pop()
        words = f"{JOBS[job]} --param=delay=5s --input=events=kafka://{address}/sales --set=events.until=end"
        _, process = suite.measure(command(suite, address, name, shards, words))
        rows = sorted(run(["kcat", "-b", address, "-Ceqt", name]).splitlines())
        first_rows[:] = first_rows or rows
        if not rows or rows != first_rows:
            raise Failure(f"{shards} shards gave other rows than one machine")
        stored = {f"{topic}_bytes": bytes_in(suite, f"weir-{name}-{topic}") / records for topic in ("shuffle", "state")}
        return process | stored | {SPEED: records / process["seconds"], CPU_SPEED: records / process["cpu_seconds"]}

    with broker(["sales", *outputs], suite.scratch, "log.retention.check.interval.ms=86400000") as address:
        run(["kcat", "-b", address, "-Pt", "sales", "-X", "sticky.partitioning.linger.ms=0",
             "-l", files.sales(suite, "jsonl", records)])
        measure(0)
        alternate(group, suite.pairs, {name: partial(measure, shards) for name, shards in SHARDS.items()})


class LiveJob:
    """Counts each key in each second of event time, which moves only when the next second is sent."""

    def __init__(self, suite: Suite, address: str, name: str, processes: ExitStack) -> None:
        self.suite, self.address, self.name, self.processes = suite, address, name, processes
        self.seconds = itertools.count(1_700_000_000)
        self.rows = suite.scratch / f"{name}.jsonl"
        self.windows = 0
        self.spawn(["kcat", "-b", address, "-Cqut", name, "-X", "fetch.wait.max.ms=10"], self.rows)
        self.send_second()

    def spawn(self, words: Command, output: Path) -> "subprocess.Popen[bytes]":
        with output.open("ab") as file:
            process = self.processes.enter_context(subprocess.Popen(words, stdout=file, stderr=file))
        self.processes.callback(process.kill)
        return process

    def start(self, shards: int, interval: str) -> "subprocess.Popen[bytes]":
        words = (f"window --param=window=tumbling:1s --param=delay=0 --checkpoint-every={interval} "
                 f"--input=events=kafka://{self.address}/{self.name}-in")
        return self.spawn(command(self.suite, self.address, self.name, shards, words), self.suite.scratch / "weir.log")

    def send_second(self) -> None:
        second = next(self.seconds)
        events = self.suite.scratch / "second.jsonl"
        events.write_text("".join(json.dumps({"time": second, "show": str(key)}) + "\n" for key in range(LIVE_KEYS)))
        for partition in range(PARTITIONS):
            run(["kcat", "-b", self.address, "-Pt", f"{self.name}-in", "-p", str(partition), "-l", events])

    def close_window(self) -> float:
        """The seconds from when the broker has the record that closes it until all its rows can be read."""
        self.send_second()
        self.windows += 1
        start = time.perf_counter()
        while (text := self.rows.read_text()).count("\n") < LIVE_KEYS * self.windows:
            if time.perf_counter() - start > LONGEST_WAIT_SECONDS:
                raise Failure(f"no rows came: {(self.suite.scratch / 'weir.log').read_text()[-2000:]}")
            time.sleep(0.002)
        if text.count(f'"count":{PARTITIONS},') != LIVE_KEYS * self.windows:
            raise Failure(f"the rows are wrong: {text[-2000:]}")
        return time.perf_counter() - start


@contextmanager
def live_jobs(suite: Suite, case: str, count: int) -> Iterator[Iterator[LiveJob]]:
    """Taking one ends the processes of the one before."""
    names = [f"{case}-{number}" for number in range(count)]
    with broker([*names, *(f"{name}-in" for name in names)], suite.scratch) as address, ExitStack() as processes:
        def each() -> Iterator[LiveJob]:
            for name in names:
                processes.close()
                yield LiveJob(suite, address, name, processes)

        yield each()


def latency(suite: Suite, interval_ms: int, group: Group) -> None:
    def measure(shards: int) -> Sample:
        job = next(jobs)
        job.start(shards, f"{interval_ms}ms")
        job.close_window()
        waits = []
        for _ in range(suite.scaled(FULL_WINDOWS)):
            # Records come at any moment between two checkpoints.
            time.sleep(random.uniform(0, interval_ms / 1000))
            waits.append(1000 * job.close_window())
        return {"mean_ms": statistics.mean(waits), "highest_ms": max(waits)}

    with live_jobs(suite, f"latency-{interval_ms}", suite.pairs * len(SHARDS)) as jobs:
        alternate(group, suite.pairs, {name: partial(measure, shards) for name, shards in SHARDS.items()})


def takeover(suite: Suite, group: Group) -> None:
    def measure(fault: signal.Signals) -> Sample:
        job = next(jobs)
        owner = job.start(1, "200ms")
        job.close_window()
        job.start(1, "200ms")
        time.sleep(3)  # For the standby to join the group.
        job.close_window()
        start = time.perf_counter()
        owner.send_signal(fault)
        if fault == signal.SIGTERM:
            owner.wait(LONGEST_WAIT_SECONDS)
        job.close_window()
        return {"seconds": time.perf_counter() - start}

    faults = (signal.SIGTERM, signal.SIGKILL, signal.SIGSTOP)
    with live_jobs(suite, "takeover", suite.pairs * len(faults)) as jobs:
        alternate(group, suite.pairs, {fault.name: partial(measure, fault) for fault in faults})


def cases(suite: Suite) -> Cases:
    return {**{job: partial(cost, suite, job) for job in JOBS},
            **{f"latency:{interval}ms": partial(latency, suite, interval) for interval in (200, 1000)},
            "takeover": partial(takeover, suite)}
