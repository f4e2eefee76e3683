"""All that a site learns of a survey: sums by place, and by place and access point.

The sums are integers and linear, so they add over devices, and a difference undoes scans exactly.
"""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from itertools import islice
from math import floor
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from flocate import wire
from flocate.scans.scan import STRONGEST_DBM, WEAKEST_DBM, Scan, band_of

LATTICE_METRES = 2.0
HELD_BACK_ONE_IN = 10
VISIT_SECONDS = 600  # without a `walk`, scans of a room this close in time are one visit
STRETCH_SQUARES = 16  # a walk is held back in stretches about this long
STEPS_PER_SQUARE = 8  # positions inside a square are summed to the nearest 25 cm

PLACE_COLUMNS = ("scans", "x_steps", "y_steps")
PAIR_COLUMNS = ("heard", "signal_dbm")

_BATCH_SCANS = 1000  # summed at a time, which bounds the memory

Integers = NDArray[np.int64]
Key = TypeVar("Key")


class Place(NamedTuple):
    """A lattice square, or a room surveyed without coordinates, under one kind of scan."""

    building: str | None
    floor: int | None
    column: int | None
    row: int | None
    room: str | None
    held_back: bool
    month: int | None  # 12 × year + month − 1
    device_type: str | None
    bands: int  # bit b is set if the radio listened on band b; 0 if that is not known


class AccessPoint(NamedTuple):
    name: str
    band: int  # 0 if not known


def place_of(scan: Scan, with_device_type: bool = False) -> Place:
    """Where a labelled scan counts."""
    column = row = month = None
    if scan.x is not None and scan.y is not None:
        column, row = floor(scan.x / LATTICE_METRES), floor(scan.y / LATTICE_METRES)
        unit: Any = (scan.building, scan.floor, column, row)
        if scan.walk is not None:  # the scans of the next few steps would give the answer away
            unit = (scan.floor, scan.walk, column // STRETCH_SQUARES, row // STRETCH_SQUARES)
    elif scan.walk is None and scan.time is None:
        unit = (scan.room, sorted((name, round(dbm)) for name, dbm in scan.rss.items()))
    else:
        unit = (scan.room, scan.walk or (scan.time or 0) // VISIT_SECONDS)
    if scan.time is not None:
        day = datetime.fromtimestamp(scan.time, timezone.utc)
        month = 12 * day.year + day.month - 1
    held_back = int.from_bytes(hashlib.sha256(repr(unit).encode()).digest()[:4], "little")
    return Place(
        scan.building,
        scan.floor,
        column,
        row,
        scan.room,
        held_back % HELD_BACK_ONE_IN == 0,
        month,
        scan.device_type if with_device_type else None,
        sum(1 << band for band in set(scan.bands or ())),
    )


@dataclass(frozen=True, eq=False)
class Statistics:
    """Built through `of`, `gather` or `total`, equal sums have equal fields: sorted, no zeros."""

    places: list[Place]
    aps: list[AccessPoint]
    place_sums: Integers  # (places, PLACE_COLUMNS)
    pairs: Integers  # (pairs, 2): a place's index and an access point's
    pair_sums: Integers  # (pairs, PAIR_COLUMNS)

    @staticmethod
    def of(scans: Iterable[Scan], with_device_type: bool = False) -> "Statistics":
        """Scans that have no label, or hear nothing, are left out."""
        useful = (scan for scan in scans if scan.labelled and scan.rss)
        batches = iter(lambda: list(islice(useful, _BATCH_SCANS)), [])
        return Statistics.total(Statistics._of(batch, with_device_type) for batch in batches)

    @staticmethod
    def _of(kept: list[Scan], with_device_type: bool) -> "Statistics":
        numbers: dict[tuple[str, int], int] = {}
        heard = [
            numbers.setdefault(
                (name, band_of(scan.freq[name]) if scan.freq and name in scan.freq else 0),
                len(numbers),
            )
            for scan in kept
            for name in scan.rss
        ]
        signal_dbm = np.rint([value for scan in kept for value in scan.rss.values()])
        owners = np.repeat(np.arange(len(kept)), [len(scan.rss) for scan in kept])
        squares = np.array([(scan.x or 0, scan.y or 0) for scan in kept]).reshape(-1, 2)
        steps = np.rint(squares / LATTICE_METRES % 1 * STEPS_PER_SQUARE)
        return Statistics.gather(
            [place_of(scan, with_device_type) for scan in kept],
            [AccessPoint(*key) for key in numbers],
            np.column_stack([np.ones(len(kept)), steps]).astype(np.int64),
            np.column_stack([owners, heard]).astype(np.int64),
            np.column_stack([np.ones(len(heard)), signal_dbm]).astype(np.int64),
        )

    @staticmethod
    def gather(
        places: Sequence[Place],
        aps: Sequence[AccessPoint],
        place_sums: Integers,
        pairs: Integers,
        pair_sums: Integers,
    ) -> "Statistics":
        """Add up rows whose keys may repeat, and come in any order."""
        places, place_index = _distinct(places)
        aps, ap_index = _distinct(aps)
        width = max(len(aps), 1)
        codes = place_index[pairs[:, 0]] * width + ap_index[pairs[:, 1]]
        codes, pair_index = np.unique(codes, return_inverse=True)
        place_sums = _add_rows(place_sums, place_index, len(places))
        pair_sums = _add_rows(pair_sums, pair_index, len(codes))

        live = pair_sums.any(axis=1)
        at, ap = np.divmod(codes[live], width)
        used = place_sums.any(axis=1) | (np.bincount(at, minlength=len(places)) > 0)
        live_places = np.flatnonzero(used)
        live_aps = np.flatnonzero(np.bincount(ap))
        return Statistics(
            [places[i] for i in live_places],
            [aps[i] for i in live_aps],
            place_sums[live_places],
            np.column_stack([np.searchsorted(live_places, at), np.searchsorted(live_aps, ap)]),
            pair_sums[live],
        )

    @staticmethod
    def total(parts: Iterable["Statistics"]) -> "Statistics":
        places: list[Place] = []
        aps: list[AccessPoint] = []
        place_sums = [np.zeros((0, len(PLACE_COLUMNS)), np.int64)]
        pairs = [np.zeros((0, 2), np.int64)]
        pair_sums = [np.zeros((0, len(PAIR_COLUMNS)), np.int64)]
        for part in parts:
            place_sums.append(part.place_sums)
            pairs.append(part.pairs + np.array([len(places), len(aps)]))
            pair_sums.append(part.pair_sums)
            places += part.places
            aps += part.aps
        return Statistics.gather(
            places, aps, np.vstack(place_sums), np.vstack(pairs), np.vstack(pair_sums)
        )

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics.total([self, other])

    def __sub__(self, other: "Statistics") -> "Statistics":
        negated = Statistics(
            other.places, other.aps, -other.place_sums, other.pairs, -other.pair_sums
        )
        return self + negated

    def __bool__(self) -> bool:
        return bool(self.places)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Statistics) and self.to_bytes() == other.to_bytes()

    @property
    def scans(self) -> int:
        return int(self.place_sums[:, 0].sum())

    def where(self, keep: NDArray[np.bool_]) -> "Statistics":
        """The sums of the places marked in `keep`."""
        return Statistics.gather(
            self.places,
            self.aps,
            self.place_sums * keep[:, None],
            self.pairs,
            self.pair_sums * keep[self.pairs[:, 0], None],
        )

    def possible(self) -> bool:
        """Whether real scans could give these sums."""
        scans, steps = self.place_sums[:, 0], self.place_sums[:, 1:]
        heard, signal_dbm = self.pair_sums[:, 0], self.pair_sums[:, 1]
        return bool(
            (scans > 0).all()
            and ((steps >= 0) & (steps <= STEPS_PER_SQUARE * scans[:, None])).all()
            and ((heard > 0) & (heard <= scans[self.pairs[:, 0]])).all()
            and ((signal_dbm >= WEAKEST_DBM * heard) & (signal_dbm <= STRONGEST_DBM * heard)).all()
        )

    def to_bytes(self) -> bytes:
        return wire.pack([self.places, self.aps, self.place_sums, self.pairs, self.pair_sums])

    @staticmethod
    def from_bytes(packed: bytes) -> "Statistics":
        places, aps, *sums = wire.unpack(packed)
        return Statistics([Place(*p) for p in places], [AccessPoint(*a) for a in aps], *sums)


def _distinct(keys: Sequence[Key]) -> tuple[list[Key], Integers]:
    ordered = sorted(set(keys), key=repr)
    index = {key: i for i, key in enumerate(ordered)}
    return ordered, np.array([index[key] for key in keys], np.int64)


def _add_rows(rows: Integers, index: NDArray[np.intp], size: int) -> Integers:
    sums = np.zeros((size, rows.shape[1]), np.int64)
    for column in range(rows.shape[1]):
        np.add.at(sums[:, column], index, rows[:, column])
    return sums
