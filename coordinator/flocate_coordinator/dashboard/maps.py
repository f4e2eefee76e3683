"""Coverage and held-back error by level, worked out once for each change of the statistics."""

import threading
from collections import Counter, defaultdict
from typing import Any

from flocate.model.statistics import LATTICE_METRES
from flocate_coordinator import status
from flocate_coordinator.state import SiteState

LevelKey = tuple[str | None, int | None]


class Maps:
    def __init__(self, state: SiteState) -> None:
        self._state = state
        self._lock = threading.Lock()
        self._revision: int | None = None
        self._scans: Counter[LevelKey] = Counter()
        self._squares: dict[LevelKey, Counter[tuple[int, int]]] = {}
        self._rooms: dict[LevelKey, Counter[str]] = {}  # surveyed without coordinates

    def levels(self) -> list[dict[str, Any]]:
        self._catch_up()
        return [
            {"building": building, "floor": floor, "scans": scans}
            for (building, floor), scans in self._scans.items()
        ]

    def level(self, key: LevelKey) -> dict[str, Any]:
        """Squares are [x, y, value], by their centres."""
        self._catch_up()
        areas = [
            area
            for area in status.held_back_errors(self._state)
            if (area["building"], area["floor"]) == key and area["mean_error"] is not None
        ]
        squares = [
            ((column + 0.5) * LATTICE_METRES, (row + 0.5) * LATTICE_METRES, scans)
            for (column, row), scans in self._squares.get(key, Counter()).items()
        ]
        return {
            "rooms": sorted(self._rooms.get(key, Counter()).items()),
            "coverage": {"pitch": LATTICE_METRES, "squares": squares},
            "error": {
                "pitch": areas[0]["side"] if areas else LATTICE_METRES,
                "squares": [(area["x"], area["y"], area["mean_error"]) for area in areas],
            },
        }

    def _catch_up(self) -> None:
        with self._lock:
            revision = self._state.committed().revision
            if revision == self._revision:
                return
            totals: Counter[LevelKey] = Counter()
            squares: dict[LevelKey, Counter[tuple[int, int]]] = defaultdict(Counter)
            rooms: dict[LevelKey, Counter[str]] = defaultdict(Counter)
            for (building, floor, column, row, room), scans in status.coverage(self._state).items():
                totals[building, floor] += scans
                if column is None:
                    rooms[building, floor][room] += scans
                else:
                    squares[building, floor][column, row] += scans
            self._scans, self._squares, self._rooms = totals, squares, rooms
            self._revision = revision
