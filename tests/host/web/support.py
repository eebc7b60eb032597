"""Starts the program named by $WEIR, and talks to it on loopback."""

import json
import os
import random
import re
import subprocess
import tempfile
import time
import unittest
from http.client import HTTPConnection
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
WEIR = Path(os.environ.get("WEIR", ROOT / "build/bin/weir"))
NOON = 1_773_489_600_000
PATIENCE = 90
MARKUP = '<b id="injected">it\'s</b>'
FIELDS = ["--param", "time=time", "--param", "key=key", "--param", "value=value"]


def record(second, key="k", value=1):
    return json.dumps({"time": NOON + round(second * 1000), "key": key, "value": value}) + "\n"


def disordered(count, seed=7):
    """Five records a second. One in ten is up to 3 s behind, and one in a hundred up to 20 s."""
    chance = random.Random(seed)
    reach = [20] + [3] * 10 + [0] * 89
    return "".join(record(index / 5 - chance.uniform(0, chance.choice(reach)), chance.choice(["a", "b", "c", MARKUP]))
                   for index in range(count))


def request(port, path, method="GET", headers=None, host="127.0.0.1"):
    """Returns the status, the text and the headers."""
    connection = HTTPConnection(host, port, timeout=PATIENCE)
    try:
        connection.request(method, path, headers=headers or {})
        reply = connection.getresponse()
        return reply.status, reply.read().decode(), reply.headers
    finally:
        connection.close()


class Case(unittest.TestCase):
    def setUp(self):
        self.dir = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def eventually(self, look, expected=True, patience=PATIENCE):
        """Waits until `look` gives `expected`; True stands for anything true."""
        deadline = time.monotonic() + patience
        while not ((seen := look()) if expected is True else (seen := look()) == expected):
            self.assertLess(time.monotonic(), deadline, f"saw {seen!r}, expected {expected!r}")
            time.sleep(0.05)
        return seen

    def start(self, command, port_pattern):
        """Returns the process, and the port that it says it took. `self.log` is then its standard error."""
        log = self.enterContext(tempfile.NamedTemporaryFile())
        process = self.enterContext(subprocess.Popen(
            command, cwd=self.dir, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=log, bufsize=0))
        self.addCleanup(process.kill)
        self.log = Path(log.name)

        def port():
            text = Path(log.name).read_text()
            self.assertIsNone(process.poll(), text)
            return re.search(port_pattern, text)

        return process, int(self.eventually(port)[1])

    def serve(self, *arguments, listen=0):
        return self.start([WEIR, *arguments, "--listen", str(listen)], r"http://(?:127\.0\.0\.1|\[::1\]):(\d+)/")

    def serve_window(self, *arguments, events="-", window="tumbling:1m", listen=0):
        return self.serve("run", "window", "--input", f"events={events}", *FIELDS, "--param", f"window={window}",
                          "--param", "delay=5s", *arguments, listen=listen)

    def weir(self, *arguments, status=0):
        done = subprocess.run([WEIR, *arguments], cwd=self.dir, capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def summary(self):
        return json.loads((self.dir / "summary.json").read_text())
