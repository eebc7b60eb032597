"""The live page of a job that has been frozen, killed or replaced, or whose servers are down."""

import os
import signal

from browser import PageCase
from servers import KafkaMock, Postgres, Webhook
from support import MARKUP, record, request


class Outages(PageCase):
    @classmethod
    def setUpClass(cls):
        cls.database = cls.enterClassContext(Postgres())

    def test_a_frozen_job_is_not_answering_until_it_goes_on(self):
        job, port = self.serve_window()
        self.open(port)
        job.stdin.write(record(1).encode())
        self.shows("records", "1")
        job.send_signal(signal.SIGSTOP)
        # The page gives up on a request after 30 seconds, and must not wait for that.
        self.eventually(lambda: self.text("health"), "not answering", patience=25)
        self.says("notices", "last figures")
        job.send_signal(signal.SIGCONT)
        job.stdin.write(record(2).encode())
        self.shows("records", "2")
        self.eventually(lambda: self.text("health") in ("running", "quiet"))

    def test_whatever_takes_the_port_next_gets_its_own_page(self):
        demo, port = self.serve("demo", "--seconds", "200")
        self.open(port)
        self.says("headline", "in the last minute")
        demo.kill()
        demo.wait()
        self.shows("health", "not answering")

        job, _ = self.serve_window("--name", MARKUP, listen=port)
        self.shows("job", MARKUP)
        self.assertEqual((self.text("records"), self.text("headline")), ("0", ""))
        self.says("outputs", "results")
        job.stdin.close()
        self.shows("health", "finished")
        job.wait()

        self.serve("explore", listen=port)
        self.shows("file", "night.csv")

    def test_after_a_kill_every_figure_counts_from_the_restart(self):
        events = self.dir / "in.jsonl"
        events.write_text("".join(map(record, (1, 70, 130, 2, 3))))
        webhook = self.enterContext(Webhook())
        arguments = ["--set", "events.follow=true", "--checkpoint-dir", "state", "--checkpoint-every", "50ms",
                     "--output", f"results={webhook.url}"]
        job, port = self.serve_window(*arguments, events="in.jsonl")
        self.open(port)
        self.shows("late", "2")
        self.assertEqual(self.text("basis"), "")
        # By now a checkpoint holds every record, and the two rows that the webhook has refused.
        self.says("notices", "Output results")
        job.kill()
        job.wait()

        with events.open("a") as file:
            file.write(record(190))
        webhook.set_up(True)
        self.serve_window(*arguments, events="in.jsonl", listen=port)
        self.says("basis", "counts from that restart", "6 records: 2 late")
        self.shows("output-note", "1 row, 1 committed; also 2 rows from before the restart, 2 committed")
        self.assertEqual((self.text("records"), self.text("late"), self.table("partitions")[0][6]), ("1", "0", "1"))
        self.says("advice", "since the restart", "no record was late")

    def test_a_blocked_output_is_named(self):
        os.mkfifo(self.dir / "out.jsonl")
        reader = os.open(self.dir / "out.jsonl", os.O_RDONLY | os.O_NONBLOCK)
        self.addCleanup(os.close, reader)
        job, port = self.serve_window("--output", "results=out.jsonl")
        self.open(port)
        job.stdin.write(("".join(record(1, f"{key:0200}") for key in range(5000)) + record(70)).encode())
        self.says("notices", "Output results has been trying to commit")
        self.assertEqual(self.text("health"), "waiting")
        self.assertRegex(request(port, "/healthz")[1],
                         r"^waiting\nOutput results has been trying to commit for \w+\.\n$")

    def test_a_database_that_is_down_is_named_with_the_cause(self):
        database = self.database
        job, port = self.serve_window("--output", f"results={database.url}?table=results")
        self.open(port)
        job.stdin.write((record(1) + record(70)).encode())
        self.shows("output-note", "1 row, 1 committed")

        database.set_up(False)
        job.stdin.write(record(130).encode())
        self.says("notices", "Output results has been trying to commit")
        self.says("warnings", "results: ", "waiting for the database")
        self.assertIn("Output results", request(port, "/healthz")[1])
        self.assertNotIn(database.login.split(":")[1], request(port, "/api/status")[1])

        database.set_up(True)
        self.says("output-note", "2 rows, 2 committed")
        self.eventually(lambda: "Output results" not in self.text("notices"))

    def test_a_broker_that_is_down_is_named_at_the_start_and_later(self):
        broker = self.enterContext(KafkaMock(partitions=6))
        broker.produce(record(1))
        broker.set_up(False)
        self.open(self.serve_window(events=f"kafka://{broker.address}/events")[1])
        self.says("warnings", "events: ", "waiting for Kafka")
        self.assertEqual(self.text("health"), "starting")

        broker.set_up(True)
        self.shows("records", "1")
        broker.set_up(False)
        self.says("notices", "Input events has had no answer from 6 partitions (events[0], ")
        self.assertEqual((self.text("health"), len(self.texts("#notices p"))), ("waiting", 1))
