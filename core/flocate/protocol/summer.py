"""The coordinator's or an edge's side of one task: gather offers, then answers, then reveals.

Events and the time go in; `outbox` and, at the end, `outcome` come out.
- A step ends when nobody is awaited, or at its deadline. Below the threshold, the task fails.
- The finishers are fixed once. `closing` holds them with the masked total, to be saved before the
  outbox is sent; a summer made from it asks for the same shares again, and never for new answers.
- The total is exactly that of the finishers, or is reported as spoiled.
"""

import hashlib
from dataclasses import dataclass, field

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from flocate.protocol import masks, shamir
from flocate.protocol.identity import Identity
from flocate.protocol.member import BOX_BYTES, KEY_BYTES
from flocate.protocol.messages import (
    Answer,
    Decline,
    Message,
    Offer,
    Reveal,
    Roster,
    Task,
    Unmask,
    encode,
    pieces,
)

# A step's deadline allows for a link this slow, on top of the site's patience.
SLOW_BYTES_PER_SECOND = 100_000
SENDS_PER_STEP = 4


@dataclass(frozen=True)
class Closing:
    signed_task: bytes
    roster: bytes = b""
    keys: bytes = b""
    finishers: bytes = b""
    masked_total: bytes = b""


@dataclass
class Outcome:
    """Devices are named by id."""

    totals: list[tuple[list[str], bytes]] = field(default_factory=list)  # members, encoded vector
    silent: list[str] = field(default_factory=list)  # missed a deadline
    lost: list[str] = field(default_factory=list)  # left, restarted, or sent nonsense
    declined: dict[str, str] = field(default_factory=dict)
    bytes_per_second: dict[str, float] = field(default_factory=dict)


def step_seconds(task: Task, signed_task: bytes, patience: float) -> float:
    return (
        patience + (len(signed_task) + masks.size_of(task.question.layout)) / SLOW_BYTES_PER_SECOND
    )


class Summer:
    def __init__(
        self, identity: Identity, task: Task, start: Closing, patience: float, now: float
    ) -> None:
        """Begin a task, or resume it if `start` has finishers."""
        self.task = task
        self.outbox: list[tuple[list[str], bytes]] = []  # receivers, signed message
        self.closing: Closing | None = None
        self.outcome: Outcome | None = None
        self._identity, self._signed_task = identity, start.signed_task
        self._seconds = step_seconds(task, start.signed_task, patience)
        self._ending = Outcome()
        self._keys = dict(zip(start.roster, pieces(start.keys, KEY_BYTES), strict=True))
        if start.finishers:
            self._ask_for_shares(start, now)
        else:
            first = Answer if task.threshold == 1 else Offer
            self._begin(first, dict.fromkeys(range(len(task.seats)), start.signed_task), now)

    @property
    def wake_at(self) -> float:
        return self._began + self._seconds * self._sends / SENDS_PER_STEP

    def receive(self, sender: str, message: Message, now: float) -> None:
        seat = self._awaited_seat(sender)
        if seat is None or not isinstance(message, self._expected | Decline):
            return
        del self._awaited[seat]
        match message:
            case Decline():
                self._ending.declined[sender] = message.reason
            case Offer() if len(message.key) == KEY_BYTES:
                if len(message.boxes) == BOX_BYTES * len(self.task.seats):
                    self._keys[seat], self._got[seat] = message.key, message.boxes
            case Answer():
                self._take_answer(seat, message, now)
            case Reveal():
                size = shamir.SECRET_BYTES * len(self._keys)
                if shares := self._unseal(seat, message.sealed, b"reveal", size):
                    self._got[seat] = shares
        if seat not in self._got and sender not in self._ending.declined:
            self._ending.lost.append(sender)
        self._advance(now)

    def lose(self, device: str, now: float) -> None:
        """The device has gone or restarted: wait for it no longer."""
        if (seat := self._awaited_seat(device)) is not None:
            del self._awaited[seat]
            self._ending.lost.append(device)
            self._advance(now)

    def remind(self, device: str) -> None:
        """The device may have missed this step's message, or its reply was lost."""
        if (seat := self._awaited_seat(device)) is not None:
            self.outbox.append(([device], self._awaited[seat]))

    def tick(self, now: float) -> None:
        if self.outcome or now < self.wake_at:
            return
        if self._sends < SENDS_PER_STEP:
            self._send()
        else:
            self._ending.silent += [self.task.ids[seat] for seat in self._awaited]
            self._awaited.clear()
            self._advance(now)

    def _awaited_seat(self, device: str) -> int | None:
        seat = self.task.ids.index(device) if device in self.task.ids else None
        return seat if seat in self._awaited and not self.outcome else None

    def _begin(
        self, expected: type[Offer | Answer | Reveal], messages: dict[int, bytes], now: float
    ) -> None:
        self._expected, self._awaited = expected, messages
        self._got: dict[int, bytes] = {}
        self._began, self._sends = now, 0
        self._send()

    def _send(self) -> None:
        receivers: dict[int, tuple[list[str], bytes]] = {}
        for seat, data in self._awaited.items():
            receivers.setdefault(id(data), ([], data))[0].append(self.task.ids[seat])
        self.outbox += receivers.values()
        self._sends += 1

    def _take_answer(self, seat: int, answer: Answer, now: float) -> None:
        size = masks.size_of(self.task.question.layout)
        if encoded := self._unseal(seat, answer.sealed, b"answer", size):
            device = self.task.ids[seat]
            self._ending.bytes_per_second[device] = size / max(now - self._began, 1e-3)
            self._got[seat] = b""
            if self.task.threshold == 1:
                self._ending.totals.append(([device], encoded))
            else:
                self._total.add(encoded)

    def _unseal(self, seat: int, sealed: bytes, purpose: bytes, size: int) -> bytes | None:
        content = self._identity.unseal(
            self.task.seats[seat].public, sealed, purpose + self.task.id
        )
        return content if content and len(content) == size else None

    def _advance(self, now: float) -> None:
        threshold = self.task.threshold
        if self._expected is Reveal and len(self._got) >= threshold:
            self._unmask()
            self.outcome = self._ending
        elif len(self._got) + len(self._awaited) < threshold:
            self.outcome = self._ending
        elif self._awaited:
            return
        elif threshold == 1:
            self.outcome = self._ending
        elif self._expected is Offer:
            self._send_rosters(now)
        else:
            roster, keys = bytes(self._keys), b"".join(self._keys.values())
            finishers, total = bytes(sorted(self._got)), bytes(self._total)
            self.closing = Closing(self._signed_task, roster, keys, finishers, total)
            self._ask_for_shares(self.closing, now)

    def _send_rosters(self, now: float) -> None:
        self._total = masks.Words(self.task.question.layout)
        seats, keys = bytes(self._keys), b"".join(self._keys.values())
        rosters = {}
        for seat in seats:
            span = slice(seat * BOX_BYTES, (seat + 1) * BOX_BYTES)
            boxes = b"".join(self._got[sender][span] for sender in seats)
            rosters[seat] = encode(Roster(self.task.id, seats, keys, boxes), self._identity)
        self._begin(Answer, rosters, now)

    def _ask_for_shares(self, closing: Closing, now: float) -> None:
        self._finishers = closing.finishers
        self._total = masks.Words(self.task.question.layout, closing.masked_total)
        unmask = encode(Unmask(self.task.id, closing.finishers), self._identity)
        self._begin(Reveal, dict.fromkeys(closing.finishers, unmask), now)

    def _unmask(self) -> None:
        """Take off the finishers' self masks, and their pair masks with those who dropped out."""
        digest = hashlib.sha256(self._signed_task).digest()
        shares = {holder: pieces(got, shamir.SECRET_BYTES) for holder, got in self._got.items()}
        for position, seat in enumerate(self._keys):
            secret = shamir.combine({holder: held[position] for holder, held in shares.items()})
            if seat in self._finishers:
                self._total.mask(secret, -1)
                continue
            key = X25519PrivateKey.from_private_bytes(secret)
            for finisher in self._finishers:
                try:
                    seed = masks.pair_seed(key, self._keys[finisher], digest)
                except ValueError:
                    continue  # an unusable key: the closing zeros will show it
                self._total.mask(seed, masks.pair_sign(seat, finisher))
        members = [self.task.ids[seat] for seat in self._finishers]
        self._ending.totals.append((members, bytes(self._total)))
