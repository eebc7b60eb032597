"""What the figures were measured on."""

import os
import platform
import re
import subprocess
from pathlib import Path


def first_line(*command: str | Path) -> str:
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        return "unknown"
    return (done.stdout or done.stderr).partition("\n")[0]


def find(path: Path, pattern: str) -> str:
    """The pattern's first group in a file that need not exist."""
    found = re.search(pattern, path.read_text(), re.MULTILINE) if path.exists() else None
    return found[1] if found else "unknown"


def memory_bytes() -> int:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0))


def numa_nodes() -> str:
    nodes = sorted(Path("/sys/devices/system/node").glob("node[0-9]*"), key=lambda node: int(node.name[4:]))
    lists = "; ".join(find(node / "cpulist", "(.+)") for node in nodes)
    return f"{len(nodes)} (cores {lists})" if nodes else "unknown"


def describe(build: Path) -> dict[str, str]:
    caches = sorted(Path("/sys/devices/system/cpu/cpu0/cache").glob("index*"))
    cmake = build / "CMakeCache.txt"
    build_type = find(cmake, r"^CMAKE_BUILD_TYPE:\w+=(.*)")
    return {
        "Processor": find(Path("/proc/cpuinfo"), r"^model name\s*: (.*)") + f" ({platform.machine()})",
        "Cores": str(cores()),
        "NUMA nodes": numa_nodes(),
        "Caches": ", ".join(f"L{find(cache / 'level', '(.+)')} {find(cache / 'size', '(.+)')}" for cache in caches),
        "Memory": f"{memory_bytes() / 2**30:.0f} GiB",
        "Transparent huge pages": find(Path("/sys/kernel/mm/transparent_hugepage/enabled"), r"\[(\w+)\]"),
        "System": find(Path("/etc/os-release"), r'^PRETTY_NAME="(.*)"') + f", Linux {platform.release()}",
        "Compiler": first_line(find(cmake, r"^CMAKE_CXX_COMPILER:\w+=(.*)"), "--version"),
        "Build": build_type + ", " + find(cmake, rf"^CMAKE_CXX_FLAGS_{build_type.upper()}:\w+=(.*)"),
    }
