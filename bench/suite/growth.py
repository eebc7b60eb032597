"""Jobs whose cost could grow faster than their size, each run at one size and at ten times that size."""

import json
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from .programs import Cases, Contender, Suite, alternate, expect
from .results import SPEED, Group, Sample

NOON = 1_773_489_600
"""In seconds. Windows of up to an hour start there."""
WINDOW = ["window", "--param=time=time", "--param=key=key", "--param=value=value"]


@dataclass(frozen=True)
class Job:
    """It runs in the folder that holds its inputs, and writes rows.csv there."""

    arguments: list[str]
    records: int
    rows: int
    count: int | None = None
    """The sum of the rows' column `count`, if they have one."""
    follows: bool = False
    """It never ends, and is stopped once it has written its rows."""


def write_events(path: Path, events: Iterable[tuple[int, object, int]]) -> None:
    """Each is the seconds after noon, the key and the value."""
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file:
        file.write("time,key,value\n")
        file.writelines(f"{NOON + seconds},{key},{value}\n" for seconds, key, value in events)


def window(where: str, *parameters: str) -> list[str]:
    return [*WINDOW, f"--input=events={where}", "--output=results=rows.csv",
            *(f"--param={parameter}" for parameter in parameters)]


def windows(suite: Suite, folder: Path, times: int, size: int, parameters: tuple[str, ...]) -> Job:
    seconds = suite.scaled(size) * times
    write_events(folder / "in.csv", ((second, "a", 1) for second in range(seconds)))
    return Job(window("in.csv", "window=tumbling:1s", *parameters), seconds, seconds, seconds)


def files(suite: Suite, folder: Path, times: int) -> Job:
    count = suite.scaled(1000) * times
    for number in range(count):
        write_events(folder / f"in/{number:06}.csv", [(number, "a", 1)])
    return Job(window("in", "window=tumbling:1m", "delay=5s"), count, -(-count // 60), count)


def followed_files(suite: Suite, folder: Path, times: int) -> Job:
    """The first minute closes only once every file has been read to its second record."""
    count = suite.scaled(400) * times
    for number in range(count):
        write_events(folder / f"in/{number:06}.csv", [(0, number, 1), (120, number, 1)])
    return Job([*window("in", "window=tumbling:1m", "delay=5s"), "--set=events.follow=true"], 2 * count, count, count,
               follows=True)


def hourly_files(suite: Suite, folder: Path, times: int) -> Job:
    hours, each, keys = suite.scaled(50) * times, 4000, 100
    for hour in range(hours):
        write_events(folder / f"in/{hour:06}.csv",
                     ((3600 * hour + 3600 * index // each, index % keys, 1) for index in range(each)))
    return Job(window("in", "window=tumbling:1h", "delay=5s"), hours * each, hours * keys, hours * each)


def straggler(suite: Suite, folder: Path, times: int) -> Job:
    """After a record each second for twice the window's size, one corrects as many windows as there are hops."""
    hops = suite.scaled(1000) * times
    write_events(folder / "in.csv", ((second, "a", 1) for second in [*range(2 * hops), hops - 1]))
    return Job(window("in.csv", f"window=sliding:{hops}s/1s", "delay=0", f"lateness={hops}s"), 2 * hops + 1,
               (3 * hops - 1) + hops, 2 * hops * hops + hops * (hops + 1))


def distinct(suite: Suite, folder: Path, times: int) -> Job:
    """Ten records a second, whose values come round again within a window. Only the hop changes."""
    seconds, hop, size, values = suite.scaled(1200), 10 // times, 1200, 9000
    write_events(folder / "in.csv", ((index // 10, "", index % values) for index in range(10 * seconds)))
    counts = [min(10 * (min(start + size, seconds) - max(start, 0)), values)
              for start in range(hop - size, seconds, hop)]
    return Job([str(suite.plugin("distinct_job")), "--input=events=in.csv", "--output=results=rows.csv",
                f"--param=hop={hop}s"], 10 * seconds, len(counts), sum(counts))


def absent_keys(suite: Suite, folder: Path, times: int) -> Job:
    """Only the first few records have keys. The rest can match nothing, though all lie within the join's span."""
    records, keyed = suite.scaled(100_000) * times, suite.scaled(100)
    write_events(folder / "in.csv", ((index // 100, index if index < keyed else "", 1) for index in range(records)))
    return Job(["join", "--input=left=in.csv", "--input=right=in.csv", "--output=pairs=rows.csv", "--param=time=time",
                "--param=key=key", "--param=within=365d", "--param=delay=5s"], 2 * records, keyed)


@dataclass(frozen=True)
class Case:
    grows: str
    """What the larger job has ten times as many of."""
    make: Callable[[Suite, Path, int], Job]
    """Writes the inputs of the job at 1 or 10 times the size."""
    same_state: bool = False
    """The two must keep as much at once, so they should need about as much memory."""


CASES = {
    "open_windows": Case("windows, all open until the file ends", partial(windows, size=100_000, parameters=())),
    "windows": Case("windows, one open at a time", partial(windows, size=50_000, parameters=("delay=0",)),
                    same_state=True),
    "files": Case("files of one row", files),
    "followed_files": Case("followed files", followed_files),
    "hourly_files": Case("consecutive hourly files", hourly_files, same_state=True),
    "straggler": Case("hops that one straggler corrects", straggler),
    "distinct": Case("hops of an exact distinct count", distinct, same_state=True),
    "absent_keys": Case("records with no key in a join", absent_keys, same_state=True),
}


def totals(path: Path) -> Sample:
    with path.open() as file:
        header = file.readline().strip().split(",")
        if "count" not in header:
            return {"rows": sum(1 for _ in file)}
        column = header.index("count")
        counts = [int(line.split(",", column + 1)[column]) for line in file]
    return {"rows": len(counts), "count": sum(counts)}


def run_job(suite: Suite, folder: Path, job: Job) -> Sample:
    rows = folder / "rows.csv"
    rows.unlink(missing_ok=True)
    command = [str(suite.program("weir")), "run", *job.arguments, "--workers=2", "--summary=summary.json"]
    if job.follows:
        process = suite.measure_until(command, folder, f"{job.rows:,} rows",
                                      lambda: rows.exists() and rows.read_bytes().count(b"\n") > job.rows)
    else:
        _, process = suite.measure(command, folder=folder)
    summary = json.loads((folder / "summary.json").read_text())
    sample = process | totals(rows) | {"records": summary["records_in"], "late": summary["records_late"],
                                       SPEED: job.records / process["seconds"]}
    expected: Sample = {"records": job.records, "late": 0, "rows": job.rows}
    return expect(f"weir at {folder.name}", sample, expected if job.count is None else expected | {"count": job.count})


def measure(suite: Suite, name: str, group: Group) -> None:
    contenders: dict[str, Contender] = {}
    try:
        for times in (1, 10):
            folder = suite.scratch / name / f"{times}x"
            folder.mkdir(parents=True)
            contenders[folder.name] = partial(run_job, suite, folder, CASES[name].make(suite, folder, times))
        group.notes.append(f"`{name}`: ten times the {CASES[name].grows}.")
        alternate(group, suite.pairs, contenders)
    finally:
        shutil.rmtree(suite.scratch / name)


def cases(suite: Suite) -> Cases:
    return {name: partial(measure, suite, name) for name in CASES}
