"""Runs the named tests, or every test_*.py, several at a time: they share one broker, and mostly wait."""
import os
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from brokers import SharedBroker

AT_ONCE = int(os.environ.get("WEIR_TESTS_AT_ONCE", "6"))


def each_test(suite):
    for member in suite:
        yield from each_test(member) if isinstance(member, unittest.TestSuite) else [member]


def passes(test):
    result, start = unittest.TestResult(), time.monotonic()
    test.run(result)
    traces = "".join(f"{failed}\n{trace}\n" for failed, trace in result.errors + result.failures)
    verdict = "ok" if result.wasSuccessful() else "FAILED"
    print(f"{verdict} {test.id()} ({time.monotonic() - start:.0f} s)\n{traces}", end="", flush=True)
    return result.wasSuccessful()


def main(names):
    names = names or sorted(path.stem for path in Path(__file__).parent.glob("test_*.py"))
    tests = list(each_test(unittest.defaultTestLoader.loadTestsFromNames(names)))
    start = time.monotonic()
    try:
        with ThreadPoolExecutor(AT_ONCE) as pool:
            passed = sum(pool.map(passes, tests))
    finally:
        SharedBroker.stop_if_started()
    print(f"{passed} of {len(tests)} passed in {time.monotonic() - start:.0f} s")
    return 0 if tests and passed == len(tests) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
