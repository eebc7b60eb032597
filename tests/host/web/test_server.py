"""The servers and the advice, as a user without a browser meets them."""

import json
import re
import select
import socket
import unittest

from support import FIELDS, PATIENCE, Case, disordered, record, request


def has_ipv6_loopback():
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return False
    return True


class Server(Case):
    def test_it_is_read_only_and_loads_nothing_from_elsewhere(self):
        _, port = self.serve_window()
        status, page, headers = request(port, "/")
        self.assertEqual(status, 200)
        self.assertIn("default-src 'none'; script-src 'self';", headers["Content-Security-Policy"])
        for asset in re.findall(r'(?:src|href)="([^"]+)"', page):
            self.assertEqual(request(port, "/" + asset)[0], 200, asset)
        for method in ("POST", "PUT", "DELETE", "OPTIONS"):
            self.assertEqual(request(port, "/metrics", method)[0], 405)
        self.assertEqual(request(port, "/assets/missing.js")[0], 404)
        self.assertEqual(request(port, "/api/rows?output=missing")[:2], (400, "the job has no output 'missing'\n"))

    def test_rows_are_kept_from_other_sites(self):
        _, port = self.serve_window()
        self.assertEqual(request(port, "/api/rows?output=results", headers={"Host": "site.test"})[0], 403)
        self.assertEqual(request(port, "/api/rows?output=results", headers={"Host": "localhost:1"})[0], 200)

    def test_slow_clients_hold_up_neither_the_job_nor_its_exit(self):
        job, port = self.serve_window("--summary", "summary.json")
        for opening in (b"", b"GET /metr", b"GET /assets/chart.min.js HTTP/1.1\r\nHost: localhost\r\n\r\n"):
            client = self.enterContext(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            client.connect(("127.0.0.1", port))
            client.sendall(opening)
        job.stdin.write((record(1) + record(70)).encode())
        self.eventually(lambda: '"count":1' in request(port, "/api/rows?output=results")[1])
        self.assertEqual(request(port, "/healthz")[0], 200)
        # This one says that it is watching, and never comes back for the final figures.
        request(port, "/api/status?viewer=1")
        job.stdin.close()
        self.assertEqual(job.wait(PATIENCE), 0)
        self.assertEqual(self.summary()["records_in"], 2)

    def test_health_is_answered_while_64_idle_connections_are_held(self):
        _, port = self.serve_window()
        idle = [self.enterContext(socket.create_connection(("127.0.0.1", port))) for _ in range(64)]
        self.assertEqual(request(port, "/healthz")[0], 200)
        self.assertEqual(select.select(idle, [], [], 0)[0], [], "the answer waited for some to be dropped")
        self.eventually(lambda: len(select.select(idle, [], [], 0)[0]), 64)

    @unittest.skipUnless(has_ipv6_loopback(), "this machine has no IPv6 loopback")
    def test_it_listens_on_ipv6(self):
        _, port = self.serve_window(listen="[::1]:0")
        self.assertIn(f"http://[::1]:{port}/", self.log.read_text())
        self.assertEqual(request(port, "/api/status", host="::1")[0], 200)
        self.assertEqual(request(port, "/api/status", host="::1", headers={"Host": "site.test"})[0], 403)

    def test_the_newest_rows_and_top_keys_survive_a_burst_on_many_workers(self):
        job, port = self.serve_window("--workers", "3")
        keys = 20_000
        lines = "".join(
            record(minute * 60, f"k{key}") * (1 + (minute == 1 and key % 5000 == 7) * (1 + key // 5000))
            for minute in (0, 1) for key in range(keys))
        job.stdin.write((lines + record(200)).encode())
        self.eventually(lambda: json.loads(request(port, "/api/status")[1])["outputs"][0]["committed"], 2 * keys)
        latest = json.loads(request(port, "/api/rows?output=results")[1])
        self.assertEqual([(entry["key"], entry["figure"]) for entry in latest["top"][:4]],
                         [("k15007", 5), ("k10007", 4), ("k5007", 3), ("k7", 2)])
        self.assertEqual({row["window_end"] for row in latest["rows"]}, {"2026-03-14T12:02:00.000Z"})

    def test_a_bad_address_and_a_taken_port_are_explained(self):
        (self.dir / "in.jsonl").write_text(record(1))
        run = ["run", "window", "--input", "events=in.jsonl", *FIELDS, "--param", "window=tumbling:1m", "--listen"]
        for wrong in ("web", "::1:80", "[::1]", "[127.0.0.1]:80"):
            self.assertIn("expected a port or HOST:PORT", self.weir(*run, wrong, status=2).stderr)
        taken = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        self.assertIn("already in use", self.weir(*run, str(taken.getsockname()[1]), status=1).stderr)


class Advice(Case):
    def test_reruns_bear_it_out(self):
        (self.dir / "in.jsonl").write_text(disordered(20_000) + record(3_960))

        def run(delay):
            # With windows this short, every straggler is late.
            done = self.weir("run", "window", "--input", "events=in.jsonl", *FIELDS, "--param", "window=tumbling:1ms",
                             "--param", f"delay={delay}", "--summary", "summary.json")
            return done.stderr, 100 * self.summary()["records_late"] / self.summary()["records_in"]

        said, late = run("1s")
        advice = re.search(r"with a delay of 1s, ([\d.]+)% of records were late; (\w+) would have lost at most "
                           r"([\d.]+)%, and (\w+) would have kept all", said)
        self.assertTrue(advice, said)
        self.assertAlmostEqual(float(advice[1]), late, delta=0.05)
        self.assertTrue(0 < run(advice[2])[1] <= float(advice[3]))
        self.assertEqual(advice[4], "40s")
        self.assertEqual(run("40s")[1], 0)
        self.assertGreater(run("39s")[1], 0)

    def test_records_that_missed_some_windows_are_reported_with_a_delay_that_keeps_them_whole(self):
        (self.dir / "in.jsonl").write_text("".join(record(index - index % 2 * 40) for index in range(200)))

        def run(delay):
            return self.weir("run", "window", "--input", "events=in.jsonl", *FIELDS, "--param", "window=sliding:2m/10s",
                             "--param", f"delay={delay}", "--summary", "summary.json").stderr

        said = run("5s")
        self.assertEqual((self.summary()["records_late"], self.summary()["records_partly_late"]), (0, 100))
        self.assertIn("100 partly late", said)
        self.assertIn("100 missed some of their sliding windows; 39s would have kept all of them whole", said)
        self.assertNotIn("partly", run("39s"))
        self.assertEqual(self.summary()["records_partly_late"], 0)


class Explore(Case):
    def ask(self, port, path, query):
        status, text, _ = request(port, f"/api/{path}?{query}")
        self.assertEqual(status, 200, text)
        return json.loads(text)

    def run_choice(self, port, choice):
        return self.weir(*self.ask(port, "choice", choice)["command"].split()[1:], "--summary", "summary.json").stdout

    def test_the_curve_and_the_shortest_delays_are_those_of_real_runs(self):
        (self.dir / "in.jsonl").write_text(disordered(600))
        _, port = self.serve("explore", "in.jsonl", *FIELDS, "--param", "offset=-700ms")
        for window in ("shape=tumbling&size=3s&lateness=0", "shape=sliding&size=7s&hop=2s&lateness=500ms",
                       "shape=session&size=1s&lateness=0"):
            def losses(delay):
                self.run_choice(port, f"{window}&delay={delay}")
                late = self.summary()["records_late"]
                return {"late": late, "incomplete": late + self.summary()["records_partly_late"]}

            curve = self.ask(port, "curve", window + "&delay=0")
            point = curve["points"][4]
            self.assertEqual({"delay": point["delay"], **losses(f"{point['delay']}ms")}, point, window)
            for name, lost in (("noneLateAt", "late"), ("noneLostAt", "incomplete")):
                shortest = self.ask(port, "choice", f"{window}&delay={curve[name]}")["lengths"]["delay"]
                self.assertEqual(losses(curve[name])[lost], 0, window)
                self.assertGreater(losses(f"{shortest - 1}ms")[lost], 0, window)

    def test_a_stop_cuts_a_long_replay_short(self):
        (self.dir / "in.jsonl").write_text("".join(record(key, str(key)) for key in range(500)))
        explorer, port = self.serve("explore", "in.jsonl", *FIELDS)
        client = self.enterContext(socket.create_connection(("127.0.0.1", port)))
        client.sendall(b"GET /api/scene?shape=sliding&size=2h&hop=1ms&delay=0&lateness=0 HTTP/1.0\r\n\r\n")
        self.assertEqual(select.select([client], [], [], 0.5)[0], [])
        explorer.terminate()
        # Left alone, the replay would go on for 30 seconds.
        self.assertEqual(explorer.wait(25), 0)

    def test_a_large_file_has_sampled_dots_and_exact_totals(self):
        (self.dir / "in.jsonl").write_text(disordered(120_000))
        _, port = self.serve("explore", "in.jsonl", *FIELDS)
        choice = "shape=tumbling&size=10s&delay=1s&lateness=2s"
        scene = self.ask(port, "scene", choice)
        rows = self.run_choice(port, choice)
        self.assertLess(sum(map(len, scene["dots"].values())), 3000)
        self.assertEqual([scene["totals"][name] for name in ("arrived", "late", "results", "corrections")],
                         [120_000, self.summary()["records_late"], rows.count(",result"), rows.count(",correction")])

    def test_a_wrong_choice_is_refused_and_the_next_is_served(self):
        _, port = self.serve("explore")
        for wrong in ("shape=sliding&size=1s&hop=2s&delay=0&lateness=0", "shape=tumbling&size=1s&delay=-1s&lateness=0",
                      "shape=round&delay=0&lateness=0", ""):
            self.assertEqual(request(port, "/api/scene?" + wrong)[0], 400, wrong)
        scene = self.ask(port, "scene", "shape=session&size=20s&delay=0&lateness=0&arrived=0")
        self.assertEqual(scene["windows"], [])

    def test_bad_records_are_counted_and_files_with_no_good_one_refused(self):
        (self.dir / "some.jsonl").write_text(record(1) + '{"time": "soon"}\n' + record(2))
        _, port = self.serve("explore", "some.jsonl", *FIELDS)
        file = json.loads(request(port, "/api/file")[1])
        self.assertEqual((file["records"], file["rejected"]), (2, 1))
        self.assertIn("some.jsonl:2", file["rejection"])
        (self.dir / "none.jsonl").write_text('{"time": "soon", "key": "k", "value": 1}\n')
        self.assertIn("none.jsonl:1", self.weir("explore", "none.jsonl", *FIELDS, status=1).stderr)
        self.assertIn("one file", self.weir("explore", "*.jsonl", *FIELDS, status=2).stderr)
