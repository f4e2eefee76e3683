"""A summer's view of the broker and the clock. Tests put a faulty network in its place."""

import queue
import time
from collections.abc import Sequence
from typing import Protocol

from flocate.protocol import messages
from flocate_broker.link import Endpoint, Link
from flocate_broker.topics import Topics

# Past this much unread, messages are dropped: the protocol sends again whatever matters.
MAX_WAITING_BYTES = 300_000_000

CONNECTED = ("", b"")  # received after each connection to the broker


class Port(Protocol):
    def now(self) -> float: ...

    def receive(self, seconds: float) -> tuple[str, bytes] | None:
        """The next message and who claims to have sent it, if one comes in time."""

    def send(self, receivers: Sequence[str], data: bytes, all_members: bool = False) -> None: ...

    def call(self) -> None:
        """Ask every device to say hello."""

    def traffic(self) -> tuple[int, int]:
        """Bytes received and sent."""


class BrokerPort:
    def __init__(
        self,
        endpoint: Endpoint,
        topics: Topics,
        name: str,
        subscriptions: list[str],
        will: tuple[str, bytes],
    ) -> None:
        self._topics, self._will = topics, will
        self._inbox: queue.SimpleQueue[tuple[str, bytes]] = queue.SimpleQueue()
        self._bytes_in = self._bytes_out = 0  # of the inbox; one thread writes each
        self.link = Link(
            endpoint, name, subscriptions, self._arrived, lambda: self._inbox.put(CONNECTED), will
        )

    @staticmethod
    def of_site(endpoint: Endpoint, topics: Topics) -> "BrokerPort":
        """If the coordinator vanishes, devices are called, get no reply, and can say so."""
        subscriptions = [topics.up(messages.SITE, "+"), topics.fix("+")]
        will = (topics.everyone, messages.CALL)
        return BrokerPort(endpoint, topics, topics.site_id, subscriptions, will)

    def __enter__(self) -> "BrokerPort":
        self.link.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.link.publish(*self._will)
        self.link.close()

    def now(self) -> float:
        return time.monotonic()

    def receive(self, seconds: float) -> tuple[str, bytes] | None:
        try:
            sender, data = self._inbox.get(timeout=max(seconds, 0))
        except queue.Empty:
            return None
        self._bytes_out += len(data)
        return sender, data

    def send(self, receivers: Sequence[str], data: bytes, all_members: bool = False) -> None:
        for topic in [self._topics.members] if all_members else map(self._topics.down, receivers):
            self.link.publish(topic, data)

    def call(self) -> None:
        self.link.publish(self._topics.everyone, messages.CALL)

    def traffic(self) -> tuple[int, int]:
        return self.link.bytes_down, self.link.bytes_up

    def _arrived(self, topic: str, data: bytes) -> None:
        if self._bytes_in - self._bytes_out < MAX_WAITING_BYTES:
            self._bytes_in += len(data)
            self._inbox.put((self._topics.sender(topic), data))
