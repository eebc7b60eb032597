"""The five workloads on Flink, through the driver in bench/peers/flink."""

import os
import shutil
from functools import partial
from pathlib import Path

from . import java
from .programs import FULL_EVENTS, ROOT, Cases, Suite, alternate, expect, run
from .results import Group

DRIVER = ROOT / "bench/peers/flink"
PROPERTIES = DRIVER / "flink.properties"
WARM_UP_EVENTS = {"tumble": 10_000_000, "tumble_wide": 2_000_000, "slide": 10_000_000, "session": 1_000_000,
                  "join": 1_000_000}
"""Two or three seconds' worth."""


def find_distribution() -> Path | None:
    """Its main jar: under FLINK_HOME, beside `flink` on PATH, or in a conda environment that is on PATH."""
    homes = [Path(os.environ["FLINK_HOME"])] if "FLINK_HOME" in os.environ else []
    if launcher := shutil.which("flink"):
        homes.append(Path(launcher).resolve().parents[1])
    for folder in os.get_exec_path():
        homes.extend(Path(folder).parent.glob("lib/python*/site-packages/pyflink"))
    return next((jar for home in homes for jar in home.glob("lib/flink-dist*.jar")), None)


def measure(suite: Suite, jar: Path, workload: str, group: Group) -> None:
    libraries = f"{jar.parent}/*"
    classes = suite.scratch / "flink-classes"
    if not (classes / "Workloads.class").exists():
        run(["javac", "-proc:none", "-cp", libraries, "-d", classes, *sorted(DRIVER.glob("*.java"))])

    group.scale = suite.scale * suite.flink_fraction
    group.notes += java.notes(jar.stem, PROPERTIES)
    events = suite.scaled(FULL_EVENTS[workload], group.scale)
    answer = suite.answer(workload, events)
    command = ["java", *java.flags(), f"-Djava.io.tmpdir={suite.scratch}", "-cp", f"{libraries}:{classes}",
               "Workloads", workload, *java.options(PROPERTIES)]
    with java.driver("Flink", command, suite.scratch / "flink.log") as request:
        request(min(events, WARM_UP_EVENTS[workload]))
        alternate(group, suite.pairs, {
            "flink": lambda: expect(f"Flink's {workload}", request(events), answer),
            "weir": partial(suite.benchmark, f"weir/{workload}/workers:2", answer, group.scale)})


def cases(suite: Suite) -> Cases:
    jar = find_distribution()
    if jar is None or shutil.which("javac") is None:
        print("flink: left out; it needs FLINK_HOME, and a JDK of version 17 or later on PATH")
        return {}
    return {workload: partial(measure, suite, jar, workload) for workload in FULL_EVENTS}
