"""The coordinator's side of a Test: a twin's score, calibration, and standing against rivals."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from flocate.learning import marking
from flocate.learning.questions import (
    AREA_METRES,
    EVERY_SCAN,
    Area,
    Selection,
    Terms,
    Test,
    area_of,
    question,
)
from flocate.model.calibration import Calibration, Score
from flocate.model.statistics import Place, Statistics
from flocate.protocol.fleet import Fleet, Vector

# A difference is clear if it is beyond chance and matters. Fewer places cannot show one.
FEWEST_PLACES = 5
STANDARD_ERRORS = 2.0
TOLERANCE = 0.02  # of the rival's loss
# Where APs have changed, old scans favour old models. So only the latest months are compared on.
RECENT_PLACES = 30


@dataclass(frozen=True)
class AreaError:
    """How the twin did in one square of a level, or in one room without coordinates."""

    building: str | None
    floor: int | None
    room: str | None
    x: float | None  # the square's centre
    y: float | None
    side: float | None  # metres
    scans: int
    mean_error: float | None
    hit_rate: float  # the level was right; for a room, the room


@dataclass(frozen=True)
class Comparison:
    """Sums over held-back places, in centimetres of loss. `excess` is ours less the rival's."""

    places: int
    rival_loss: int
    excess: int
    excess_squared: int

    @property
    def worse(self) -> bool:
        return self.excess > self._margin

    @property
    def better(self) -> bool:
        return -self.excess > self._margin

    @property
    def _margin(self) -> float:
        if self.places < FEWEST_PLACES:
            return math.inf
        variance = (self.excess_squared - self.excess**2 / self.places) / (self.places - 1)
        chance = STANDARD_ERRORS * math.sqrt(max(variance, 0) * self.places)
        return max(chance, TOLERANCE * self.rival_loss)


@dataclass(frozen=True)
class Verdict:
    """Empty if there was nothing to score on, or nobody to do it."""

    score: Score | None = None
    calibration: Calibration | None = None
    errors: list[AreaError] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)


class Examiner:
    def __init__(self, fleet: Fleet, terms: Terms, statistics: Statistics) -> None:
        self._fleet, self._terms = fleet, terms
        # A twin cannot be blamed for a level or a room that was held back whole.
        taught = {_subject(place) for place in statistics.places if not place.held_back}
        fair = [p for p in statistics.places if p.held_back and _subject(p) in taught]
        self.areas: list[Area] = list(dict.fromkeys(map(area_of, fair)))
        self._since, count = None, 0
        for month, places in sorted(Counter(p.month or 0 for p in fair).items(), reverse=True):
            if (count := count + places) >= RECENT_PLACES:
                self._since = month
                break

    def examine(
        self, twin: bytes, rivals: Sequence[bytes] = (), selection: Selection = EVERY_SCAN
    ) -> Verdict:
        if not self.areas:
            return Verdict()
        since = self._since if selection == EVERY_SCAN else None
        test = Test(self._terms, selection, twin, list(rivals), self.areas, since)
        vectors = []
        for total in self._fleet.ask(question(test, test.layout)):
            if _possible(total.vector):
                vectors.append(total.vector)
            else:
                self._fleet.reject(total, "no held-back scans could give this score")
        if not vectors:
            return Verdict()
        tally, by_area, by_rival = (
            np.array(each, np.int64).sum(axis=0) for each in zip(*vectors, strict=True)
        )
        if not by_area.any():
            return Verdict()
        rows = zip(self.areas, by_area.reshape(-1, 3).tolist(), strict=True)
        return Verdict(
            Score.from_tally(tally),
            Calibration.from_tally(tally),
            [_area_error(area, *sums) for area, sums in rows if sums[0]],
            [Comparison(*sums) for sums in by_rival.reshape(-1, 4).tolist()],
        )


def _subject(place: Place) -> tuple[str | None, int | None, str | None]:
    return place.building, place.floor, place.room if place.column is None else None


def _possible(vector: Vector) -> bool:
    tally, worst = vector[0], 100 * marking.WORST_LOSS
    scans, centimetres, hits = vector[1].reshape(-1, 3).T.astype(float)
    places, rival_loss, excess, squared = vector[2].reshape(-1, 4).T.astype(float)
    bounded = [
        (tally, 2**48),
        (centimetres, worst * scans),
        (hits, scans),
        (places, scans.sum()),
        (rival_loss, worst * places),
        (np.abs(excess), worst * places),
        (squared, worst**2 * places),
    ]
    return all(((value >= 0) & (value <= most)).all() for value, most in bounded)


def _area_error(area: Area, scans: int, centimetres: int, hits: int) -> AreaError:
    building, floor, column, row, room = area
    if column is None or row is None:
        return AreaError(building, floor, room, None, None, None, scans, None, hits / scans)
    x, y = AREA_METRES * (column + 0.5), AREA_METRES * (row + 0.5)
    error = centimetres / scans / 100
    return AreaError(building, floor, None, x, y, AREA_METRES, scans, error, hits / scans)
