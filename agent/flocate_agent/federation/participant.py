"""A device on its site's broker: a `Peer`, with a link, a thread and a clock."""

import logging
import queue
import random
import threading
import time
from contextlib import suppress
from pathlib import Path

from flocate.fix import Fix
from flocate.protocol import messages
from flocate_agent.federation.host import Host
from flocate_agent.federation.membership import Membership
from flocate_agent.federation.peer import Outgoing, Peer
from flocate_broker.link import Link

HELLO_SECONDS = 60  # between hellos that only say that the device is still here
LOOK_SECONDS = 5  # between looks at the battery, the heat and the budget, while there is no task
MAX_WAITING = 64  # messages; more are dropped, and the coordinator sends again what matters

log = logging.getLogger(__name__)


class Participant:
    """`folder` keeps the ledger and the privacy budget; without one they last as long as this."""

    def __init__(self, membership: Membership, folder: Path | None, host: Host) -> None:
        self._peer = Peer(membership, folder, host)
        self._topics, self._id = membership.topics, membership.identity.id
        self._inbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._closing = False
        topics = [self._topics.down(self._id), self._topics.everyone]
        if not membership.consent.download_only:
            topics.append(self._topics.members)
        self._will = (self._topics.up(messages.SITE, self._id), messages.GONE)
        self._link = Link(
            membership.endpoint,
            self._id,
            topics,
            on_message=lambda _, data: self._enqueue(data),
            on_connect=lambda: self._enqueue(messages.CALL),
            will=self._will,
        )
        self._thread = threading.Thread(target=self._run, name="participant", daemon=True)

    def start(self) -> None:
        self._thread.start()
        self._link.start()

    def close(self) -> None:
        self._closing = True
        self._inbox.put(None)
        self._thread.join()
        self._link.publish(*self._will)
        self._link.close()
        self._peer.contributor.close()

    def survey_changed(self) -> None:
        self._peer.contributor.stale = True

    def publish_fix(self, fix: Fix) -> None:
        self._link.publish(self._topics.fix(self._id), self._peer.sighting(fix))

    def status(self) -> str:
        state = self._peer.state
        if not self._link.connected:
            return f"Not connected to the site: {self._link.problem or 'connecting'}."
        if state.problem:
            return f"Keeping the last model: {state.problem}"
        if state.note is None:
            return "Waiting for the coordinator: is `flocate serve` running?"
        if reason := state.obstacle or self._peer.refusal:
            return f"Taking the site's models, but not training: {reason}."
        return state.note or "Taking part in the site."

    @property
    def connected(self) -> bool:
        return self._link.connected

    @property
    def bytes_up(self) -> int:
        return self._link.bytes_up

    @property
    def bytes_down(self) -> int:
        return self._link.bytes_down

    def _enqueue(self, data: bytes) -> None:
        if self._inbox.qsize() < MAX_WAITING:
            self._inbox.put(data)

    def _run(self) -> None:
        hello_due = time.monotonic() + HELLO_SECONDS
        while not self._closing:
            data = None
            with suppress(queue.Empty):
                data = self._inbox.get(timeout=LOOK_SECONDS)
            try:
                if data and (reply := self._peer.receive(data)):
                    self._send(reply)
                if time.monotonic() > hello_due or self._peer.has_changed():
                    hello_due = time.monotonic() + HELLO_SECONDS * random.uniform(0.8, 1)
                    self._send(self._peer.hello())
            except Exception:  # one bad message must not end the device's part in the site
                log.exception("a message from the site could not be handled")

    def _send(self, outgoing: Outgoing) -> None:
        summer, data = outgoing
        self._link.publish(self._topics.up(summer, self._id), data)
