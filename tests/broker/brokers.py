"""Real brokers on loopback, for tests and benchmarks. None outlives the process that starts it."""

import secrets
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

from flocate_broker import processes
from flocate_broker.link import Endpoint, Link
from flocate_broker.mosquitto import TUNING


def wait_until(condition, seconds=30, pause=0.01):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(pause)
    return result


def installed(program):
    return processes.find_program(program) is not None


class Listener(Link):
    """A Link that keeps what it hears."""

    def __init__(self, endpoint, subscriptions, client_id=None, **options):
        self.heard, self.connections = [], 0
        client_id = client_id or secrets.token_hex(8)
        super().__init__(
            endpoint, client_id, list(subscriptions), self._keep, self._count, **options
        )

    def _keep(self, topic, payload):
        self.heard.append((topic, payload))

    def _count(self):
        self.connections += 1

    def until(self, payload):
        """All that it heard before this payload, for which it waits."""
        wait_until(lambda: payload in [heard for _, heard in self.heard])
        return self.heard[: [heard for _, heard in self.heard].index(payload)]


class Node:
    """One broker process, which can be killed and started again at the same address."""

    def __init__(self, command, port):
        self.endpoint = Endpoint(f"mqtt://127.0.0.1:{port}")
        self.url, self.port = self.endpoint.url, port
        self._command = [processes.find_program(command[0]) or command[0], *map(str, command[1:])]

    def start(self, wait=True):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = processes.start_tethered(self._command, **quiet)
        assert not wait or processes.listens(self.process, "127.0.0.1", self.port), self._command

    def kill(self):
        processes.stop(self.process)


class Cluster:
    def __init__(self, nodes):
        self.nodes = nodes
        self.url = ",".join(node.url for node in nodes)
        self.endpoint = Endpoint(self.url)


@contextmanager
def mosquitto(extra="allow_anonymous true"):
    """A Node with no TLS or logins, tuned as a site's own is. `extra` ends its configuration."""
    with tempfile.TemporaryDirectory() as folder:
        port, config = processes.free_port(), Path(folder) / "mosquitto.conf"
        # As root it would turn into a user who cannot read the test's files; others ignore this.
        config.write_text(f"user root\n{TUNING}listener {port} 127.0.0.1\n{extra}\n")
        node = Node(["mosquitto", "-c", config], port)
        node.start()
        try:
            yield node
        finally:
            node.kill()


@contextmanager
def nats_cluster(size=3, extra=""):
    """A Cluster that is ready for MQTT on every node. `cluster.nodes[i].kill()` is kill -9."""
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        ports = set()
        while len(ports) < 3 * size:
            ports.add(processes.free_port())
        mqtt, client, route = (sorted(ports)[start::3] for start in range(3))
        routes = ", ".join(f'"nats://127.0.0.1:{port}"' for port in route)
        nodes = []
        for index in range(size):
            config = Path(folder) / f"{index}.conf"
            cluster = f'name: test, listen: "127.0.0.1:{route[index]}", routes: [{routes}]'
            config.write_text(f"""
                server_name: node{index}
                listen: "127.0.0.1:{client[index]}"
                jetstream {{ store_dir: "{folder}/{index}", max_file_store: 256MB }}
                {f"cluster {{ {cluster} }}" if size > 1 else ""}
                mqtt {{ listen: "127.0.0.1:{mqtt[index]}" }}
                {extra}
            """)
            nodes.append(Node(["nats-server", "-c", config], mqtt[index]))
            nodes[-1].start(wait=False)
            stack.callback(nodes[-1].kill)
        # The first client makes JetStream set up MQTT's streams, which needs an elected leader.
        for node in nodes:
            with Link(node.endpoint, f"probe{node.port}", ["probe"], print) as probe:
                wait_until(lambda probe=probe: probe.connected or probe.refused, seconds=90)
        yield Cluster(nodes)
