"""The live page of a job that runs and ends."""

import json
import re

from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

from browser import PHONE, PageCase
from support import FIELDS, MARKUP, NOON, PATIENCE, Case, record, request


class LivePage(PageCase):
    @classmethod
    def setUpClass(cls):
        """A partition is silent only after 10 seconds, which can pass while other tests run."""
        helper = Case()
        cls.addClassCleanup(helper.doCleanups)
        helper.setUp()
        for number in range(12):
            (helper.dir / f"{number:02}.jsonl").write_text(record(100) if number == 0 else "")
        _, cls.silent_port = helper.serve_window("--set", "events.follow=true", events="*.jsonl")

    def choose_output(self, name):
        self.eventually(lambda: self.browser.find_elements(By.XPATH, f"//button[starts-with(., '{name}')]"))[0].click()

    def top_keys(self):
        return list(zip(self.texts("#top-keys .name"), self.texts("#top-keys .number")))

    def test_it_follows_a_job_to_its_end(self):
        job, port = self.serve_window("--name", MARKUP, "--output", "rejected=rejected.jsonl")
        self.open(port)
        job.stdin.write(("".join(record(second, MARKUP) for second in (1, 2, 70, 3)) + "bad\n").encode())
        self.shows("records", "5")
        self.shows("late", "1")
        self.shows("job", MARKUP)
        self.eventually(lambda: self.table("rows"), [
            [MARKUP, "2026-03-14T12:00:00.000Z", "2026-03-14T12:01:00.000Z", "2", "2", "1", "1", "result"]])
        self.assertIn("2026-03-14 12:01:05", self.table("partitions")[0])
        self.says("advice", "25% of records were late")
        self.shows("late-share", "25% of records")
        self.assertIn("results", self.find("graph").text)
        self.assertTrue(self.find("windows-chart").is_displayed())
        self.assertEqual(self.browser.find_elements(By.ID, "headline"), [])

        self.assert_theme_changes_in_place("windows-chart")

        self.choose_output("late")
        self.says("rows", "12:01:05")
        job.stdin.write(record(71).encode())
        job.stdin.close()
        self.assertEqual(job.wait(PATIENCE), 0)
        self.shows("health", "finished")
        self.shows("records", "6")
        self.choose_output("results")
        self.eventually(lambda: len(self.table("rows")), 3)
        self.assertEqual((self.text("output-note"), self.text("health")), ("3 rows, 3 committed", "finished"))

    def test_the_partition_that_holds_the_rest_back_is_marked(self):
        (self.dir / "ahead.jsonl").write_text(record(100))
        (self.dir / "behind.jsonl").write_text(record(10))
        self.open(self.serve("run", "window", "--input", "events=*.jsonl", "--set", "events.follow=true", *FIELDS,
                             "--param", "window=tumbling:1m")[1])
        self.eventually(lambda: [row[1:3] + row[4:5] for row in self.table("partitions")],
                        [["ahead.jsonl", "open", "0"], ["behind.jsonl", "holds the rest back", "1m30s"]])

    def test_the_demo_has_the_operations_screen_and_ends_on_the_terminals_figures(self):
        demo, port = self.serve("demo", "--seconds", "200")
        self.open(port)
        self.eventually(lambda: self.find("tickets").text.replace(",", "").isdigit())
        tickets, words = self.find("headline").text.replace(",", "").split(maxsplit=1)
        self.assertRegex(words, "^tickets? in the last minute$")
        self.assertIn(f'"tickets":{tickets}}}', request(port, "/api/rows?output=last_minute")[1])
        self.eventually(lambda: self.text("paid") not in ("", "0") and self.texts("#shows .name"))

        demo.terminate()
        self.assertEqual(demo.wait(PATIENCE), 0)
        self.shows("health", "stopped")
        for name, words in (("paid", "holds paid"), ("expired", "holds expired"), ("records", "clicks, holds")):
            self.shows(name, re.search(r"([\d,]+) +" + words, self.log.read_text())[1])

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

    def test_a_failure_is_shown_as_one(self):
        job, port = self.serve_window()
        self.open(port)
        self.shows("records", "0")
        job.stdin.write(json.dumps({"time": MARKUP, "key": "k", "value": 1}).encode() + b"\n")
        self.assertEqual(job.wait(PATIENCE), 1)
        self.shows("health", "failed")
        self.says("notices", "The job failed: ", ":1", "injected")

    def test_records_that_missed_some_windows_are_shown(self):
        job, port = self.serve_window(window="sliding:2m/10s")
        job.stdin.write("".join(record(index - index % 2 * 40) for index in range(200)).encode())
        self.open(port)
        self.shows("partly-late", "100")
        self.says("graph", "0 late, 100 partly")
        self.says("advice", "100 missed some of their sliding windows; 39s would have kept all of them whole")

    def test_long_paths_keys_and_reasons_can_be_read_on_a_phone(self):
        folder = self.dir / ("exports-of-the-box-office-" * 4) / "2026"
        folder.mkdir(parents=True)
        for number in range(40):
            (folder / f"till-{number:02}.jsonl").write_text(record(200))
        keys = ["\N{FAMILY}\N{ZERO WIDTH JOINER}\N{FIRE}" * 70 + ending for ending in ("north", "south")]
        bad = json.dumps({"time": "the day after the long weekend", "key": "k", "value": 1}) + "\n"
        (folder / "till-39.jsonl").write_text(record(1, keys[0]) + record(2, keys[1]) * 2 + bad + record(200))
        self.browser.resize(*PHONE)
        self.open(self.serve_window("--set", "events.follow=true", events=f"{folder}/*.jsonl")[1])

        self.eventually(lambda: sorted(row[0] for row in self.table("rows")), keys)
        partitions = self.table("partitions")
        self.assertEqual({row[1]: row[7] for row in partitions},
                         {f"till-{number:02}.jsonl": str(int(number == 39)) for number in range(40)})
        self.says("folders", str(folder))
        self.assertEqual([(re.sub(keys[0][:3], "", name), count) for name, count in self.top_keys()],
                         [("…south", "2"), ("…north", "1")])
        self.assert_nothing_is_cut()
        self.choose_output("rejected")
        self.says("rows", "till-39.jsonl:4", "the day after the long weekend")
        self.assert_nothing_is_cut()

        table = self.find("rows").find_element(By.XPATH, "..")
        table.send_keys(Keys.RIGHT)
        self.eventually(lambda: table.get_property("scrollLeft") > 0)

    def assert_nothing_is_cut(self):
        self.assert_fits_the_screen()
        self.assertEqual(self.browser.execute_script(
            "return [...document.querySelectorAll('td, td div')].filter(cell => cell.scrollWidth > cell.clientWidth)"
            ".map(cell => cell.textContent)"), [])

    def test_a_backlog_shows_its_newest_rows_and_true_top_keys(self):
        job, port = self.serve_window("--param", "delay=3h", "--workers", "2", window="tumbling:1h")
        busy = {3: 9, 350: 8, 699: 7}
        job.stdin.write("".join(record(hour * 3600, f"k{key}") * (busy.get(key, 1) if hour else 1 + (key == 5) * 20)
                                for hour in (0, 2) for key in range(700)).encode())
        self.open(port)
        self.shows("records", "1,441")
        job.stdin.write(record(7 * 3600).encode())
        self.says("output-note", "1,400 rows")
        self.eventually(lambda: self.top_keys()[:3], [("k3", "9"), ("k350", "8"), ("k699", "7")])
        self.assertEqual({row[1] for row in self.table("rows")}, {"2026-03-14T14:00:00.000Z"})

    def test_huge_rows_are_kept_short(self):
        job, port = self.serve_window()
        for number in range(3):
            job.stdin.write(record(number * 70, f"start{'é' * 250_000}end{number}").encode())
        self.open(port)
        self.eventually(lambda: [re.sub("é+", "é", row[0]) for row in self.table("rows")],
                        ["starté…éend1", "starté…éend0"])
        self.assertLess(len(request(port, "/api/rows?output=results")[1]), 10_000)

    def test_the_silent_partitions_share_one_banner(self):
        self.open(self.silent_port)
        self.says("notices", "11 partitions (01.jsonl, 02.jsonl, 03.jsonl and 8 more) of input events have been silent")
        self.assertEqual(sum("silent" in notice for notice in self.texts("#notices p")), 1)
        self.eventually(lambda: len(self.texts("#warnings p")), 1)
