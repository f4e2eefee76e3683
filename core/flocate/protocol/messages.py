"""Everything that devices, edges and the coordinator say to each other.

    1 byte: VERSION | wire.pack([type, fields]) | 64 bytes: the sender's signature of the rest

A message to a device names that device's `boot`, drawn at random when it starts, and a `turn` that
only rises. So nothing recorded can be played to it again, and neither side needs a clock.
"""

import hashlib
import struct
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, get_args

from flocate import wire
from flocate.errors import FlocateError
from flocate.protocol.fleet import Question
from flocate.protocol.identity import SIGNATURE_BYTES, Identity, id_of, signed_by
from flocate.records import from_plain, to_plain
from flocate.site import Site

VERSION = 1
ID_BYTES = 8  # of a task, and of a boot
NO_BASELINE = bytes(ID_BYTES)
MAX_TURN = 2**62
DOWNLOAD_ONLY = "download only"  # a lasting obstacle
SITE = "site"  # the coordinator, among the summers that a message can go to

# The broker sends these for a client that has vanished, so they are unsigned, and mere hints.
CALL = b"?"  # to a device: say hello
GONE = b"-"  # from a device; passed on to an edge with the device's id after it


class Seat(NamedTuple):
    """One device's place in a task."""

    public: bytes
    boot: bytes
    turn: int
    baseline: bytes  # the last task whose statistics were committed from this device

    def __bytes__(self) -> bytes:
        return _SEAT.pack(*self)


_SEAT = struct.Struct("<64s8sQ8s")


@dataclass(frozen=True)
class Task:
    id: bytes
    question: Question
    seating: bytes  # the seats, end to end; other messages name members by their number here
    threshold: int  # the fewest answers that may be summed; 1 means that each stands unmasked
    summer: bytes  # the public keys of the coordinator or edge that runs the group

    @cached_property
    def seats(self) -> list[Seat]:
        return [Seat(*fields) for fields in _SEAT.iter_unpack(self.seating)]

    @cached_property
    def ids(self) -> list[str]:
        return [id_of(seat.public) for seat in self.seats]


@dataclass(frozen=True)
class Offer:
    """A member's key for this task's masks, and for each seat a sealed share of its two secrets."""

    task: bytes
    key: bytes
    boxes: bytes


@dataclass(frozen=True)
class Roster:
    """Who made an offer, with their keys and the boxes that they sealed for the receiver."""

    task: bytes
    seats: bytes
    keys: bytes
    boxes: bytes


@dataclass(frozen=True)
class Answer:
    task: bytes
    sealed: bytes


@dataclass(frozen=True)
class Unmask:
    task: bytes
    finishers: bytes


@dataclass(frozen=True)
class Reveal:
    """For each seat in the roster: a share of its self mask if it finished, else of its key."""

    task: bytes
    sealed: bytes


@dataclass(frozen=True)
class Decline:
    task: bytes
    reason: str


@dataclass(frozen=True)
class Delegate:
    """The coordinator asks an edge to run a task."""

    task: bytes
    signed_task: bytes
    patience: float


@dataclass(frozen=True)
class Partial:
    """An edge passes up how its task ended."""

    task: bytes
    sealed: bytes


@dataclass(frozen=True)
class Hello:
    """What a device is and has. Nothing here depends on its survey."""

    boot: bytes
    turn: int  # the highest that it has seen
    software: str
    note: str | None = None  # the coordinator's last; None since connecting or being called
    min_group: int = 3
    device_type: str | None = None
    obstacle: str | None = None  # why it will not answer tasks now
    problem: str | None = None  # why it is not using the model last delivered
    suffix: str = ".npz"
    model: str | None = None  # digests of what it was last given
    site: str | None = None
    wanted_image: str | None = None


@dataclass(frozen=True)
class Delivery:
    """What a device's hello showed it to lack."""

    boot: bytes
    turn: int
    note: str  # what the site is waiting for, if anything
    model: bytes | None = None  # compressed with zlib
    site: Site | None = None
    image: bytes | None = None


@dataclass(frozen=True)
class Sighting:
    """A fix that its owner chose to publish, sealed for the coordinator."""

    boot: bytes
    number: int
    sealed: bytes


Step = Offer | Answer | Reveal | Decline  # what a member says during a task
Message = Task | Roster | Unmask | Step | Delegate | Partial | Hello | Delivery | Sighting
_TYPES = {kind.__name__: kind for kind in get_args(Message)}


class OtherVersionError(FlocateError):
    """The sender is genuine, and speaks another version of the protocol."""


def encode(message: Message, sender: Identity) -> bytes:
    body = bytes([VERSION]) + wire.pack([type(message).__name__, to_plain(message)])
    return body + sender.sign(body)


def decode(data: bytes, sender: bytes) -> Message:
    """Raises FlocateError unless this is a well-formed message, signed with the keys `sender`."""
    body = memoryview(data)[:-SIGNATURE_BYTES]
    if not body or not signed_by(sender, body, data[-SIGNATURE_BYTES:]):
        raise FlocateError("a message with a wrong signature was ignored")
    if body[0] != VERSION:
        raise OtherVersionError(
            f"the other side speaks protocol {body[0]} and this one {VERSION}. "
            "Upgrade the older flocate."
        )
    match wire.unpack(body[1:]):
        case [str(name), fields] if name in _TYPES:
            message: Message = from_plain(fields, _TYPES[name], f"a {name} message")
            return message
    raise FlocateError("a message of an unknown type was ignored")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def site_digest(site: Site) -> str:
    return digest(wire.pack(to_plain(site)))


def pieces(joined: bytes, size: int) -> list[bytes]:
    return [joined[start : start + size] for start in range(0, len(joined), size)]
