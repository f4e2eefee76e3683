"""The sum of a group's statistics, whose very keys are private, as four plain sums.

1. sizes:  how many keys have changed, and how large the values are. All zeros means no news.
2. keys:   the union of the places and access points, from Bloom lookup tables.
3. pairs:  which access points occur in which tile of places.
4. values: for each place, its own sums and those of every access point in its tile.

The coordinator asks with the functions here, and a device answers with its `Difference`.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from flocate.errors import FlocateError
from flocate.model.statistics import (
    LATTICE_METRES,
    PAIR_COLUMNS,
    PLACE_COLUMNS,
    AccessPoint,
    Integers,
    Place,
    Statistics,
)
from flocate.protocol import iblt, masks
from flocate.protocol.fleet import Fleet, Question, RefusalError, Total, Vector, zeros
from flocate.records import from_plain

SIZES, KEYS, PAIRS, VALUES = KINDS = ("sizes", "keys", "pairs", "values")

TILE_METRES = 16
# A larger difference goes over several passes, which bounds every message.
MAX_PAIRS_PER_PASS = 100_000

# Keys are sorted by length into tables of these widths, so one long name does not widen them all.
_KEY_BYTES = [4 * iblt.LIMB_BYTES << step for step in range(10)]
_COLUMNS = len(PLACE_COLUMNS) + len(PAIR_COLUMNS)
_FARTHEST = 2**31  # lattice squares from the origin


@dataclass(frozen=True)
class Change:
    statistics: Statistics
    removals: bool  # some scans were taken back
    withdrawal: bool  # some device took back its whole survey


def sizes_question(pass_id: bytes, terms: Any) -> Question:
    """`terms` are the recipe's: they say which statistics are wanted."""
    layout = ((len(_KEY_BYTES), 4), (1, 4), (_COLUMNS, 8))
    return Question(SIZES, layout, {"pass": pass_id, "terms": terms})


def has_news(sizes: Total) -> bool:
    return any(segment.any() for segment in sizes.vector)


def values_question(fleet: Fleet, pass_id: bytes, sizes: Total) -> Question | None:
    """Find a group's keys, and ask for their values. None if the group failed, or was rejected."""
    key_counts, (pair_count,), peaks = (segment.tolist() for segment in sizes.vector)
    params: dict[str, Any] = {"pass": pass_id}
    total = sizes

    def ask(question: Question) -> Total | None:
        _expect(masks.usable(question.layout), "its sizes are impossible")
        return next(iter(fleet.ask(question, sizes.members)), None)

    try:
        counts = [*key_counts, pair_count]
        most = 2 * MAX_PAIRS_PER_PASS * len(sizes.members)
        _expect(min(counts + peaks) >= 0 and max(counts) <= most, "its sizes are impossible")
        shapes = [iblt.shape(*size) for size in zip(key_counts, _KEY_BYTES, strict=True)]
        if not (keys := ask(Question(KEYS, tuple((b * w, 8) for b, w in shapes), params))):
            return None
        total = keys
        params = params | _read_keys(keys.vector, shapes, pass_id)

        # Where most pairs occur, a byte for each is smaller than a table.
        every_pair = _Keys(params).pair_count
        buckets, words = iblt.shape(pair_count, iblt.LIMB_BYTES)
        layout = (every_pair, 1) if every_pair <= 8 * buckets * words else (buckets * words, 8)
        if not (pairs := ask(Question(PAIRS, (layout,), params))):
            return None
        total = pairs
        params = params | {"pairs": _read_pairs(pairs.vector, every_pair, pass_id)}

        lengths = [len(params["places"])] * len(PLACE_COLUMNS)
        lengths += [_Keys(params).entries] * len(PAIR_COLUMNS)
        widths = [next(w for w in (1, 2, 4, 8) if peak < 2 ** (8 * w - 1)) for peak in peaks]
        question = Question(VALUES, (*zip(lengths, widths, strict=True), (2, 1)), params)
        _expect(masks.usable(question.layout), "its sizes are impossible")
        return question
    except FlocateError as error:
        fleet.reject(total, str(error))
        return None


def read_change(question: Question, total: Total) -> Change:
    keys = _Keys(question.params)
    *columns, (removals, withdrawals) = (segment.astype(np.int64) for segment in total.vector)
    place_sums = np.column_stack(columns[: len(PLACE_COLUMNS)])
    pair_sums = np.column_stack(columns[len(PLACE_COLUMNS) :])
    used = np.flatnonzero(pair_sums.any(axis=1))
    statistics = Statistics.gather(
        keys.places, keys.aps, place_sums, keys.pairs_at(used), pair_sums[used]
    )
    return Change(statistics, bool(removals), bool(withdrawals))


class Difference:
    """What one device has to send in a pass: its statistics now, minus those committed."""

    def __init__(self, now: Statistics, committed: Statistics) -> None:
        whole = now - committed
        pairs_so_far = np.bincount(whole.pairs[:, 0], minlength=len(whole.places)).cumsum()
        self.statistics = whole.where(pairs_so_far <= MAX_PAIRS_PER_PASS)
        self._withdrawal = bool(committed) and not now

    def answer(self, question: Question) -> tuple[Vector, bool]:
        """The answer, and whether it holds the values of this difference.

        A device that missed a step may not find its keys in the next; it then sends zeros.
        """
        own, layout, salt = self.statistics, question.layout, question.params["pass"]
        if question.kind == SIZES:
            return self._sizes, False
        if question.kind == KEYS:
            tables = zip(self._keys, _KEY_BYTES, layout, strict=True)
            return [_insert(keys, size, words, salt) for keys, size, (words, _) in tables], False
        keys = _Keys(question.params)
        vector = zeros(layout)
        if not own or not (found := keys.find(own)):
            return vector, False
        places, codes = found
        if question.kind == PAIRS and layout[0][1] == 1:
            vector[0][codes] = 1
        elif question.kind == PAIRS:
            names = [code.to_bytes(iblt.LIMB_BYTES, "little") for code in set(codes.tolist())]
            vector[0] = _insert(names, iblt.LIMB_BYTES, layout[0][0], salt)
        elif np.isin(codes, keys.pairs).all():
            entries = keys.entries_of(places[own.pairs[:, 0]], codes)
            targets = [places] * len(PLACE_COLUMNS) + [entries] * len(PAIR_COLUMNS)
            for segment, target, column in zip(vector, targets, self._columns, strict=False):
                segment[target] = column
            removals = (own.place_sums[:, 0] < 0).any() or (own.pair_sums[:, 0] < 0).any()
            vector[-1][:] = removals, self._withdrawal
            return vector, True
        return vector, False

    @property
    def _columns(self) -> list[Integers]:
        return [*self.statistics.place_sums.T, *self.statistics.pair_sums.T]

    @cached_property
    def _keys(self) -> list[list[bytes]]:
        tables: list[list[bytes]] = [[] for _ in _KEY_BYTES]
        for key in (*self.statistics.places, *self.statistics.aps):
            text = json.dumps(key, separators=(",", ":")).encode()
            if len(text) > _KEY_BYTES[-1]:
                raise RefusalError("a name in its survey is too long; rename it")
            tables[next(i for i, size in enumerate(_KEY_BYTES) if len(text) <= size)].append(text)
        return tables

    @cached_property
    def _sizes(self) -> Vector:
        own = self.statistics
        codes = _tiles(own.places)[own.pairs[:, 0]] * len(own.aps) + own.pairs[:, 1]
        pairs = set(codes.tolist())
        peaks = [np.abs(column).max(initial=0) for column in self._columns]
        return [
            np.array([len(keys) for keys in self._keys]),
            np.array([len(pairs)]),
            np.array(peaks),
        ]


class _Keys:
    """A group's keys, and where each value lies. A pair's code is tile × len(aps) + ap."""

    def __init__(self, params: dict[str, Any]) -> None:
        self.places = [Place(*fields) for fields in params["places"]]
        self.aps = [AccessPoint(*fields) for fields in params["aps"]]
        self.pairs: Integers = params.get("pairs", np.zeros(0, np.int64))  # codes, sorted
        self._tile = _tiles(self.places)
        self.pair_count = int(self._tile.max(initial=-1) + 1) * len(self.aps)
        self._first_pair = np.searchsorted(self.pairs, self._tile * len(self.aps))
        lengths = np.searchsorted(self.pairs, (self._tile + 1) * len(self.aps)) - self._first_pair
        self._first_entry = lengths.cumsum() - lengths
        self.entries = int(lengths.sum())

    def find(self, own: Statistics) -> tuple[Integers, Integers] | None:
        """The number of each of its places and the code of each of its pairs, if all are here."""
        numbers = {key: i for keys in (self.places, self.aps) for i, key in enumerate(keys)}
        if not all(key in numbers for key in (*own.places, *own.aps)):
            return None
        places = np.array([numbers[place] for place in own.places], np.int64)
        aps = np.array([numbers[ap] for ap in own.aps], np.int64)
        return places, self._tile[places[own.pairs[:, 0]]] * len(self.aps) + aps[own.pairs[:, 1]]

    def entries_of(self, places: Integers, codes: Integers) -> Integers:
        ranks = np.searchsorted(self.pairs, codes) - self._first_pair[places]
        return np.asarray(self._first_entry[places] + ranks)

    def pairs_at(self, entries: Integers) -> Integers:
        places = np.searchsorted(self._first_entry, entries, side="right") - 1
        codes = self.pairs[self._first_pair[places] + entries - self._first_entry[places]]
        return np.column_stack([places, codes % max(len(self.aps), 1)])


def _tiles(places: list[Place]) -> Integers:
    side = round(TILE_METRES / LATTICE_METRES)
    numbers: dict[tuple[Any, ...], int] = {}
    tiles = [
        (p.building, p.floor, p.room)
        if p.column is None or p.row is None
        else (p.building, p.floor, p.column // side, p.row // side)
        for p in places
    ]
    return np.array([numbers.setdefault(tile, len(numbers)) for tile in tiles], np.int64)


def _insert(keys: list[bytes], key_bytes: int, words: int, salt: bytes) -> Integers:
    width = iblt.shape(0, key_bytes)[1]
    return iblt.insert(keys, (words // width, width), salt).ravel()


def _peel(segment: Any, width: int, salt: bytes) -> list[bytes]:
    keys = iblt.peel(segment.reshape(-1, width), salt)
    _expect(keys is not None, "its keys do not come apart")
    return keys or []


def _read_keys(vector: Vector, shapes: list[tuple[int, int]], salt: bytes) -> dict[str, Any]:
    places, aps = [], []
    for segment, (_, width) in zip(vector, shapes, strict=True):
        for key in _peel(segment, width, salt):
            try:
                fields = list(json.loads(key.rstrip(b"\0")))
            except (ValueError, TypeError, RecursionError):
                raise FlocateError("one of its keys is malformed") from None
            if len(fields) == len(AccessPoint._fields):
                aps.append(from_plain(fields, AccessPoint, "a key"))
            else:
                places.append(from_plain(fields, Place, "a key"))
    _expect(
        all(map(_sound, places)) and all(0 <= ap.band <= 6 for ap in aps), "a key is impossible"
    )
    return {"places": list(dict.fromkeys(places)), "aps": list(dict.fromkeys(aps))}


def _sound(place: Place) -> bool:
    in_range = all(abs(field) < _FARTHEST for field in place if isinstance(field, int))
    if place.column is None:
        return in_range and place.row is None and place.room is not None
    return in_range and place.row is not None


def _read_pairs(vector: Vector, every_pair: int, salt: bytes) -> Integers:
    if vector[0].itemsize == 1:
        return np.flatnonzero(vector[0]).astype(np.int64)
    codes = sorted(int.from_bytes(key, "little") for key in _peel(vector[0], 2, salt))
    _expect(all(code < every_pair for code in codes), "it names pairs that do not exist")
    return np.array(codes, np.int64)


def _expect(condition: bool, otherwise: str) -> None:
    if not condition:
        raise FlocateError(otherwise)
