"""A database, a broker and a webhook on loopback, which a test can take down and bring back."""

import ctypes
import functools
import os
import socket
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Webhook(ThreadingHTTPServer):
    """It starts out down, which is to answer 503."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(204 if self.server.up else 503)
            self.end_headers()

        def log_message(self, *_):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.up = False
        self.url = f"http://127.0.0.1:{self.server_port}/"
        threading.Thread(target=self.serve_forever, args=(0.05,)).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def set_up(self, up):
        self.up = up


class Postgres:
    """It starts in the background."""

    def __enter__(self):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        obey = ('echo "login $PGUSER:$PGPASSWORD"; while read -r order; do '
                'pg_ctlcluster "$PGVERSION" regress "$order"; echo "status $?"; done')
        self.launcher = subprocess.Popen(
            ["pg_virtualenv", "-t", "-o", "ssl=off", "-o", "fsync=off", "sh", "-c", obey], text=True, bufsize=1,
            env={**os.environ, "PGPORT": str(self.port), "LC_ALL": "C.UTF-8"},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self

    @functools.cached_property
    def login(self):
        """`USER:PASSWORD`, once the server has started."""
        return self.answer("login ")

    @property
    def url(self):
        return f"postgresql://{self.login}@127.0.0.1:{self.port}/postgres"

    def __exit__(self, *_):
        self.launcher.communicate()

    def answer(self, prefix):
        for line in self.launcher.stdout:
            if line.startswith(prefix):
                return line.removeprefix(prefix).strip()
        raise RuntimeError("pg_virtualenv has ended")

    def set_up(self, up):
        self.launcher.stdin.write("start\n" if up else "stop\n")
        if (status := self.answer("status ")) != "0":
            raise RuntimeError(f"pg_ctlcluster exited with {status}")


class KafkaMock:
    """librdkafka's mock cluster, with one broker and the topic `events`."""

    def __init__(self, partitions):
        self.library = library = ctypes.CDLL("librdkafka.so.1")
        library.rd_kafka_conf_new.restype = library.rd_kafka_new.restype = ctypes.c_void_p
        library.rd_kafka_mock_cluster_new.restype = ctypes.c_void_p
        library.rd_kafka_mock_cluster_bootstraps.restype = ctypes.c_char_p
        no_message = (None, ctypes.c_size_t(0))
        settings = ctypes.c_void_p(library.rd_kafka_conf_new())
        library.rd_kafka_conf_set(settings, b"log_level", b"0", *no_message)
        self.client = ctypes.c_void_p(library.rd_kafka_new(0, settings, *no_message))
        self.cluster = ctypes.c_void_p(library.rd_kafka_mock_cluster_new(self.client, 1))
        library.rd_kafka_mock_topic_create(self.cluster, b"events", partitions, 1)
        self.address = library.rd_kafka_mock_cluster_bootstraps(self.cluster).decode()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.library.rd_kafka_mock_cluster_destroy(self.cluster)
        self.library.rd_kafka_destroy(self.client)

    def set_up(self, up):
        library = self.library
        (library.rd_kafka_mock_broker_set_up if up else library.rd_kafka_mock_broker_set_down)(self.cluster, 1)

    def produce(self, lines):
        subprocess.run(["kcat", "-P", "-b", self.address, "-t", "events", "-p", "0"], input=lines.encode(), check=True)
