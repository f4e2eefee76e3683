"""What the survey covers, and where the next scans would help most."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, product

from flocate.site import MOST_ROOMS, Level, Room, Site
from flocate_agent.store import SQUARE_METRES, SurveyStore

ENOUGH_IN_A_ROOM = 20  # scans; fewer miss how the signals vary across it
REACH = 2  # squares; the model fills a hole that is no farther than this from a scan
WIDEST_HOLE = 8  # squares; with no room drawn around it, a wider one is probably a wall or a court
MAX_TRIED = 2000  # squares tried in one room, so that a hangar answers as quickly as an office

LevelKey = tuple[str | None, int | None]
Square = tuple[int, int]

_NEAR = sorted(product(range(-REACH, REACH + 1), repeat=2), key=lambda step: math.hypot(*step))


@dataclass(frozen=True)
class Suggestion:
    reason: str
    room: str | None = None
    x: float | None = None
    y: float | None = None


class Coverage:
    """The survey's scans, counted by level, room and square."""

    def __init__(self, store: SurveyStore, site: Site) -> None:
        self._site = site
        self.scans = 0
        self.rooms: Counter[str] = Counter()
        self.levels: Counter[LevelKey] = Counter()
        self.unaligned: Counter[LevelKey] = Counter()  # positions that are in another frame
        self._squares: dict[LevelKey, Counter[Square]] = defaultdict(Counter)
        self._bare_rooms: Counter[str] = Counter()  # surveyed without coordinates
        self._next: dict[LevelKey, Suggestion | None] = {}
        present = store.frame
        for frame, building, floor, room, across, up, scans in store.squares():
            self.scans += scans
            self.levels[building, floor] += scans
            if room is not None:
                self.rooms[room] += scans
            if frame is None:
                self._bare_rooms[room] += scans
            elif frame == present:
                self._squares[building, floor][across, up] += scans
            else:
                self.unaligned[building, floor] += scans

    def squares(self, level: LevelKey) -> list[tuple[float, float, int]]:
        """The centre of each surveyed square, and its scans."""
        counts = self._squares.get(level, Counter())
        return [(*_centre(square), scans) for square, scans in counts.items()]

    def advice(self) -> str | None:
        """What to do next, over the whole survey."""
        if not self.scans:
            return "Nothing is surveyed yet. Stand in a room and survey it."
        if self._bare_rooms:
            room, scans = min(self._bare_rooms.items(), key=lambda item: item[1])
            if len(self.rooms) == 1 and not self._squares:
                return f"Survey a second room, so that there is something to tell from {room}."
            if scans < ENOUGH_IN_A_ROOM:
                return f"Survey {room} again, from another corner: it has only {scans} scans."
        for key in sorted({*self._squares, *_keys(self._site)}, key=self.levels.__getitem__):
            if spot := self.next_on(key):
                level = self._site.level(*key).label
                return f"Survey at {spot.x:.1f},{spot.y:.1f} on {level}: {spot.reason}."
        return None

    def next_on(self, key: LevelKey) -> Suggestion | None:
        """A drawn room with no scans; else the middle of a hole; else the thinnest square."""
        if key not in self._next:
            self._next[key] = self._find_next(key)
        return self._next[key]

    def _find_next(self, key: LevelKey) -> Suggestion | None:
        level, surveyed = self._site.level(*key), self._squares.get(key, Counter())
        tried = [] if level.rooms else _between(surveyed)
        for room in reversed(level.rooms_by_size):
            inside = _inside(room)
            if inside and room.name not in self.rooms and not _entered(room, surveyed):
                return _suggest(level, inside[len(inside) // 2], f"{room.name} has no scans")
            tried += inside
        holes = [(a, b) for a, b in tried if all((a + i, b + j) not in surveyed for i, j in _NEAR)]
        if holes:
            return _suggest(level, _deepest(holes), "nothing is surveyed near there")
        if surveyed:
            square, scans = min(surveyed.items(), key=lambda item: item[1])
            if scans == 1:
                return _suggest(level, square, "there is only one scan there")
        return None


def _keys(site: Site) -> list[LevelKey]:
    return [(level.building, level.floor) for level in site.levels]


def _centre(square: Square) -> tuple[float, float]:
    return (square[0] + 0.5) * SQUARE_METRES, (square[1] + 0.5) * SQUARE_METRES


def _suggest(level: Level, square: Square, reason: str) -> Suggestion:
    x, y = _centre(square)
    return Suggestion(reason, level.room_at(x, y), x, y)


@lru_cache(maxsize=MOST_ROOMS)
def _inside(room: Room) -> list[Square]:
    left, bottom, right, top = (math.floor(edge / SQUARE_METRES) for edge in room.bounds)
    columns, rows = range(left, right + 1), range(bottom, top + 1)
    step = math.ceil(math.sqrt(len(columns) * len(rows) / MAX_TRIED))
    tried = product(columns[::step], rows[::step])
    return [square for square in tried if room.holds(*_centre(square))]


def _entered(room: Room, surveyed: Counter[Square]) -> bool:
    if any(square in surveyed for square in _inside(room)):
        return True
    return any(room.holds(*_centre(square)) for square in surveyed)  # it may lie between those


def _between(surveyed: Counter[Square]) -> list[Square]:
    """The squares halfway between two surveyed ones of a row or of a column."""
    holes = []
    for way in (1, -1):
        ordered = sorted(square[::way] for square in surveyed)
        for (line, start), (same, end) in pairwise(ordered):
            if line == same and 1 < end - start <= WIDEST_HOLE:
                middle = (start + end) // 2
                holes.append((line, middle) if way == 1 else (middle, line))
    return holes


def _deepest(holes: list[Square]) -> Square:
    """The hole with the most others around it."""
    known, around = set(holes), (-REACH, 0, REACH)
    return max(
        holes, key=lambda s: sum((s[0] + a, s[1] + b) in known for a in around for b in around)
    )
