"""Both pages, in headless Chromium."""

import csv
import json
import os
import shlex
import shutil
from collections import Counter

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from support import FIELDS, MARKUP, NOON, Case, disordered, record, request


def start_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", "disable-dev-shm-usage", "no-proxy-server",
                 "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "window-size=1300,1000"):
        options.add_argument("--" + flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    options.ignore_local_proxy_environment_variables()
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Pages(Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = start_browser()
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        injected = self.browser.find_elements(By.ID, "injected")
        self.browser.get("about:blank")
        self.assertEqual(injected, [])
        # The browser also logs refused requests, which the pages expect.
        self.assertEqual([entry for entry in self.browser.get_log("browser") if entry["source"] != "network"], [])

    def open(self, port):
        self.browser.get(f"http://127.0.0.1:{port}/")

    def find(self, name):
        return self.browser.find_element(By.ID, name)

    def shows(self, name, text):
        self.eventually(lambda: self.find(name).text, text)

    def table(self, name):
        return self.browser.execute_script(
            "return [...arguments[0].rows].slice(1).map(row => [...row.cells].map(cell => cell.textContent))",
            self.find(name))

    def settle(self):
        self.eventually(lambda: self.browser.find_elements(By.CLASS_NAME, "busy"), [])

    def type(self, name, text):
        self.find(name).send_keys(Keys.CONTROL, "a", Keys.NULL, text, Keys.ENTER)

    def total(self, name):
        return int(self.find(f"total-{name}").text.replace(",", ""))

    def assert_equals_its_command(self, *fragments):
        """Runs the command that the explorer offers."""
        self.settle()
        command = self.find("command").text
        for fragment in fragments:
            self.assertIn(fragment, command)
        output = self.weir(*shlex.split(command)[1:], "--summary", "summary.json").stdout
        rows = list(csv.DictReader(output.splitlines()))
        changes = Counter(row["change"] + "s" for row in rows)
        for name in ("results", "corrections", "retractions"):
            self.assertEqual(self.total(name), changes[name], f"{name} of {command}")
        self.assertEqual(self.total("late"), self.summary()["records_late"])
        self.assertEqual(sum(map(self.total, ("counted", "corrected", "late"))), self.summary()["records_in"])

        def shown(time):
            return time.replace("T", " ").removesuffix("Z").removesuffix(".000")

        newest = {(row["key"], shown(row["window_start"]), shown(row["window_end"])): [row["count"], row["sum"]]
                  for row in rows}
        windows = self.table("windows")
        self.assertTrue(windows)
        for key, _, start, end, *figures in windows:
            self.assertEqual(figures, newest[key, start, end])

    def test_the_explorer_agrees_with_weir_run_as_its_controls_move(self):
        (self.dir / "it's here.jsonl").write_text(disordered(3000))
        self.open(self.serve("explore", "it's here.jsonl", *FIELDS, "--param", "window=tumbling:10s")[1])
        self.assert_equals_its_command("window=tumbling:10s", "delay=0")
        self.assertIn(MARKUP, [row[0] for row in self.table("windows")])
        self.assertIn(MARKUP, self.find("key").text)
        late_with_no_delay = self.total("late")

        self.find("delay-slider").send_keys(Keys.RIGHT * 3)
        self.find("lateness-slider").send_keys(Keys.RIGHT * 5)
        self.assert_equals_its_command("delay=500ms", "lateness=1s")
        self.assertTrue(0 < self.total("late") < late_with_no_delay)
        self.assertGreater(self.total("corrected"), 0)

        self.find("sliding").click()
        self.assert_equals_its_command("window=sliding:10s/5s")
        self.find("session").click()
        self.type("size", "1s200ms")
        self.assert_equals_its_command("window=session:1s200ms")
        self.assertGreater(self.total("retractions"), 0)

        self.type("delay", "soon")
        self.eventually(lambda: "found 'soon'" in self.find("error").text)
        self.find("delay-slider").send_keys(Keys.END)
        self.assert_equals_its_command("delay=20s")
        self.assertEqual((self.total("late"), self.find("error").text), (0, ""))

    def test_two_sessions_merge_when_a_straggler_fills_the_gap(self):
        (self.dir / "in.jsonl").write_text("".join(map(record, (0, 15, 40, 8, 41))))
        self.open(self.serve("explore", "in.jsonl", *FIELDS, "--param", "window=session:10s",
                             "--param", "lateness=1m")[1])

        def sessions():
            self.settle()
            return {(start[-2:], end[-2:], state, count) for _, state, start, end, count, _ in self.table("windows")}

        self.settle()
        self.find("arrival").send_keys(Keys.HOME, Keys.RIGHT * 3)
        self.assertEqual(sessions(), {("00", "10", "closed", "1"), ("15", "25", "closed", "1"),
                                      ("40", "50", "open", "1")})
        self.find("next").click()
        self.shows("position", "4 of 5 have arrived; the watermark is at 2026-03-14 12:00:40")
        self.assertEqual(sessions(), {("00", "10", "retracted", "1"), ("15", "25", "retracted", "1"),
                                      ("00", "25", "corrected", "3"), ("40", "50", "open", "1")})

    def test_the_generated_night_can_be_run_and_played(self):
        _, port = self.serve("explore")
        (self.dir / "night.csv").write_text(request(port, "/night.csv")[1])
        self.open(port)
        self.assert_equals_its_command("events=night.csv")
        self.assertIn("None is late at", self.find("curve-note").text)
        self.find("play").click()
        self.eventually(lambda: self.total("open") > 0)

    def test_the_live_page_follows_a_job(self):
        job, port = self.serve_window("--name", MARKUP)
        self.open(port)
        job.stdin.write("".join(record(second, MARKUP) for second in (1, 2, 70, 3)).encode())
        self.shows("records", "4")
        self.shows("late", "1")
        self.shows("job", MARKUP)
        self.eventually(lambda: self.table("rows"), [
            [MARKUP, "2026-03-14T12:00:00.000Z", "2026-03-14T12:01:00.000Z", "2", "2", "1", "1", "result"]])
        self.assertIn("2026-03-14 12:01:05", self.table("partitions")[0])
        self.assertIn("25% of records were late", self.find("advice").text)
        self.assertIn("results", self.find("graph").text)
        self.assertTrue(self.find("windows-chart").is_displayed())
        self.assertEqual(self.browser.find_elements(By.ID, "headline"), [])

        self.browser.find_element(By.XPATH, "//button[starts-with(., 'late')]").click()
        self.eventually(lambda: "12:01:05" in self.find("rows").text)
        job.stdin.close()
        self.shows("health", "not connected")

    def test_the_partition_that_holds_the_rest_back_is_marked(self):
        (self.dir / "ahead.jsonl").write_text(record(100))
        (self.dir / "behind.jsonl").write_text(record(10))
        self.open(self.serve("run", "window", "--input", "events=*.jsonl", "--set", "events.follow=true", *FIELDS,
                             "--param", "window=tumbling:1m")[1])
        self.eventually(lambda: [row[1:3] + row[4:5] for row in self.table("partitions")],
                        [["open", "ahead.jsonl", "0"], ["holds the rest back", "behind.jsonl", "1m30s"]])

    def test_the_demo_has_the_operations_screen(self):
        _, port = self.serve("demo", "--seconds", "200")
        self.open(port)
        self.eventually(lambda: self.find("tickets").text.replace(",", "").isdigit())
        tickets, words = self.find("headline").text.replace(",", "").split(maxsplit=1)
        self.assertRegex(words, "^tickets? in the last minute$")
        self.assertIn(f'"tickets":{tickets}}}', request(port, "/api/rows?output=last_minute")[1])
        self.eventually(lambda: self.find("paid").text not in ("", "0"))

    def test_the_demos_job_has_the_operations_screen_on_any_input(self):
        for name in ("holds", "payments", "clicks"):
            (self.dir / f"{name}.jsonl").touch()
        job, port = self.serve("run", "gatepass", "--input", "sales=-",
                               *(f"--input={name}={name}.jsonl" for name in ("holds", "payments", "clicks")))
        for second in (1, 10):
            sale = {"time": NOON + second * 1000, "show": "a", "city": "b", "fan": "c", "tickets": 7, "paise": 1}
            job.stdin.write(json.dumps(sale).encode() + b"\n")
        self.open(port)
        self.shows("tickets", "7")
        self.assertEqual(self.find("tickets").value_of_css_property("font-weight"), "700")
