"""Measurements, and the JSON file in which they accumulate."""

from __future__ import annotations

import dataclasses
import json
import statistics
from dataclasses import dataclass, field
from pathlib import Path

Sample = dict[str, float]
"""The counters of one run of one program."""

SPEED = "items_per_second"
CPU_SPEED = "items_per_cpu_second"


class Failure(Exception):
    """A program failed, or gave a wrong result."""


@dataclass
class Group:
    """Programs whose runs alternated, so that run N of one may be compared with run N of another."""

    scale: float
    date: str
    commit: str
    series: dict[str, list[Sample]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    error: str = ""

    def values(self, name: str, counter: str) -> list[float]:
        return [sample[counter] for sample in self.series[name]]

    def median(self, name: str, counter: str = SPEED) -> float:
        return statistics.median(self.values(name, counter))

    def ratios(self, top: str, bottom: str, counter: str = SPEED) -> list[float]:
        return [above / below for above, below in zip(self.values(top, counter), self.values(bottom, counter))]


@dataclass
class Results:
    """Groups are named SECTION/CASE. Measuring one again replaces it."""

    machine: dict[str, str]
    groups: dict[str, Group] = field(default_factory=dict)

    @staticmethod
    def load(path: Path) -> Results:
        stored = json.loads(path.read_text())
        return Results(stored["machine"], {name: Group(**group) for name, group in stored["groups"].items()})

    def save(self, path: Path) -> None:
        unfinished = path.with_suffix(".tmp")
        unfinished.write_text(json.dumps(dataclasses.asdict(self), indent=1) + "\n")
        unfinished.replace(path)

    def section(self, name: str) -> dict[str, Group]:
        """Its groups that passed their checks, by case."""
        prefix = name + "/"
        return {key.removeprefix(prefix): group for key, group in self.groups.items()
                if key.startswith(prefix) and not group.error}
