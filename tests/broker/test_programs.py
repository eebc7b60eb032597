"""scripts/kafka itself, and those of the connector's C++ tests that need a broker."""
import os
import subprocess
import tempfile
import unittest

from brokers import PATIENCE, ROOT, Cluster, SharedBroker
from case import WEIR


class Connector(unittest.TestCase):
    def test_the_source_and_the_sink(self):
        done = subprocess.run([WEIR.parents[1] / "tests/bin/kafka_test", "--gtest_filter=Broker*", "--gtest_brief=1"],
                              env={**os.environ, "WEIR_TEST_KAFKA": SharedBroker.get().address}, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode, 0, done.stdout)
        self.assertRegex(done.stdout, r"PASSED  \] [1-9]")


class Script(unittest.TestCase):
    def test_it_prints_one_line_and_leaves_nothing(self):
        for end in (lambda script: script.stdin.close(), subprocess.Popen.terminate):
            folder = self.enterContext(tempfile.TemporaryDirectory())
            with subprocess.Popen([ROOT / "scripts/kafka", "first:2", "second:1"], stdin=subprocess.PIPE, text=True,
                                  stdout=subprocess.PIPE, env={**os.environ, "TMPDIR": folder}) as script:
                kafka = Cluster(script.stdout.readline().strip())
                self.assertEqual((kafka.partitions("first"), kafka.partitions("second")), ([0, 1], [0]))
                self.assertTrue(os.listdir(folder))
                end(script)
                # The broker shares the pipe, so its end shows that the broker has gone too.
                self.assertEqual((script.wait(PATIENCE), script.stdout.read(), os.listdir(folder)), (0, "", []))

    def test_it_names_a_wrong_argument(self):
        done = subprocess.run([ROOT / "scripts/kafka", "first"], capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stdout), (2, ""))
        self.assertIn("'first' is neither", done.stderr)
