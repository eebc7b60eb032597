"""A job on a cluster of three, with every partition on all of them. It takes minutes, so it runs only when named."""
import base64
import tempfile
import threading
import uuid

from confluent_kafka import KafkaException

from brokers import BrokerProcess, Cluster, free_ports, wait_until
from case import Case
from relay import Request

NODES = range(3)


class ThreeBrokers(Case):
    def make_cluster(self):
        """weir reaches each broker through a relay. The brokers and the test use the listener INSIDE."""
        storage = self.enterContext(tempfile.TemporaryDirectory())
        addresses = [f"127.0.0.1:{port}" for port in free_ports(9)]
        inside, outside, controllers = addresses[:3], addresses[3:6], addresses[6:]
        self.relays = [self.relay(address) for address in outside]
        shared = {
            "cluster.id": base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("="),
            "controller.quorum.voters": ",".join(f"{node}@{controllers[node]}" for node in NODES),
            "listener.security.protocol.map": "INSIDE:PLAINTEXT,OUTSIDE:PLAINTEXT,CONTROLLER:PLAINTEXT",
            "inter.broker.listener.name": "INSIDE",
            "default.replication.factor": 3,
            "offsets.topic.replication.factor": 3,
            "transaction.state.log.replication.factor": 3,
            "min.insync.replicas": 2,
            "transaction.state.log.min.isr": 2,
        }
        self.settings = [{
            **shared, "node.id": node, "log.dirs": f"{storage}/{node}",
            "listeners": f"INSIDE://{inside[node]},OUTSIDE://{outside[node]},CONTROLLER://{controllers[node]}",
            "advertised.listeners": f"INSIDE://{inside[node]},OUTSIDE://{self.relays[node].address}",
        } for node in NODES]
        self.servers = [BrokerProcess(settings) for settings in self.settings]
        self.addCleanup(lambda: [server.crash() for server in self.servers if server.process.poll() is None])
        for server in self.servers:
            server.await_address()
        kafka = Cluster(",".join(inside))
        wait_until(lambda: len(kafka.admin.list_topics(timeout=30).brokers) == 3, "three brokers")
        return kafka

    def setUp(self):
        super().setUp()
        self.input_brokers = self.output_brokers = ",".join(relay.address for relay in self.relays)
        self.seconds, self.has_enough = 0, threading.Event()
        self.feeder = threading.Thread(target=self.feed)
        self.feeder.start()
        self.addCleanup(self.stop_feeding)
        self.job = self.start()
        self.await_progress()

    def feed(self):
        while not self.has_enough.wait(0.1):
            self.send([self.seconds])
            self.seconds += 1

    def stop_feeding(self):
        self.has_enough.set()
        self.feeder.join()

    def await_progress(self):
        wanted = self.seconds + 5
        self.job.until(lambda: any(row[1] >= wanted for row in self.rows()), "new rows")

    def restart(self, node):
        def is_in_sync():
            try:
                topics = self.kafka.admin.list_topics(timeout=5).topics.values()
            except KafkaException:
                return False
            return all(len(partition.isrs) == 3 for topic in topics for partition in topic.partitions.values())

        self.servers[node] = BrokerProcess(self.settings[node])
        self.servers[node].await_address()
        wait_until(is_in_sync, "every replica in sync")

    def expect_exact_rows(self):
        self.stop_feeding()
        self.expect_rows(self.job, range(self.seconds - 1))
        print(f"{len(self.rows())} rows, each once. weir said:\n{self.job.stop()}")

    def test_a_rolling_restart_and_the_loss_of_the_coordinator_in_a_commit(self):
        for node in NODES:
            self.servers[node].stop()
            self.await_progress()
            self.restart(node)

        for carried_out, kill_weir_too in ((False, False), (True, False), (True, True)):
            # Only the coordinator is asked to end a transaction.
            holds = [relay.hold(Request.END_TXN, carried_out) for relay in self.relays]
            node, = self.job.until(lambda: [node for node in NODES if holds[node].reached.is_set()], "a commit")
            for relay in self.relays:
                relay.waiting_hold = None
            self.servers[node].crash()
            if kill_weir_too:
                print(self.job.said())
                self.job.kill()
                self.job = self.start()
            self.relays[node].cut()
            self.await_progress()
            self.restart(node)
        self.expect_exact_rows()
