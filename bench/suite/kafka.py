"""The window job from topic to topic through a real broker, beside the same job in bench/peers/kafka-streams."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from ctypes.util import find_library
from functools import partial
from pathlib import Path

from schema_registry import SchemaRegistry

from . import files, java
from .programs import ROOT, Cases, Command, Contender, Suite, alternate, expect, run
from .results import CPU_SPEED, SPEED, Failure, Group, Sample

PEER = ROOT / "bench/peers/kafka-streams"
PROPERTIES = PEER / "streams.properties"
FULL_RECORDS = 10_000_000
PARTITIONS = 4
INPUT = "sales"
BROKER_FLAGS = "-Xmx2g -XX:+UseParallelGC"
"""Those of scripts/kafka favour a quick start."""


@contextmanager
def broker(topics: list[str], scratch: Path, *settings: str) -> Iterator[str]:
    """Gives its address. It ends only after the measurements, so its CPU time is in none of them."""
    # Kafka Streams stamps its results with their event times, which retention would take for years old.
    command: Command = [ROOT / "scripts/kafka", "log.retention.ms=-1", *settings,
                        *(f"{topic}:{PARTITIONS}" for topic in topics)]
    log = scratch / "broker.log"
    with log.open("w") as errors, subprocess.Popen(
            command, env={**os.environ, "WEIR_KAFKA_JAVA": BROKER_FLAGS, "TMPDIR": str(scratch)},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=errors, text=True) as process:
        assert process.stdout
        address = process.stdout.readline().strip()
        if not address:
            raise Failure(f"scripts/kafka started no broker: {log.read_text()[-2000:]}")
        yield address


class Runs:
    """One format's broker, input and programs. Each run has a new output, and must give the rows of the first."""

    def __init__(self, suite: Suite, form: str, servers: ExitStack) -> None:
        self.suite = suite
        self.records = suite.scaled(FULL_RECORDS)
        self.first: tuple[str, list[files.Row]] | None = None
        self.jars = Path(run([PEER / "compile"]).strip())
        outputs = [f"{form}-{number}" for number in range(3 * suite.pairs + 2)]
        self.outputs = iter(outputs)
        self.broker = servers.enter_context(broker([INPUT, *outputs], suite.scratch))
        self.registry = servers.enter_context(SchemaRegistry()).url if form == "avro" else None
        self.peer_format = self.registry or "json"

        run(self.java("Topics", self.broker, self.peer_format, "load", INPUT,
                      str(files.sales(suite, "jsonl", self.records))))
        job = self.java("WindowJob", self.peer_format, INPUT, str(PARTITIONS), f"bootstrap.servers={self.broker}",
                        f"state.dir={suite.scratch}/streams", *java.options(PROPERTIES), flags=java.flags())
        self.request = servers.enter_context(java.driver("Kafka Streams", job, suite.scratch / "streams.log"))

    def java(self, *words: str, flags: list[str] | None = None) -> Command:
        return ["java", *(flags or []), f"-Djava.io.tmpdir={self.suite.scratch}",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "-cp", f"{self.jars}:{self.jars}/*", *words]

    def weir_arguments(self, address: str, output: str, registry: str | None) -> list[str]:
        avro = (f"--set {port}.format=avro --set {port}.registry={registry}" for port in ("events", "results"))
        return " ".join([f"run window --name {output} --input events=kafka://{address}/{INPUT} --set events.until=end",
                         f"--output results=kafka://{address}/{output} --checkpoint-dir {output} --checkpoint-every 1s",
                         files.JOB_FLAGS, *(avro if registry else ())]).split()

    def notes(self) -> list[str]:
        peer = next(self.jars.glob("kafka-streams-*.jar")).stem
        return [f"`weir {' '.join(self.weir_arguments('BROKER', 'OUT', self.registry and 'URL'))}`",
                *java.notes(peer, PROPERTIES)]

    def weir(self, preloaded: str = "") -> Sample:
        output = next(self.outputs)
        _, process = self.suite.measure(
            [self.suite.program("weir"), *self.weir_arguments(self.broker, output, self.registry)],
            {"LD_PRELOAD": preloaded})
        return self.checked("weir", output, process)

    def streams(self) -> Sample:
        output = next(self.outputs)
        return self.checked("Kafka Streams", output, self.request(output))

    def checked(self, who: str, output: str, costs: Sample) -> Sample:
        printed = self.suite.scratch / "results.csv"
        printed.write_text(run(self.java("Topics", self.broker, self.peer_format, "print", output)))
        rows = files.weir_rows(printed)
        sample = expect(who, costs | files.check_values(rows), self.suite.answer("tumble", self.records))
        self.first = self.first or (who, rows)
        if rows != self.first[1]:
            raise Failure(f"{who} gave other rows than the first run, by {self.first[0]}")
        return sample | {SPEED: self.records / costs["seconds"], CPU_SPEED: self.records / costs["cpu_seconds"]}


def measure(suite: Suite, form: str, group: Group) -> None:
    mimalloc = find_library("mimalloc")
    if mimalloc is None:
        raise Failure("mimalloc is not installed")
    with ExitStack() as servers:
        runs = Runs(suite, form, servers)
        group.notes += runs.notes()
        contenders: dict[str, Contender] = {"streams": runs.streams, "weir": runs.weir}
        # Once untimed, so that the JVMs of Kafka Streams and of the broker have compiled their code.
        for contender in contenders.values():
            contender()
        alternate(group, suite.pairs, {**contenders, "mimalloc": partial(runs.weir, mimalloc)})


def cases(suite: Suite) -> Cases:
    return {form: partial(measure, suite, form) for form in ("json", "avro")}
