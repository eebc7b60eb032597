"""The page of `weir explore`."""

import csv
import json
import shlex
from collections import Counter
from itertools import combinations
from urllib.parse import urlencode

from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select

from browser import PHONE, PageCase
from support import FIELDS, MARKUP, NOON, PATIENCE, disordered, record, request


class Explorer(PageCase):
    def explore(self, records, *params):
        (self.dir / "in.jsonl").write_text(records)
        _, port = self.serve("explore", "in.jsonl", *FIELDS, *(f"--param={param}" for param in params))
        self.open(port)
        self.settle()
        return port

    def settle(self, patience=PATIENCE):
        self.eventually(lambda: self.browser.find_elements(By.CLASS_NAME, "busy"), [], patience)

    def total(self, name):
        return self.number(f"total-{name}")

    def value(self, name):
        return self.find(name).get_property("value")

    def choose_key(self, index):
        Select(self.find("key")).select_by_index(index)
        self.settle()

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
        partly_late = self.total("partlyLate") if "sliding" in command else 0
        self.assertEqual(partly_late, self.summary()["records_partly_late"])
        self.assertEqual(sum(map(self.total, ("counted", "corrected", "late"))) + partly_late,
                         self.summary()["records_in"])

        def shown(time):
            return time.replace("T", " ").removesuffix("Z").removesuffix(".000")

        newest = {(row["key"], shown(row["window_start"]), shown(row["window_end"])): [row["count"], row["sum"]]
                  for row in rows}
        windows = self.table("windows")
        self.assertTrue(windows)
        for key, _, start, end, *figures in windows:
            self.assertEqual(figures, newest[key, start, end])

    def test_it_agrees_with_weir_run_as_its_controls_move(self):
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
        self.assert_equals_its_command("window=sliding:10s/2s")
        self.find("session").click()
        self.type("size", "1s200ms")
        self.assert_equals_its_command("window=session:1s200ms")
        self.assertGreater(self.total("retractions"), 0)

        self.type("delay", "soon")
        self.says("delay-problem", "'soon' is not a duration")
        self.find("delay-slider").send_keys(Keys.END)
        self.assert_equals_its_command("delay=20s")
        self.assertEqual((self.total("late"), self.text("delay-problem")), (0, ""))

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
        self.says("curve-note", "The shortest delay that loses nothing is")
        self.find("play").click()
        self.eventually(lambda: self.total("open") > 0)

    def test_the_choice_is_kept_in_the_address(self):
        port = self.explore(disordered(300), "window=tumbling:10s")
        self.find("sliding").click()
        self.eventually(lambda: "shape=sliding" in self.browser.current_url)
        self.type("delay", "7s")
        self.eventually(lambda: "delay=7s" in self.browser.current_url)
        Select(self.find("key")).select_by_visible_text(MARKUP)
        self.eventually(lambda: "key=" in self.browser.current_url)

        self.browser.refresh()
        self.settle()
        self.says("command", "window=sliding:10s/2s", "delay=7s")
        self.assertEqual({row[0] for row in self.table("windows")}, {MARKUP})
        self.assert_theme_changes_in_place("curve")
        self.browser.get(f"http://127.0.0.1:{port}/assets/icon.svg")
        self.browser.back()
        self.says("command", "delay=7s")
        self.browser.back()
        self.eventually(lambda: self.value("key"), "All keys")
        self.browser.back()
        self.says("command", "window=sliding:10s/2s", "delay=0")
        self.assertEqual(self.value("delay"), "0")

    def test_text_in_the_address_stays_text(self):
        port = self.explore(disordered(50))
        for name in ("shape", "size", "delay"):
            self.open(port, "#" + urlencode({name: MARKUP, "key": MARKUP + "2", "arrived": "x", "zoom": "-1"}))
            self.says(f"{name}-problem", MARKUP)
            self.assertNotIn("weir run", self.text("command"))
            self.assertFalse(self.find("copy").is_enabled())

    def test_a_slow_replay_shows_that_it_is_working_and_is_cancelled_by_the_next_choice(self):
        self.explore("".join(record(key, str(key)) for key in range(500)), "window=sliding:2h/1h")
        self.type("hop", "1ms")
        self.eventually(self.find("working").is_displayed)
        self.says("command", "sliding:2h/1ms")
        self.find("tumbling").click()
        # Left alone, those billions of windows would hold up the next replay for 30 seconds.
        self.settle(patience=20)
        self.assertEqual((self.total("results"), self.text("error")), (500, ""))
        self.assertFalse(self.find("working").is_displayed())

    def test_a_wrong_box_is_marked_with_an_example_that_works(self):
        self.browser.resize(*PHONE)
        self.explore(disordered(300), "window=sliding:30s/5s")
        for box, typed, example in (("size", "10", "10s"), ("size", "1min", "1m"), ("hop", "2m", "15s"),
                                    ("delay", "-3s", "3s"), ("lateness", "soon", "30s")):
            self.type(box, typed)
            self.says(f"{box}-problem", f"Try {example}.")
            marked = self.browser.find_elements(By.CSS_SELECTOR, "[aria-invalid=true]")
            self.assertEqual([one.get_attribute("id") for one in marked], [box])
            self.assertLess(self.find(f"{box}-problem").rect["y"] - self.find(box).rect["y"], 60)
            self.type(box, example)
            self.says("command", "weir run")
        self.assert_equals_its_command("window=sliding:1m/15s", "delay=3s", "lateness=30s")
        self.assert_fits_the_screen()

    def test_the_shortest_delay_that_loses_nothing_counts_the_partly_late(self):
        self.explore("".join(map(record, (0, 5, 10.5, 14.891, 10.2, 15))), "window=sliding:10s/1s")
        self.assertEqual((self.total("late"), self.total("partlyLate")), (0, 1))
        self.says("losses", "leaves 1 record out of some windows")
        self.says("curve-note", "The shortest delay that loses nothing is 3s892ms.", "None is late at 0, but")
        self.type("delay", "3s891ms")
        self.assert_equals_its_command("delay=3s891ms")
        self.assertEqual(self.total("partlyLate"), 1)
        self.find("use-delay").click()
        self.assert_equals_its_command("delay=3s892ms")
        self.assertEqual((self.total("partlyLate"), self.text("losses")), (0, ""))

    def test_copy_takes_what_has_just_been_typed(self):
        self.explore(disordered(300))
        self.type("delay", "12s", then="")
        self.find("copy").click()
        self.shows("copy", "Copied")
        command = self.text("command")
        self.assertIn("delay=12s", command)
        self.find("size").send_keys(Keys.CONTROL, "a")
        self.find("size").send_keys(Keys.CONTROL, "v")
        self.assertEqual(self.value("size"), command)

    def test_the_next_straggler_of_a_key_is_named_and_marked(self):
        self.explore(record(1, "a") + record(2, "a") + record(30, "b") + record(3, "b") + record(31, "a"),
                     "window=tumbling:10s")
        self.choose_key(1)
        self.find("next").click()
        self.says("no-straggler", "no record of the key a is late", "The totals cover all keys")
        self.choose_key(2)
        self.find("next").click()
        self.says("record-story", "arrival 4, of b, at 2026-03-14 12:00:03", "is late")
        self.assertEqual(self.chart("dots", "chart.data.datasets[0].data.map(({x, y}) => [x, y])"), [[NOON + 3000, 4]])
        self.assertEqual(self.text("no-straggler"), "")

    def test_one_row_dated_1970_leaves_the_scales_alone(self):
        def scales():
            return [self.find(f"{box}-slider").get_attribute("max") for box in ("size", "delay")] + [
                self.value("size"), self.chart("dots", "[chart.scales.x.min, chart.scales.x.max]"),
                self.chart("curve", "chart.scales.x.max"), self.text("use-delay")]

        self.explore(disordered(300))
        expected = scales()
        self.explore(disordered(300) + json.dumps({"time": "1970-01-01T00:00:00Z", "key": "a", "value": 1}) + "\n")
        self.assertEqual(scales(), expected)
        self.says("outliers", "1 record dated far from the rest, such as 1970-01-01")
        self.assert_equals_its_command()

    def test_a_sale_is_seen_in_each_of_its_sliding_windows(self):
        self.explore("".join(map(record, range(0, 200, 7))), "window=tumbling:1m")
        self.find("sliding").click()
        self.says("record-story", "12:03:16", "is counted in 4 windows")
        self.assertEqual(self.texts("#record-windows .name"), [
            "12:02:30 to 12:03:30", "12:02:45 to 12:03:45", "12:03:00 to 12:04:00", "12:03:15 to 12:04:15"])
        bars = self.chart("lanes", "chart.getSortedVisibleDatasetMetas().flatMap(({data}) => data)"
                                   ".map(({base, x, y, height}) => [base, x, y - height / 2, y + height / 2])")
        self.assertEqual(len(bars), self.total("results"))
        for one, other in combinations(bars, 2):
            overlaps = [min(one[end], other[end]) - max(one[end - 1], other[end - 1]) for end in (1, 3)]
            self.assertLess(min(overlaps), 0.01, (one, other))

    def test_sliders_follow_what_is_typed_and_an_offset_does_not_block_sessions(self):
        self.explore(disordered(300), "window=tumbling:1s", "offset=300ms")
        self.type("size", "19s")
        self.assert_equals_its_command("window=tumbling:19s", "offset=300ms")
        self.find("size-slider").send_keys(Keys.RIGHT)
        self.assertEqual(self.value("size"), "30s")
        self.find("session").click()
        self.assert_equals_its_command("window=session:")
        self.assertNotIn("offset", self.text("command"))

    def test_a_calendar_window_can_be_left_and_chosen_again(self):
        self.explore(disordered(300), "window=day", "zone=Asia/Kolkata")
        self.find("tumbling").click()
        self.assert_equals_its_command("window=tumbling:")
        self.find("calendar").click()
        self.assert_equals_its_command("window=day", "zone=Asia/Kolkata")

    def test_long_keys_can_be_told_apart(self):
        stem = "warehouse/europe/north/" * 4
        keys = [stem + "1", stem + "2", f"{stem}A{stem}", f"{stem}B{stem}"]
        self.browser.resize(*PHONE)
        self.explore("".join(record(second, keys[second % 4]) for second in range(40)))
        self.assertEqual({row[0] for row in self.table("windows")}, set(keys))
        for labels in ([option.text for option in Select(self.find("key")).options[1:]],
                       self.chart("lanes", "chart.scales.y.ticks.map(({label}) => label)")):
            self.assertEqual([[mark for mark in "12AB" if mark in label] for label in labels], list(map(list, "12AB")))
        self.assertTrue(self.chart("lanes", "chart.scales.y.ticks.every(({label}) => "
                                            "chart.ctx.measureText(label).width < chart.scales.y.width)"))
        self.assert_fits_the_screen()
