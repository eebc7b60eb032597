"""The report's charts, as SVG. Each function returns whether there was anything to draw."""

from collections.abc import Callable
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from .results import CPU_SPEED, SPEED, Group, Results

# Text stays text, and the same figures give the same file.
matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "weir", "font.size": 9,
                            "axes.spines.top": False, "axes.spines.right": False})

WEIR_COLOUR = "#0b6fb8"
PEER_COLOUR = "#8a8f98"
PERCENTILES = {"p50": "p50_us", "p99": "p99_us", "p99.9": "p999_us", "p99.99": "p9999_us"}

Chart = Callable[[Results, Figure], bool]


def millions(group: Group, name: str) -> float:
    return group.median(name) / 1e6


def workers(results: Results, figure: Figure) -> bool:
    groups = results.section("throughput")
    figure.set_size_inches(2.3 * len(groups) + 0.5, 2.8)
    for place, (workload, group) in enumerate(groups.items(), start=1):
        counts = sorted(int(name.removeprefix("workers:")) for name in group.series if name != "loop")
        axes = figure.add_subplot(1, len(groups), place, title=workload, xlabel="workers")
        axes.plot([str(count) for count in counts], [millions(group, f"workers:{count}") for count in counts], "o-",
                  color=WEIR_COLOUR, label="weir")
        axes.axhline(millions(group, "loop"), color=PEER_COLOUR, linestyle="--", label="the loop")
        axes.set_ylim(0, 1.1 * max(millions(group, name) for name in group.series))
        if place == 1:
            axes.set_ylabel("M events a second")
            axes.legend(frameon=False)
    return bool(groups)


def scaling(results: Results, figure: Figure) -> bool:
    groups = results.section("scaling")
    figure.set_size_inches(2.8 * max(len(groups), 2) + 0.5, 3.2)
    figure.suptitle(f"{results.machine['Processor']}\n"
                    f"Cores: {results.machine['Cores']}. NUMA nodes: {results.machine['NUMA nodes']}.", fontsize=9)
    for place, (workload, group) in enumerate(groups.items(), start=1):
        counts = sorted({int(name.partition(":")[2]) for name in group.series})
        axes = figure.add_subplot(1, len(groups), place, title=workload, xlabel="workers")
        for placement, style in (("free", "o-"), ("pinned", "s--")):
            axes.plot(counts, [millions(group, f"{placement}:{count}") for count in counts], style, color=WEIR_COLOUR,
                      label=placement, markerfacecolor=WEIR_COLOUR if placement == "free" else "white")
        each = millions(group, f"free:{counts[0]}") / counts[0]
        axes.plot(counts, [each * count for count in counts], ":", color=PEER_COLOUR, label="in proportion")
        axes.set_xscale("log", base=2)
        axes.set_xticks(counts, [str(count) for count in counts])
        axes.minorticks_off()
        axes.set_ylim(0, 1.25 * max(millions(group, name) for name in group.series))
        if place == 1:
            axes.set_ylabel("M records a second")
            axes.legend(frameon=False)
    return bool(groups)


def draw_bars(figure: Figure, panels: dict[str, dict[str, float]], peers: tuple[str, ...] = ()) -> bool:
    """One panel of horizontal bars for each unit."""
    panels = {unit: bars for unit, bars in panels.items() if bars}
    figure.set_size_inches(8, 0.28 * max(map(len, panels.values()), default=0) + 0.8)
    for place, (unit, bars) in enumerate(panels.items(), start=1):
        axes = figure.add_subplot(1, len(panels), place, xlabel=unit)
        colours = [PEER_COLOUR if label.endswith(peers) else WEIR_COLOUR for label in bars]
        axes.bar_label(axes.barh(list(bars), list(bars.values()), color=colours), fmt="%.4g", padding=3)
        axes.margins(x=0.15)
        axes.invert_yaxis()
    return bool(panels)


def medians(results: Results, section: str, counter: str, unit: float = 1) -> dict[str, float]:
    return {case if len(group.series) == 1 else f"{case}: {name}": round(group.median(name, counter) / unit, 2)
            for case, group in results.section(section).items() if case != "small" for name in group.series}


def speeds(section: str, with_memory: bool = False) -> Chart:
    def draw(results: Results, figure: Figure) -> bool:
        panels = {"M a second": medians(results, section, SPEED, 1e6),
                  "peak MB": medians(results, section, "peak_mb") if with_memory else {}}
        return draw_bars(figure, panels, ("flink", "duckdb", "boost_flat_map"))

    return draw


def kafka(results: Results, figure: Figure) -> bool:
    return draw_bars(figure, {"M records a second of CPU time": medians(results, "kafka", CPU_SPEED, 1e6)},
                     ("streams",))


def nexmark(results: Results, figure: Figure) -> bool:
    groups = results.section("nexmark")
    figure.set_size_inches(9, 3.4)
    axes = figure.add_subplot(yscale="log", ylabel="M events a second, on a log scale")
    for name, label, colour, shift in (("weir", "weir", WEIR_COLOUR, -0.2), ("flink", "Flink", PEER_COLOUR, 0.2)):
        ran = {place: group for place, group in enumerate(groups.values()) if name in group.series}
        axes.bar([place + shift for place in ran], [millions(group, name) for group in ran.values()], 0.4,
                 color=colour, label=label)
    axes.set_xticks(range(len(groups)), list(groups))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.margins(x=0.01)
    figure.legend(frameon=False, ncols=2, loc="upper right")
    return bool(groups)


def latency(results: Results, figure: Figure) -> bool:
    groups = results.section("latency")
    figure.set_size_inches(7, 3.4)
    axes = figure.add_subplot(yscale="log", ylabel="microseconds")
    for group in groups.values():
        for name in group.series:
            colour, style = (PEER_COLOUR, "o--") if name == "wake" else (None, "o-")
            axes.plot(list(PERCENTILES), [group.median(name, counter) for counter in PERCENTILES.values()], style,
                      color=colour, label=name)
    if groups:
        axes.legend(frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    return bool(groups)


CHARTS: dict[str, Chart] = {
    "web": speeds("web", True), "scaling": scaling, "kafka": kafka,
    "throughput": workers, "latency": latency, "flink": speeds("flink"), "files": speeds("files", True),
    "long": speeds("long", True), "vary": speeds("vary", True), "nexmark": nexmark, "micro": speeds("micro"),
}


def write_chart(results: Results, section: str, path: Path) -> bool:
    figure = Figure(layout="constrained")
    if section not in CHARTS or not CHARTS[section](results, figure):
        return False
    figure.savefig(path, metadata={"Date": None})
    return True
