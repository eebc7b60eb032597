"""libweir.so exports all that an installed header declares and what the program calls, and nothing else.

usage: exports_test.py COMPILER LIBRARY UNHIDDEN_LIBRARY PROGRAM

Each failure lists the lines to add to cmake/exports.txt, or to take out of it.
"""
import os
import re
import subprocess
import sys
import unittest
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
COMPILER, LIBRARY, UNHIDDEN, PROGRAM = sys.argv[1:]
INCLUDES = sorted(ROOT.glob("*/include"))
IN_WEIR = re.compile(r"_Z(?:T[VISTH]|Thn\d+_|GV)?Z?N[KRO]*(?=4weir)")
SHARED_WITH_THE_STANDARD_LIBRARY = "__waiter_pool_base"


class Symbol(NamedTuple):
    mangled: str
    # Its line in exports.txt: the outermost class, function or variable that it belongs to. Empty if it is not weir's.
    name: str
    # A user of the headers could not make a copy of their own: it is not inline, or it is a variable that changes.
    only_here: bool


def parse(mangled: str, kind: str, section: str) -> Symbol:
    start = IN_WEIR.match(mangled)
    if not start:
        return Symbol(mangled, "", False)
    parts: list[str] = []
    rest = mangled[start.end():]
    # Classes alone start with a capital.
    while (length := re.match(r"\d+", rest)) and not (parts and parts[-1][0].isupper()):
        end = length.end() + int(length[0])
        parts.append(rest[length.end():end])
        rest = rest[end:]
    if rest[0].islower() and parts[-1].islower():
        parts.append("operator")
    is_template = re.match(r"(B5cxx11)?I", rest)
    changes = section in (".data", ".bss", ".tdata", ".tbss") and not is_template
    return Symbol(mangled, "::".join(parts), kind in "TDBRi" or changes)


def symbols(path: str, which: str) -> list[Symbol]:
    table = subprocess.run(["nm", "--dynamic", "--format=sysv", which, path], check=True, capture_output=True,
                           text=True, env={**os.environ, "LC_ALL": "C"}).stdout
    rows = ([cell.strip() for cell in line.split("|")] for line in table.splitlines() if "|" in line)
    return [parse(row[0], row[2], row[-1]) for row in rows]


def declared_by_installed_headers(names: Iterable[str]) -> set[str]:
    """Asks the compiler: each name has a line that fails unless it is known, and for a class complete."""
    asked = sorted(name for name in names if not name.endswith("::operator"))
    source = [f"#include <{header.relative_to(folder)}>" for folder in INCLUDES for header in folder.rglob("*.hpp")]
    source.append('#line 1 "probe"')
    source += [f"static_assert(sizeof(::{name}) > 0);" if name.rpartition("::")[2][0].isupper()
               else f"namespace probe_{index} {{ using ::{name}; }}" for index, name in enumerate(asked)]
    no_limit = ["-ferror-limit=0", "-fno-spell-checking"] if "clang" in Path(COMPILER).resolve().name else []
    messages = subprocess.run([COMPILER, "-std=c++20", "-fsyntax-only", *no_limit, *(f"-I{path}" for path in INCLUDES),
                               "-x", "c++", "-"], input="\n".join(source), capture_output=True, text=True,
                              env={**os.environ, "LC_ALL": "C"}).stderr
    errors = [line for line in messages.splitlines() if " error: " in line]
    assert all(line.startswith("probe:") for line in errors), messages
    unknown = {asked[int(line.split(":")[1]) - 1] for line in errors}
    # A friend operator cannot be named, so those of the headers' own namespaces all count.
    return set(asked) - unknown | {"weir::operator", "weir::detail::operator"}


class Exports(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.defined = [symbol for symbol in symbols(UNHIDDEN, "--defined-only") if symbol.name]
        cls.exported = symbols(LIBRARY, "--defined-only")
        cls.listed = set(re.findall(r"^weir\S+", (ROOT / "cmake/exports.txt").read_text(), re.MULTILINE))
        cls.declared = declared_by_installed_headers({symbol.name for symbol in cls.defined})
        cls.called = {symbol.name for symbol in symbols(PROGRAM, "--undefined-only") if symbol.name}

    def assert_none(self, lines, advice):
        if lines:
            self.fail("\n".join([advice, *sorted(lines)]))

    def test_the_compiler_tells_installed_from_internal(self):
        self.assertLessEqual({"weir::run", "weir::Decimal", "weir::detail::add_step"}, self.declared)
        self.assertFalse({"weir::detail::Execution", "weir::detail::make_plan"} & self.declared)

    def test_all_that_the_headers_declare_is_exported(self):
        exported = {symbol.mangled for symbol in self.exported}
        missing = [symbol for symbol in self.defined
                   if symbol.only_here and symbol.name in self.declared and symbol.mangled not in exported]
        self.assert_none({symbol.name for symbol in missing} - self.listed, "Add to cmake/exports.txt:")
        self.assert_none({symbol.mangled for symbol in missing}, "cmake/Exports.cmake has no pattern for:")

    def test_nothing_else_is_listed(self):
        needed = (self.declared | self.called) & {symbol.name for symbol in self.defined}
        self.assert_none(self.listed - needed, "Take out of cmake/exports.txt:")

    def test_nothing_unlisted_is_exported(self):
        self.assert_none({symbol.mangled for symbol in self.exported if symbol.name not in self.listed
                          and SHARED_WITH_THE_STANDARD_LIBRARY not in symbol.mangled}, "These should be hidden:")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
