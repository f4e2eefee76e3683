"""A device's side of one task: Task -> Offer, Roster -> Answer, Unmask -> Reveal.

Whatever it is sent, and however often:
- it answers only in a group that meets its owner's minimum, under a threshold above half;
- it masks its answer once, against one roster of at least the threshold;
- it reveals once, for one list of at least the threshold, and one secret per device;
- a repeated message gets the same reply.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from flocate.protocol import masks, shamir
from flocate.protocol.fleet import RefusalError, Vector
from flocate.protocol.identity import SEAL_BYTES, Identity, raw
from flocate.protocol.messages import (
    Answer,
    Decline,
    Offer,
    Reveal,
    Roster,
    Step,
    Task,
    Unmask,
    pieces,
)

KEY_BYTES = 32
BOX_BYTES = 2 * shamir.SECRET_BYTES + SEAL_BYTES


class Member:
    """`reply` is what to send now. `answer` must have saved what it needs before it returns."""

    def __init__(
        self,
        identity: Identity,
        task: Task,
        signed_task: bytes,
        min_group: int,
        answer: Callable[[], Vector],
    ) -> None:
        self.task_id, self.summer = task.id, task.summer
        self._identity = identity
        self._seats, self._threshold = task.seats, task.threshold
        self._seat = task.ids.index(identity.id)
        self._layout = task.question.layout
        self.reply: Step
        try:
            self._check(task, min_group)
            encoded = masks.encode(answer(), self._layout)
        except RefusalError as refusal:
            self.reply = Decline(task.id, str(refusal))
            return
        if task.threshold == 1:
            self.reply = Answer(task.id, self._seal(encoded, b"answer"))
            return
        self._unmasked = encoded
        self._digest = hashlib.sha256(signed_task).digest()
        self.reply = self._offer()

    def receive(self, message: Roster | Unmask) -> Step:
        try:
            if isinstance(message, Roster) and isinstance(self.reply, Offer):
                self.reply = self._answer(message)
            elif isinstance(message, Unmask) and isinstance(self.reply, Answer):
                self.reply = self._reveal(message)
        except RefusalError as refusal:
            self.reply = Decline(self.task_id, str(refusal))
        return self.reply

    def _check(self, task: Task, min_group: int) -> None:
        if task.threshold < min_group:
            raise RefusalError(f"its owner asks for groups of at least {min_group}")
        size = len(task.seats)
        if len(set(task.ids)) < size or not (task.threshold == 1 or size < 2 * task.threshold):
            raise RefusalError("the group's threshold is unsafe")
        if task.threshold > size or not masks.usable(self._layout):
            raise RefusalError("the task is malformed or too large")

    def _offer(self) -> Offer:
        self._self_seed, key_secret = shamir.new_secret(), shamir.new_secret()
        self._key = X25519PrivateKey.from_private_bytes(key_secret)
        key = raw(self._key.public_key())
        shares = [
            shamir.split(secret, len(self._seats), self._threshold)
            for secret in (self._self_seed, key_secret)
        ]
        boxes = bytearray(BOX_BYTES * len(self._seats))
        for i, (seat, of_self, of_key) in enumerate(zip(self._seats, *shares, strict=True)):
            with suppress(ValueError):  # a device that enrolled an unusable key gets no share
                box = self._identity.seal(seat.public, of_self + of_key, self._digest + key)
                boxes[i * BOX_BYTES : (i + 1) * BOX_BYTES] = box
        return Offer(self.task_id, key, bytes(boxes))

    def _answer(self, roster: Roster) -> Answer:
        self._roster = roster.seats
        self._shares: dict[int, bytes] = {}
        words = masks.Words(self._layout, self._unmasked)
        words.mask(self._self_seed)
        keys, boxes = pieces(roster.keys, KEY_BYTES), pieces(roster.boxes, BOX_BYTES)
        for seat, key, box in zip(roster.seats, keys, boxes, strict=False):
            if seat >= len(self._seats) or seat in self._shares:
                raise RefusalError("the roster is malformed")
            # Opening the box also proves whose key this is. A spoiled one spoils the total, which
            # gets its sender found; declining instead would let it stop the group for free.
            shares = self._identity.unseal(self._seats[seat].public, box, self._digest + key)
            with suppress(ValueError):
                if shares and seat != self._seat:
                    seed = masks.pair_seed(self._key, key, self._digest)
                    words.mask(seed, masks.pair_sign(self._seat, seat))
                if shares:
                    self._shares[seat] = shares
        self._require_enough(roster.seats)
        self._unmasked = b""
        return Answer(self.task_id, self._seal(bytes(words), b"answer"))

    def _reveal(self, unmask: Unmask) -> Reveal:
        if self._threshold == 1:
            raise RefusalError("there are no masks to take off")
        self._require_enough(unmask.finishers)
        revealed = []
        for seat in self._roster:
            of_self, of_key = pieces(self._shares.get(seat, bytes(64)), shamir.SECRET_BYTES)
            revealed.append(of_self if seat in unmask.finishers else of_key)
        return Reveal(self.task_id, self._seal(b"".join(revealed), b"reveal"))

    def _require_enough(self, seats: bytes) -> None:
        present = self._shares.keys() & set(seats)
        if self._seat not in present or len(present) < self._threshold:
            raise RefusalError("too few devices are left to hide this one")

    def _seal(self, content: bytes, purpose: bytes) -> bytes:
        return self._identity.seal(self.summer, content, purpose + self.task_id)
