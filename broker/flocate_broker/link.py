"""A connection to a broker that looks after itself, and carries whole messages.

paho speaks MQTT; the loop is ours, because paho's has no jitter, knows one address, and stalls
once a process has a thousand files open. Only the link's own thread touches the paho client.
"""

import hashlib
import logging
import selectors
import socket
import ssl
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from flocate.errors import FlocateError
from flocate_broker import chunks, dialling
from flocate_broker.endpoint import Address, Endpoint

__all__ = ["Endpoint", "Link"]

KEEPALIVE_SECONDS = 30
HANDSHAKE_SECONDS = 20  # a broker may be greeting a thousand devices at once
STEADY_SECONDS = 2  # a connection that ends sooner counts as a failure, for the back-off
FLUSH_SECONDS = 1  # how long `close` gives messages that are still on their way out
MAX_OUTBOX_BYTES = 2 * chunks.MAX_MESSAGE  # past this a message is dropped, as if offline

_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)  # holds no file open
_log = logging.getLogger(__name__)


class Link:
    """Messages arrive whole or not at all, and are dropped while offline: the caller resends.

    Callbacks run on the link's thread. `on_connect` runs after each connection, once the broker
    has taken the subscriptions. With `chunked=False` payloads travel as they are, for other
    programs to read, and the will is retained.
    """

    def __init__(
        self,
        endpoint: Endpoint,
        client_id: str,
        subscriptions: list[str],
        on_message: Callable[[str, bytes], None],
        on_connect: Callable[[], None] | None = None,
        will: tuple[str, bytes] | None = None,
        chunked: bool = True,
        max_message: int = chunks.MAX_MESSAGE,
    ) -> None:
        self.connected = False
        self.problem: str | None = None  # why it is not connected, in words
        self.refused = False  # the broker is there, but turns this login away
        self.bytes_up = self.bytes_down = 0  # MQTT packets that carry messages, headers included
        self._endpoint = endpoint
        self._client_id = client_id
        if endpoint.site_public:
            # Whoever connects under an id throws its holder out, so it must not be guessable.
            digest = hashlib.sha256(f"{client_id} {endpoint.password}".encode()).hexdigest()
            self._client_id += f"-{digest[:16]}"
        self._subscriptions = subscriptions
        self._on_message = on_message
        self._on_connect = on_connect
        self._will = will
        self._chunked = chunked
        self._assembler = chunks.Assembler(max_message)
        self._tls = dialling.tls_context(endpoint) if endpoint.tls else None
        self._outbox: deque[tuple[str, Iterator[bytes], int, bool]] = deque()
        self._outbox_bytes = 0
        self._lock = threading.Lock()
        self._refusal: str | None = None
        self._failures = 0
        self._last_good: Address | None = None
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"link {client_id}", daemon=True)

    def start(self) -> None:
        self._bell, self._ringer = socket.socketpair()
        self._ringer.setblocking(False)
        self._thread.start()

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive() and threading.current_thread() is not self._thread:
            self._ring()
            # A thread that is still dialling ends by itself, and calls nobody.
            self._thread.join(FLUSH_SECONDS + 1 if self.connected else 0.1)

    def __enter__(self) -> "Link":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def publish(self, topic: str, payload: bytes, retain: bool = False) -> None:
        """Queue a message, from any thread."""
        # A broker retains only a topic's last packet.
        limit = chunks.MAX_PACKET - 1000 if retain and self._chunked else chunks.MAX_MESSAGE
        if len(payload) > limit:
            raise FlocateError(
                f"a message of {len(payload):,} bytes is over the limit of {limit:,}. "
                "Use smaller plans, or divide the site."
            )
        if not topic or "+" in topic or "#" in topic:
            raise FlocateError(f"{topic!r} cannot be published to. Choose a topic with no + or #.")
        with self._lock:
            if not self.connected or self._outbox_bytes + len(payload) > MAX_OUTBOX_BYTES:
                return
            self._outbox.append((topic, self._packets(topic, payload), len(payload), retain))
            self._outbox_bytes += len(payload)
            first = len(self._outbox) == 1
        if first:
            self._ring()

    def _packets(self, topic: str, payload: bytes) -> Iterator[bytes]:
        return chunks.split(topic, payload) if self._chunked else iter([payload])

    def _ring(self) -> None:
        with suppress(OSError):  # rung already, or closed
            self._ringer.send(b"!")

    def _run(self) -> None:
        with self._bell, self._ringer:
            while not self._closing.is_set():
                self._try_each_address()
                self._closing.wait(dialling.pause(self._failures))
                self._failures += 1

    def _try_each_address(self) -> None:
        for number, address in enumerate(dialling.candidates(self._endpoint, self._last_good)):
            began = time.monotonic()
            was_connected, cause = self._visit(address)
            if self._closing.is_set():
                return
            problem = f"the broker at {address} {cause}"
            # The likeliest address speaks for all, unless another had more to say.
            if (number == 0 or was_connected or self._refusal) and problem != self.problem:
                self.problem, self.refused = problem, self._refusal is not None
                _log.info("%s", problem)
            if was_connected and time.monotonic() - began > STEADY_SECONDS:
                self._failures = 0
            if was_connected or self._refusal:
                self._last_good = address
                # A cluster's other nodes may be in better shape; a site's own broker is one.
                if was_connected or self._endpoint.site_public:
                    return

    def _visit(self, address: Address) -> tuple[bool, str]:
        """One connection, from dialling to its end: whether it got through, and why it ended."""
        self._refusal = None
        client = self._client()
        try:
            client.connect(address.host, address.port, KEEPALIVE_SECONDS)
            self._pump(client)
            if self.connected:
                return True, "closed the connection"
            return False, self._refusal or "did not accept the connection"
        except OSError as error:
            return self.connected, dialling.describe(error)
        except Exception as error:  # whatever a broker makes paho raise, the link goes on
            return self.connected, f"could not be spoken to ({error})"
        finally:
            with self._lock:
                self.connected = False
                self._outbox.clear()
                self._outbox_bytes = 0
            if connection := client.socket():
                connection.close()

    def _client(self) -> Client:
        client = Client(CallbackAPIVersion.VERSION2, self._client_id, reconnect_on_failure=False)
        if self._endpoint.username is not None:
            client.username_pw_set(self._endpoint.username, self._endpoint.password)
        if self._tls:
            client.tls_set_context(self._tls)
        if self._will:
            client.will_set(
                self._will[0], next(self._packets(*self._will)), retain=not self._chunked
            )
        client.on_socket_open = _send_at_once
        client.on_connect = self._greeted
        client.on_subscribe = self._subscribed
        client.on_message = self._received
        return client

    def _pump(self, client: Client) -> None:
        connection: Any = client.socket()
        if connection is None:
            return
        selector = _Selector()
        selector.register(self._bell, selectors.EVENT_READ)
        selector.register(connection, selectors.EVENT_READ)
        began = tidied = time.monotonic()
        flush_until = None
        while not self._refusal:
            self._send(client)
            now = time.monotonic()
            if now - tidied >= 1:
                tidied = now
                client.loop_misc()
                self._assembler.expire(now)
            if not client.socket() or (not self.connected and now - began > HANDSHAKE_SECONDS):
                return
            if self._closing.is_set():
                flush_until = flush_until or now + FLUSH_SECONDS
                if not (self._outbox or client.want_write()) or now > flush_until:
                    client.disconnect()
                    return
            writing = selectors.EVENT_WRITE if client.want_write() else 0
            selector.modify(connection, selectors.EVENT_READ | writing)
            for key, events in selector.select(0.1 if flush_until else 1):
                if key.fileobj is self._bell:
                    self._bell.recv(4096)
                elif events & selectors.EVENT_READ:
                    _read(client)

    def _send(self, client: Client) -> None:
        """Hand paho one packet at a time, so that a long message is never copied whole."""
        if client.want_write():
            client.loop_write()
        while self._outbox and client.socket() and not client.want_write():
            topic, packets, length, retain = self._outbox[0]
            if (packet := next(packets, None)) is not None:
                self.bytes_up += _packet_bytes(topic, len(packet))
                client.publish(topic, packet, retain=retain)
                continue
            with self._lock:
                self._outbox.popleft()
                self._outbox_bytes -= length

    def _greeted(self, client: Client, _: Any, __: Any, reason: ReasonCode, ___: Any) -> None:
        if reason in ("Not authorized", "Bad user name or password"):
            hint = "; if it was revoked, join with a new invite" * bool(self._endpoint.site_public)
            self._refusal = f"refused this login{hint}"
        elif reason.is_failure:
            return  # paho hangs up
        elif self._subscriptions:
            client.subscribe([(topic, 0) for topic in self._subscriptions])
        else:
            self._ready()

    def _subscribed(
        self, _: Client, __: Any, ___: int, reasons: list[ReasonCode], *____: Any
    ) -> None:
        if any(reason.is_failure for reason in reasons):
            self._refusal = "does not let this login read its topics"
        else:
            self._ready()

    def _ready(self) -> None:
        if self.problem:
            _log.info("connected to the broker")
        self.problem, self.refused, self.connected = None, False, True
        if self._on_connect:
            self._call(self._on_connect)

    def _received(self, _: Client, __: Any, packet: MQTTMessage) -> None:
        try:
            topic = packet.topic
        except UnicodeDecodeError:
            return
        self.bytes_down += _packet_bytes(topic, len(packet.payload))
        if not self._chunked:
            self._call(self._on_message, topic, bytes(packet.payload))
        elif (whole := self._assembler.add(topic, packet.payload, time.monotonic())) is not None:
            self._call(self._on_message, topic, whole)

    def _call(self, callback: Callable[..., None], *arguments: Any) -> None:
        try:
            if not self._closing.is_set():
                callback(*arguments)
        except Exception:  # one bad message must not cut the device off
            _log.exception("a message could not be handled")


def _send_at_once(_: Client, __: Any, connection: Any) -> None:
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _read(client: Client) -> None:
    client.loop_read()
    # TLS may hold decrypted bytes that the selector cannot see.
    while isinstance(connection := client.socket(), ssl.SSLSocket) and connection.pending():
        client.loop_read()


def _packet_bytes(topic: str, payload_bytes: int) -> int:
    body = 2 + len(topic.encode()) + payload_bytes
    return 1 + (body.bit_length() + 6) // 7 + body
