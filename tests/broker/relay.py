"""Stands between weir and a broker, to stop a conversation at a chosen request. Any thread may use it."""
import enum
import socket
import threading
import time
from contextlib import suppress


class Request(enum.IntEnum):
    PRODUCE = 0
    FETCH = 1
    METADATA = 3
    FIND_COORDINATOR = 10
    SASL_HANDSHAKE = 17
    INIT_PRODUCER_ID = 22
    ADD_PARTITIONS_TO_TXN = 24
    END_TXN = 26


class Hold:
    """Keeps one request from the broker or, if it is `carried_out`, keeps the answer from the client."""

    def __init__(self, request, carried_out):
        self.request, self.carried_out = request, carried_out
        self.reached, self.released = threading.Event(), threading.Event()

    def wait(self):
        self.reached.set()
        self.released.wait()


def frames(connection):
    with connection.makefile("rb") as stream:
        while len(size := stream.read(4)) == 4:
            yield size + stream.read(int.from_bytes(size))


def hang_up(*connections):
    for connection in connections:
        with suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)


class Relay:
    """It puts its own address in the broker's answers, so that clients stay with it. That cannot be done under TLS,
    where `speaks_kafka` is false and it relays only a client's first connection."""

    def __init__(self, broker, speaks_kafka=True):
        self.broker_port, self.speaks_kafka = int(broker.split(":")[1]), speaks_kafka
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self.lock = threading.Lock()
        self.connections, self.holds, self.waiting_hold = [], [], None
        # While it is down, it reads a client's first words and closes, as a load balancer with no server does.
        self.is_down = False
        self.hangs_up_at = None
        self.bytes_produced = 0
        threading.Thread(target=self.accept, daemon=True).start()

    def hold(self, request, carried_out=False):
        """For the next such request."""
        with self.lock:
            self.waiting_hold = Hold(request, carried_out)
            self.holds.append(self.waiting_hold)
            return self.waiting_hold

    def cut(self):
        """Ends every connection. What was held is lost."""
        with self.lock:
            hang_up(*self.connections)
            for hold in self.holds:
                hold.released.set()

    def close(self):
        hang_up(self.listener)
        self.cut()
        for connection in (self.listener, *self.connections):
            connection.close()

    def accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self.serve, args=[self.listener.accept()[0]], daemon=True).start()

    def serve(self, client):
        broker = socket.socket()
        if self.is_down or broker.connect_ex(("127.0.0.1", self.broker_port)) != 0:
            with client, broker, suppress(OSError):
                client.recv(65536)
                time.sleep(0.2)  # A client that is not yet waiting for the answer reports the end differently.
            return
        with self.lock:
            self.connections += [client, broker]
        for connection in (client, broker):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        asked = {}

        def forward(source, target, look_at):
            with suppress(OSError):
                for data in frames(source) if self.speaks_kafka else iter(lambda: source.recv(65536), b""):
                    target.sendall(look_at(data, asked) if self.speaks_kafka else data)
            with suppress(OSError):
                target.shutdown(socket.SHUT_WR)

        threading.Thread(target=forward, args=[broker, client, self.on_answer], daemon=True).start()
        forward(client, broker, self.on_request)

    def on_request(self, frame, asked):
        request, correlation = int.from_bytes(frame[4:6]), frame[8:12]
        if request == self.hangs_up_at:
            raise ConnectionAbortedError
        with self.lock:
            self.bytes_produced += len(frame) if request == Request.PRODUCE else 0
            hold = self.waiting_hold if self.waiting_hold and self.waiting_hold.request == request else None
            if hold:
                self.waiting_hold = None
        asked[correlation] = request, hold
        if hold and not hold.carried_out:
            hold.wait()
        return frame

    def on_answer(self, frame, asked):
        request, hold = asked.pop(frame[4:8])
        if hold and hold.carried_out:
            hold.wait()
        if request not in (Request.METADATA, Request.FIND_COORDINATOR):
            return frame
        return frame.replace(b"127.0.0.1" + self.broker_port.to_bytes(4), b"127.0.0.1" + self.port.to_bytes(4))
