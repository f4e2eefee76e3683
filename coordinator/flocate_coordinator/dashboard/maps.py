"""Coverage and held-back error by level. The statistics are read once for each change of them."""

import threading
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any

from flocate.model.statistics import LATTICE_METRES
from flocate_coordinator import status
from flocate_coordinator.state import SiteState

LevelKey = tuple[str | None, int | None]
Square = tuple[float, float]  # its centre


@dataclass
class _Surveyed:
    """Scans on one level."""

    squares: Counter[Square] = field(default_factory=Counter)
    rooms: Counter[str] = field(default_factory=Counter)  # surveyed without coordinates


class Maps:
    def __init__(self, state: SiteState) -> None:
        self._state = state
        self._lock = threading.Lock()
        self._revision: int | None = None
        self._levels: dict[LevelKey, _Surveyed] = {}

    def levels(self) -> list[dict[str, Any]]:
        return [
            {"building": key[0], "floor": key[1], "scans": one.squares.total() + one.rooms.total()}
            for key, one in self._surveyed().items()
        ]

    def level(self, key: LevelKey) -> dict[str, Any]:
        surveyed = self._surveyed().get(key, _Surveyed())
        errors = status.held_back_errors(self._state)
        here = [area for area in errors if (area["building"], area["floor"]) == key]
        hits = {area["room"]: area["hit_rate"] for area in here}
        return {
            "pitch": LATTICE_METRES,
            "squares": [(*square, scans) for square, scans in surveyed.squares.items()],
            "areas": [area for area in here if area["mean_error"] is not None],
            "rooms": [
                {"name": name, "scans": scans, "hit_rate": hits.get(name)}
                for name, scans in sorted(surveyed.rooms.items())
            ],
        }

    def _surveyed(self) -> dict[LevelKey, _Surveyed]:
        with self._lock:
            revision = self._state.committed().revision
            if revision != self._revision:
                self._levels, self._revision = _by_level(self._state), revision
            return self._levels


def _by_level(state: SiteState) -> dict[LevelKey, _Surveyed]:
    levels: dict[LevelKey, _Surveyed] = defaultdict(_Surveyed)
    for (building, floor, column, row, room), scans in status.coverage(state).items():
        if column is None:
            levels[building, floor].rooms[room] += scans
        else:
            centre = (column + 0.5) * LATTICE_METRES, (row + 0.5) * LATTICE_METRES
            levels[building, floor].squares[centre] += scans
    return levels
