"""The servers and the advice, as a user without a browser meets them."""

import json
import re
import socket

from support import FIELDS, PATIENCE, Case, disordered, record, request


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
        job.stdin.close()
        self.assertEqual(job.wait(PATIENCE), 0)
        self.assertEqual(self.summary()["records_in"], 2)

    def test_a_bad_address_and_a_taken_port_are_explained(self):
        (self.dir / "in.jsonl").write_text(record(1))
        run = ["run", "window", "--input", "events=in.jsonl", *FIELDS, "--param", "window=tumbling:1m", "--listen"]
        self.assertIn("expected a port or HOST:PORT", self.weir(*run, "web", status=2).stderr)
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


class Explore(Case):
    def scene(self, port, query):
        status, text, _ = request(port, "/api/scene?" + query)
        self.assertEqual(status, 200, text)
        return json.loads(text)

    def test_a_large_file_has_sampled_dots_and_exact_totals(self):
        (self.dir / "in.jsonl").write_text(disordered(120_000))
        _, port = self.serve("explore", "in.jsonl", *FIELDS)
        scene = self.scene(port, "window=tumbling:10s&delay=1s&lateness=2s")
        rows = self.weir(*scene["command"].split()[1:], "--summary", "summary.json").stdout
        self.assertLess(sum(map(len, scene["dots"].values())), 3000)
        self.assertEqual([scene["totals"][name] for name in ("arrived", "late", "results", "corrections")],
                         [120_000, self.summary()["records_late"], rows.count(",result"), rows.count(",correction")])

    def test_a_wrong_choice_is_refused_and_the_next_is_served(self):
        _, port = self.serve("explore")
        for wrong in ("window=sliding:1s/2s&delay=0&lateness=0", "window=tumbling:1s&delay=-1s&lateness=0", ""):
            self.assertEqual(request(port, "/api/scene?" + wrong)[0], 400, wrong)
        self.assertEqual(self.scene(port, "window=session:20s&delay=0&lateness=0&arrived=0")["windows"], [])

    def test_bad_records_are_counted_and_files_with_no_good_one_refused(self):
        (self.dir / "some.jsonl").write_text(record(1) + '{"time": "soon"}\n' + record(2))
        _, port = self.serve("explore", "some.jsonl", *FIELDS)
        file = json.loads(request(port, "/api/file")[1])
        self.assertEqual((file["records"], file["rejected"]), (2, 1))
        self.assertIn("some.jsonl:2", file["rejection"])
        (self.dir / "none.jsonl").write_text('{"time": "soon", "key": "k", "value": 1}\n')
        self.assertIn("none.jsonl:1", self.weir("explore", "none.jsonl", *FIELDS, status=1).stderr)
        self.assertIn("one file", self.weir("explore", "*.jsonl", *FIELDS, status=2).stderr)
