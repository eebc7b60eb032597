"""Includes point one way: between the top-level folders, and among the folders inside each."""
import graphlib
import re
import unittest
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]

# The other top-level folders that each may include from.
USES = {
    "runtime": set(),
    "operators": {"runtime"},
    "connectors": {"runtime"},
    "host": {"runtime", "connectors"},
    "cli": {"runtime", "connectors", "host"},
    "jobs": {"runtime", "operators"},
    "examples": {"runtime", "operators", "host"},
    "cli/templates": {"runtime", "operators", "host"},
    "bench": {"runtime", "operators", "connectors", "host"},
}
# These are written as a user would write them.
USERS = {"jobs", "examples", "cli/templates"}
# The folders of each src/, lowest first. A folder may include only from lower ones. "." is the files of src/ itself.
LAYERS = {
    "runtime": "values threads < storage state < job < commits lookup shuffle < exchange checkpoint < reading < engine",
    "operators": ".",
    "connectors": "common < formats < schemas < files http kafka sql < registry",
    "host": "planning monitoring testing < web cluster < .",
    "cli": ". < loader < demo explore < commands < program",
}
# What a header may include narrows as it is shown to more readers.
REACH = {"include": {"include"}, "internal": {"include", "internal"}}
GENERATED = {"project_templates.hpp"}
INCLUDE = re.compile(r'^#include (?:"(.+?)"|<(weir/.+?)>)', re.MULTILINE)


def top_of(file: Path) -> str:
    return max((top for top in [file.parts[0], *USES] if file.is_relative_to(top)), key=len)


def resolve(file: Path, name: str) -> Path | None:
    """Looks more widely than the compiler is told to, so as to see what a wider search path would let in."""
    roots = [file.parent, Path(file.parts[0], "src"), Path(file.parts[0]), Path("."), Path("tests"),
             *(Path(top, tier) for top in LAYERS for tier in ("include", "internal", "testing", "src"))]
    found = next((ROOT / root / name for root in roots if (ROOT / root / name).is_file()), None)
    return found.resolve().relative_to(ROOT) if found else None


def folder_of(file: Path) -> str | None:
    """The folder of src/ that a file belongs to. An internal header belongs where it is implemented, if anywhere."""
    if file.parts[1] == "src":
        return file.parts[2] if len(file.parts) > 3 else "."
    if file.parts[1] == "internal":
        for source in (ROOT / file.parts[0] / "src").rglob(f"{file.stem}.cpp"):
            first = INCLUDE.search(source.read_text())
            if first and first[1] == f"weir/internal/{file.name}":
                return folder_of(source.relative_to(ROOT))
    return None


def faults_of(file: Path, included: Path) -> Iterator[str]:
    top, other = top_of(file), top_of(included)
    tier, other_tier = file.parts[1], included.parts[1]
    if top != other:
        if other not in USES[top]:
            yield f"{top} may not use {other}"
        elif other_tier == "src":
            yield "that is private to its folder"
        elif other_tier == "testing" and top != "bench":
            yield "that is only for tests and benchmarks"
        elif top in USERS and (other_tier != "include" or "detail" in included.parts):
            yield "that is not a public header"
    if tier in REACH and other_tier not in REACH[tier]:
        yield f"a header in {tier}/ may not show what is in {other_tier}/"
    if top == other and top in LAYERS:
        level = {name: index for index, layer in enumerate(LAYERS[top].split("<")) for name in layer.split()}
        folder, other_folder = folder_of(file), folder_of(included)
        if unplaced := {folder, other_folder} - {None, *level}:
            yield f"give {unplaced.pop()} a place in LAYERS"
        elif folder and other_folder and folder != other_folder and level[other_folder] >= level[folder]:
            yield f"{other_folder} is not below {folder}"


class Includes(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        files = {file.relative_to(ROOT) for top in USES for file in (ROOT / top).rglob("*.[ch]pp")}
        cls.includes = {file: {quoted or angled: resolve(file, quoted or angled)
                               for quoted, angled in INCLUDE.findall((ROOT / file).read_text())}
                        for file in sorted(files) if not any(part.startswith("build") for part in file.parent.parts)}

    def test_every_include_points_down(self):
        self.assertIn(Path("host/src/run.cpp"), self.includes)
        faults = [f"{file} includes {name}: {fault}" for file, found in self.includes.items()
                  for name, included in found.items() if name not in GENERATED
                  for fault in (faults_of(file, included) if included else ["there is no such file"])]
        if faults:
            self.fail("\n".join(["", *faults]))

    def test_no_header_includes_itself_through_others(self):
        try:
            graphlib.TopologicalSorter({file: found.values() for file, found in self.includes.items()}).prepare()
        except graphlib.CycleError as error:
            self.fail(" is included by ".join(map(str, error.args[1])))

    def test_the_rules_refuse_what_they_should(self):
        for file, included in [("runtime/src/job/a.cpp", "operators/include/weir/job.hpp"),
                               ("runtime/src/checkpoint/a.cpp", "runtime/src/engine/coordinator.hpp"),
                               ("runtime/src/job/a.cpp", "runtime/internal/weir/internal/execution.hpp"),
                               ("connectors/src/kafka/a.cpp", "connectors/src/sql/database.hpp"),
                               ("host/include/weir/a.hpp", "runtime/internal/weir/internal/plan.hpp"),
                               ("jobs/a.cpp", "runtime/include/weir/detail/graph.hpp"),
                               ("bench/a.cpp", "connectors/src/kafka/client.hpp"),
                               ("bench/a.cpp", "tests/support/stepper.hpp")]:
            with self.subTest(file=file, included=included):
                self.assertTrue(list(faults_of(Path(file), Path(included))))


if __name__ == "__main__":
    unittest.main()
