"""An edge aggregator: runs the groups that the coordinator hands it, and passes up their totals."""

import logging
import os

from flocate import __version__, wire
from flocate.errors import FlocateError
from flocate.protocol import messages
from flocate.protocol.identity import Identity
from flocate.protocol.messages import SITE, Delegate, Hello, Partial, Task
from flocate.protocol.summer import Closing, Summer
from flocate.records import to_plain
from flocate_broker.link import Endpoint
from flocate_broker.topics import Topics
from flocate_coordinator.rounds.port import CONNECTED, BrokerPort

HELLO_SECONDS = 50
OUTCOMES_KEPT = 8  # to repeat, should the coordinator miss one or restart

log = logging.getLogger(__name__)


class Edge:
    """It keeps nothing on disk: if it dies, its groups fail and are asked again."""

    def __init__(self, identity: Identity, site: bytes, endpoint: Endpoint, topics: Topics) -> None:
        self.tasks_run = 0
        self._identity, self._site, self._up = identity, site, topics.up(SITE, identity.id)
        subscriptions = [topics.down(identity.id), topics.everyone, topics.up(identity.id, "+")]
        will = (self._up, messages.GONE)
        self.port = BrokerPort(endpoint, topics, identity.id, subscriptions, will)
        self._boot = os.urandom(messages.ID_BYTES)
        self._summers: dict[bytes, Summer] = {}
        self._outcomes: dict[bytes, bytes] = {}
        self._hello_due = self.port.now() + HELLO_SECONDS

    def serve_forever(self) -> None:
        while True:
            self.wait()

    def wait(self) -> None:
        wake_at = min([self._hello_due, *(summer.wake_at for summer in self._summers.values())])
        received = self.port.receive(wake_at - self.port.now())
        now = self.port.now()
        try:
            if received:
                self._take(*received, now)
        except FlocateError as error:
            log.debug("%s", error)
        if now >= self._hello_due:
            self._hello_due = now + HELLO_SECONDS
            hello = Hello(self._boot, 0, __version__)
            self.port.link.publish(self._up, messages.encode(hello, self._identity))
        for summer in list(self._summers.values()):
            if not received:
                summer.tick(now)
            while summer.outbox:
                self.port.send(*summer.outbox.pop(0))
            if summer.outcome:
                self._pass_up(self._summers.pop(summer.task.id))

    def _take(self, sender: str, data: bytes, now: float) -> None:
        if (sender, data) == CONNECTED or data == messages.CALL:
            self._hello_due = now
        elif sender != self._identity.id:
            self._take_step(sender, data, now)
        elif data.startswith(messages.GONE):
            for summer in self._summers.values():
                summer.lose(data[1:].decode(errors="replace"), now)
        elif isinstance(message := messages.decode(data, self._site), Delegate):
            self._take_task(message, now)

    def _take_step(self, sender: str, data: bytes, now: float) -> None:
        for summer in self._summers.values():
            if sender in summer.task.ids:
                public = summer.task.seats[summer.task.ids.index(sender)].public
                message = messages.decode(data, public)
                if isinstance(message, messages.Step) and message.task == summer.task.id:
                    summer.receive(sender, message, now)

    def _take_task(self, request: Delegate, now: float) -> None:
        task = messages.decode(request.signed_task, self._site)
        if request.task in self._outcomes:
            self.port.link.publish(self._up, self._outcomes[request.task])
        elif isinstance(task, Task) and task.id not in self._summers:
            start = Closing(request.signed_task)
            self._summers[task.id] = Summer(self._identity, task, start, request.patience, now)

    def _pass_up(self, summer: Summer) -> None:
        task = summer.task.id
        sealed = self._identity.seal(self._site, wire.pack(to_plain(summer.outcome)), task)
        self._outcomes[task] = messages.encode(Partial(task, sealed), self._identity)
        self._outcomes = dict(list(self._outcomes.items())[-OUTCOMES_KEPT:])
        self.port.link.publish(self._up, self._outcomes[task])
        self.tasks_run += 1
