"""A task left to an edge aggregator, which the coordinator follows as it would its own summer."""

from contextlib import suppress

from flocate import wire
from flocate.errors import FlocateError
from flocate.protocol import masks
from flocate.protocol.identity import Identity, id_of
from flocate.protocol.messages import GONE, Delegate, Message, Partial, Task, encode
from flocate.protocol.summer import Closing, Outcome, step_seconds
from flocate.records import from_plain

_SENDS = 8  # over the time that the edge may take: three steps, and the way there and back


class Delegation:
    def __init__(
        self, identity: Identity, task: Task, start: Closing, patience: float, now: float
    ) -> None:
        self.task = task
        self.closing: Closing | None = start  # asked again, the edge repeats its outcome
        self.outcome: Outcome | None = None
        self._identity, self._edge = identity, id_of(task.summer)
        self._request = encode(Delegate(task.id, start.signed_task, patience), identity)
        self._interval = 4 * step_seconds(task, start.signed_task, patience) / _SENDS
        self._sends, self.wake_at = 1, now + self._interval
        self.outbox = [([self._edge], self._request)]

    def receive(self, sender: str, message: Message, now: float) -> None:
        if sender != self._edge or not isinstance(message, Partial):
            return
        self.outcome = Outcome(silent=[self._edge])
        packed = self._identity.unseal(self.task.summer, message.sealed, self.task.id)
        with suppress(FlocateError):
            outcome = from_plain(wire.unpack(packed or b""), Outcome, "an edge's outcome")
            size = masks.size_of(self.task.question.layout)
            summed = [device for members, _ in outcome.totals for device in members]
            named = {*summed, *outcome.silent, *outcome.lost, *outcome.declined}
            if named <= set(self.task.ids) and all(len(t) == size for _, t in outcome.totals):
                self.outcome = outcome

    def lose(self, device: str, now: float) -> None:
        if device == self._edge:
            self.outcome = self.outcome or Outcome(lost=[device])
        elif device in self.task.ids:
            self.outbox.append(([self._edge], GONE + device.encode()))

    def remind(self, device: str) -> None:
        if device == self._edge:
            self.outbox.append(([self._edge], self._request))

    def tick(self, now: float) -> None:
        if self.outcome or now < self.wake_at:
            return
        if self._sends == _SENDS:
            self.outcome = Outcome(silent=[self._edge])
        else:
            self.remind(self._edge)
            self._sends, self.wake_at = self._sends + 1, now + self._interval
