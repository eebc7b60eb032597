"""Runs the scripts of docs/gatepass-in-production.md as they are printed. It needs PostgreSQL, and the page's own port
and topics, so it runs only when named."""
import json
import os
import re
import subprocess
from datetime import datetime, time, timedelta, timezone

from brokers import ROOT
from case import WEIR, Case
from postgres import Postgres

BLOCKS = re.findall(r"^```sh\n(.*?)^```$", (ROOT / "docs/gatepass-in-production.md").read_text(), re.M | re.S)
DAY = datetime.now(timezone.utc).date() - timedelta(days=2)
ON_SALE = datetime.combine(DAY, time(23), timezone.utc)


class Recipe(Case):
    def setUp(self):
        super().setUp()
        self.database = Postgres(self)
        self.environment = {"BROKERS": self.kafka.address, "DATABASE": self.database.address,
                            "STATE": str(self.folder / "state"), "PATH": f"{WEIR.parent}:{os.environ['PATH']}",
                            **self.database.environment}
        for topic in ("sales", "holds", "payments", "clicks", "gatepass-late", "gatepass-rejected"):
            self.kafka.create_topic(topic, 2)
        scripts = [block for block in BLOCKS if block.startswith("#!/bin/sh")]
        for name, script in zip(("gatepass-live", "gatepass-recount"), scripts, strict=True):
            (self.folder / name).write_text(script)
            (self.folder / name).chmod(0o755)

    def shell(self, command):
        return subprocess.run(command, shell=True, env={**os.environ, **self.environment}, text=True,
                              capture_output=True, check=True).stdout

    def number(self, query):
        return int(self.database.query(f"select coalesce(({query}), 0)")[0])

    def emit(self, topic, second, partition, **fields):
        at = ON_SALE + timedelta(seconds=second)
        self.sender.produce(topic, json.dumps({"time": at.isoformat(), **fields}), partition=partition,
                            timestamp=int(at.timestamp() * 1000))

    def sell(self, seconds):
        """Each second a fan clicks and holds two seats. Two in three pay."""
        for second in seconds:
            fan = {"fan": f"fan{second}", "show": f"show{second % 4}", "partition": second % 2}
            self.emit("clicks", second, **fan)
            self.emit("holds", second, hold=f"hold{second}", **fan)
            if second % 3:
                self.emit("payments", second, second % 2, hold=f"hold{second}", status="ok", paise=600_000)
                self.emit("sales", second, city="Pune", tickets=2, paise=600_000, **fan)
        self.assertEqual(self.sender.flush(60), 0)

    def totals(self):
        of_the_day = f"where event_time < '{DAY + timedelta(days=1)}T00:00:00Z'"
        sums = {table: "sum(tickets)" for table in ("per_show", "per_city")}
        counts = {table: "count(*)" for table in ("big_sales", "sessions", "paid_holds", "expired_holds")}
        return {table: self.number(f"select {total} from {table} {of_the_day}")
                for table, total in {**sums, **counts}.items()}

    def test_the_live_job_through_a_kill_and_then_the_recount(self):
        self.spawn("./gatepass-live", "--check").ends()
        self.sell(range(900))
        live = self.spawn("./gatepass-live")
        live.until(lambda: self.database.has_table("big_sales") and self.number("select count(*) from big_sales"),
                   "the first rows")
        live.kill()
        self.sell([*range(900, 1800), *range(4800, 4806)])
        live = self.spawn("./gatepass-live")
        expected = {"per_show": 2400, "per_city": 2400, "big_sales": 1200, "sessions": 1800, "paid_holds": 1200,
                    "expired_holds": 600}
        live.until(lambda: self.totals() == expected, "the night's totals")
        self.spawn("./gatepass-live", "--check").ends()

        self.emit("sales", 30, 0, show="show0", city="Pune", fan="slow", tickets=7, paise=100)
        self.produce("sales", [(None, "not json")])
        live.until(lambda: len(self.kafka.read("gatepass-late")) == 3, "the sale, late for three operators")
        live.until(lambda: len(self.kafka.read("gatepass-rejected")) == 1, "the bad message")
        self.assertEqual(self.totals(), expected)
        queries, read_late = (block for block in BLOCKS if block.startswith(("psql", "kcat")))
        self.assertIn("show3", self.shell(queries))
        self.assertEqual(self.shell(read_late).count('"slow"'), 3)

        for _ in range(2):
            self.spawn("./gatepass-recount", DAY).ends()
            self.assertEqual(self.totals(), {**expected, "per_show": 2407, "per_city": 2407})
        self.assertTrue(live.is_running())
        live.stop()
