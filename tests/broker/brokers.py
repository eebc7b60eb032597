"""Brokers from scripts/kafka, and Confluent's client as the other party. Any thread may use them."""
import os
import signal
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewTopic, OffsetSpec

ROOT = Path(__file__).resolve().parents[2]
PATIENCE = int(os.environ.get("WEIR_TESTS_PATIENCE", "90"))
PASSWORD = "hunter2"

# Kafka's own intervals for these are from 10 s to 5 minutes.
PROMPT_HOUSEKEEPING = {
    "log.initial.task.delay.ms": 0,
    "log.retention.check.interval.ms": 500,
    "log.cleaner.backoff.ms": 500,
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 500,
}


def wait_until(holds, what, explain=lambda: ""):
    """Returns the first true answer."""
    deadline = time.monotonic() + PATIENCE
    while not (answer := holds()):
        if time.monotonic() > deadline:
            raise AssertionError(f"never saw {what}\n{explain()}")
        time.sleep(0.1)
    return answer


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def results(futures):
    return {name: future.result(PATIENCE) for name, future in futures.items()}


class BrokerProcess:
    def __init__(self, settings):
        words = [f"{name}={value}" for name, value in {**PROMPT_HOUSEKEEPING, **settings}.items()]
        self.process = subprocess.Popen([ROOT / "scripts/kafka", *words], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, text=True, start_new_session=True)

    def await_address(self):
        address = self.process.stdout.readline().strip()
        assert address, "scripts/kafka printed no address"
        return address

    def crash(self):
        """The script is left to clean up."""
        script = self.process.pid
        os.kill(int(Path(f"/proc/{script}/task/{script}/children").read_text()), signal.SIGKILL)
        self.stop()

    def stop(self):
        if self.process.returncode is None:
            self.process.communicate()


class Cluster:
    def __init__(self, address):
        self.address = address
        self.settings = {"bootstrap.servers": address, "log_level": 0}
        self.admin = AdminClient(self.settings)

    def create_topic(self, name, partitions=1, config=None):
        results(self.admin.create_topics([NewTopic(name, partitions, config=config or {})]))
        self.await_partitions(name, partitions)

    def await_partitions(self, topic, count):
        def are_led():
            with suppress(KafkaException):
                return len(self.offsets(topic, OffsetSpec.latest())) == count

        wait_until(are_led, f"the leaders of {topic}")

    def partitions(self, topic):
        """None of a topic that does not exist."""
        found = self.admin.list_topics(timeout=PATIENCE).topics.get(topic)
        return sorted(found.partitions) if found else []

    def offsets(self, topic, which):
        asked = {TopicPartition(topic, number): which for number in self.partitions(topic)}
        answers = results(self.admin.list_offsets(asked)) if asked else {}
        return {place.partition: answer.offset for place, answer in answers.items()}

    def producer(self, settings=None):
        return Producer({**self.settings, "partitioner": "murmur2_random", "linger.ms": 1, **(settings or {})})

    def consumer(self, settings):
        return closing(Consumer({**self.settings, "enable.auto.commit": False, **settings}))

    def group_offset(self, group, topic, partition):
        def answer():
            with suppress(KafkaException), self.consumer({"group.id": group}) as consumer:
                return consumer.committed([TopicPartition(topic, partition)], PATIENCE)

        return wait_until(answer, "the group's coordinator")[0].offset

    def read(self, topic, isolation="read_committed"):
        """All that can be read now. Each partition's messages are in order."""
        unread, messages = set(self.partitions(topic)), []
        with self.consumer({"group.id": "tests", "isolation.level": isolation, "enable.partition.eof": True,
                            "fetch.wait.max.ms": 10, "auto.offset.reset": "earliest"}) as consumer:
            consumer.list_topics(topic, PATIENCE)
            consumer.assign([TopicPartition(topic, number, 0) for number in unread])
            while unread:
                message = consumer.poll(PATIENCE)
                assert message is not None, f"cannot read {topic}"
                if not message.error():
                    messages.append(message)
                elif message.error().code() == KafkaError._PARTITION_EOF:
                    unread.discard(message.partition())
        return messages


class SharedBroker(Cluster):
    """One for all tests, started by the first that asks. It has a listener for each kind of security, and checks the
    rights of the user `limited` alone."""

    PROTOCOLS = {"PLAINTEXT": "PLAINTEXT", "TLS": "SSL", "MUTUAL": "SSL", "SASL": "SASL_PLAINTEXT",
                 "SECURE": "SASL_SSL", "CONTROLLER": "PLAINTEXT"}
    lock = threading.Lock()
    instance = None

    @classmethod
    def get(cls):
        with cls.lock:
            cls.instance = cls.instance or cls()
            return cls.instance

    @classmethod
    def stop_if_started(cls):
        if cls.instance:
            cls.instance.server.stop()
            cls.instance.folder.cleanup()

    def __init__(self):
        self.folder = tempfile.TemporaryDirectory()
        self.identity = self.make_identity("weir")
        self.stranger = self.make_identity("stranger")
        ports = free_ports(len(self.PROTOCOLS))
        self.listeners = {name: f"127.0.0.1:{port}" for name, port in zip(self.PROTOCOLS, ports)}
        logins = "org.apache.kafka.common.security"
        settings = {
            "listeners": ",".join(f"{name}://{address}" for name, address in self.listeners.items()),
            "listener.security.protocol.map": ",".join(f"{name}:{kind}" for name, kind in self.PROTOCOLS.items()),
            "controller.quorum.voters": f"1@{self.listeners['CONTROLLER']}",
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS;User:CN=weir;User:plain;User:scram",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.identity,
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.identity,
            "listener.name.mutual.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
        }
        for listener in ("sasl", "secure"):
            settings[f"listener.name.{listener}.plain.sasl.jaas.config"] = (
                f'{logins}.plain.PlainLoginModule required user_plain="{PASSWORD}" user_limited="{PASSWORD}";')
            for bits in (256, 512):
                settings[f"listener.name.{listener}.scram-sha-{bits}.sasl.jaas.config"] = (
                    f"{logins}.scram.ScramLoginModule required;")
        self.server = BrokerProcess(settings)
        super().__init__(self.server.await_address())
        # The broker makes its logs of transactions and offsets on first use. No test should see that as an outage.
        self.producer({"transactional.id": "first"}).init_transactions(PATIENCE)
        self.group_offset("tests", "none", 0)

    def make_identity(self, name):
        """One file, with a key and its self-signed certificate."""
        path = Path(self.folder.name, f"{name}.pem")
        path.write_bytes(subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "-", "-subj", f"/CN={name}",
             "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"], check=True, capture_output=True).stdout)
        return path
