"""Messages of any size as packets that every broker accepts.

    version (1 byte) | message id (8) | message length (4) | offset (4) | data

MQTT keeps one publisher's packets in order, so a gap means that the message is lost. The id is
random, and tells apart the messages of publishers that share a topic.
"""

import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

VERSION = 1
MAX_PACKET = 100_000  # hosted brokers allow as little as 128 kB
MAX_MESSAGE = 128 * 2**20  # several times the largest sum, model or set of plans
MAX_UNFINISHED = 32  # per topic; a publisher has one at a time, and few share a topic
STALE_SECONDS = 60  # the rest of a message this quiet is not coming

_HEADER = struct.Struct("<B8sII")
_MQTT_OVERHEAD = 16  # fixed header, topic length, and what a broker may add
_PART_COST = 64  # bytes that Python spends on holding a part, however short


def split(topic: str, message: bytes) -> Iterator[bytes]:
    room = MAX_PACKET - _MQTT_OVERHEAD - len(topic.encode()) - _HEADER.size
    message_id, view = os.urandom(8), memoryview(message)
    for offset in range(0, len(view) or 1, room):
        yield _HEADER.pack(VERSION, message_id, len(view), offset) + view[offset : offset + room]


@dataclass
class _Unfinished:
    length: int
    heard_at: float
    received: int = 0
    parts: list[memoryview] = field(default_factory=list)

    @property
    def held(self) -> int:
        return self.received + _PART_COST * len(self.parts)


class Assembler:
    """Puts messages together again, holding about `max_message` per topic and twice that in all.

    Access rules give each device topics of its own, so the first bound is one per sender.
    """

    def __init__(self, max_message: int = MAX_MESSAGE) -> None:
        self.held = 0
        self._max_message = max_message
        self._topics: dict[str, dict[bytes, _Unfinished]] = {}  # oldest first, at both depths

    def add(self, topic: str, chunk: bytes | bytearray, now: float) -> bytes | None:
        """The message, if this chunk completes one. Anything malformed is dropped."""
        if not _HEADER.size <= len(chunk) <= MAX_PACKET:
            return None
        version, message_id, length, offset = _HEADER.unpack_from(chunk)
        data = memoryview(chunk)[_HEADER.size :]
        if version != VERSION or not offset + len(data) <= length <= self._max_message:
            return None
        if len(data) == length:
            return bytes(data)
        if offset == 0 and message_id not in self._topics.get(topic, ()):
            self._begin(topic, message_id, _Unfinished(length, now))
        message = self._topics.get(topic, {}).get(message_id)
        if message is None or offset < message.received:  # lost already, or a repeat
            return None
        if offset > message.received or length != message.length:
            self._drop(topic, message_id)
            return None
        message.parts.append(data)
        message.received += len(data)
        message.heard_at = now
        self.held += len(data) + _PART_COST
        if message.received == length:
            self._drop(topic, message_id)
            return b"".join(message.parts)
        self._make_room(topic)
        return None

    def expire(self, now: float) -> None:
        for topic, messages in list(self._topics.items()):
            for message_id, message in list(messages.items()):
                if now - message.heard_at > STALE_SECONDS:
                    self._drop(topic, message_id)

    def _begin(self, topic: str, message_id: bytes, message: _Unfinished) -> None:
        messages = self._topics.setdefault(topic, {})
        messages[message_id] = message
        if len(messages) > MAX_UNFINISHED:
            self._drop(topic, next(iter(messages)))

    def _make_room(self, topic: str) -> None:
        messages = self._topics[topic]
        while sum(message.held for message in messages.values()) > self._max_message * 1.01:
            self._drop(topic, next(iter(messages)))
        # The latest senders give way: if the earliest did, a crowd would never finish anything.
        while self.held > 2 * self._max_message:
            latest = next(reversed(self._topics))
            self._drop(latest, next(iter(self._topics[latest])))

    def _drop(self, topic: str, message_id: bytes) -> None:
        self.held -= self._topics[topic].pop(message_id).held
        if not self._topics[topic]:
            del self._topics[topic]
