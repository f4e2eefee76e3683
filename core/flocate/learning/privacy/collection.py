"""The coordinator's side of a private recipe: statistics and a score, from noisy sums alone.

Only the squares and access points whose votes clear a threshold go any further, so a release does
not show that some one scan's place or access point exists.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from flocate.learning.arrays import Array
from flocate.learning.privacy import accountant, keys
from flocate.learning.privacy import questions as q
from flocate.learning.questions import TRAINING_SHARE, Terms, question
from flocate.learning.scoring import Verdict
from flocate.model import calibration
from flocate.model.calibration import Calibration, Score
from flocate.model.geometry import distances
from flocate.model.statistics import Statistics
from flocate.protocol.fleet import Fleet
from flocate.scans.scan import Scan

KEYS_SHARE = 0.25  # of the budget
# For each of a run's scores. Held-back scans are in nothing else, but their device is.
SCORE_SHARES = {"scan": 1 / 3, "device": 0.03}

CLEAR = 3.0  # deviations of noise, for a value to be believed
MOST_SCANS = 40  # that stand for one square
HEARING_DB = 10.0  # a mean this far above the floor is heard 63% of the time


@dataclass
class Collector:
    fleet: Fleet
    terms: Terms
    rounds: int

    def __post_init__(self) -> None:
        assert self.terms.privacy
        self._privacy = privacy = self.terms.privacy
        self._whole = privacy.allowance

    def statistics(self, known: Statistics) -> Statistics:
        """Of the scans that still have a budget. `known` holds keys alone."""
        squares, aps = self._popular(*keys.read(known))
        if not squares or not aps:
            return Statistics.total([])
        share = 1 - KEYS_SHARE - TRAINING_SHARE * bool(self.rounds)
        if self._privacy.per == "device":
            share -= 2 * SCORE_SHARES["device"]
        sums, deviation = self._ask(q.Sums(self.terms, self._whole * share, list(squares), aps))
        rows = sums.reshape(len(squares), -1)
        return Statistics.of(self._scans(squares, aps, rows / deviation))

    def examine(self, twin: bytes) -> Verdict:
        spend = self._whole * SCORE_SHARES[self._privacy.per]
        marks, deviation = self._ask(q.Marks(self.terms, spend, twin))
        tally = np.rint(marks * calibration.SCAN_NORM).astype(np.int64)
        if marks[0] < 10 * deviation:  # too few scans, or their budgets are spent
            return Verdict()
        # Noise alone must not give a room rate to a site that has no rooms.
        clear = Score.from_tally(tally * (marks > 5 * deviation))
        error = None if clear.mean_error is None else Score.from_tally(tally).mean_error
        return Verdict(replace(clear, mean_error=error), Calibration.from_tally(tally))

    def _ask(self, asked: q.Noisy) -> tuple[Array, float]:
        """The sum over all groups, and the deviation of its noise."""
        sums, variance = np.zeros(asked.words), 0.0
        for total in self.fleet.ask(question(asked, asked.layout)):
            noise = total.vector[1][0] / q.VARIANCE_UNITS
            if 1 <= noise <= len(total.members):
                sums, variance = sums + total.vector[0] / q.UNITS, variance + noise
            else:
                self.fleet.reject(total, "it does not hold the noise that it must")
        return sums, math.sqrt(max(variance, 1) / asked.spend)

    def _popular(
        self, squares: list[keys.Square], aps: list[str]
    ) -> tuple[dict[keys.Square, float], list[str]]:
        """The squares that pass, with about how many scans each has, and the access points."""
        votes, deviation = self._ask(q.Votes(self.terms, self._whole * KEYS_SHARE, squares, aps))
        delta, own = self._privacy.delta / 4, 1 if self._privacy.per == "scan" else q.MOST_KEYS
        for_squares = accountant.threshold(deviation, own, delta)
        for_aps = accountant.threshold(deviation, q.MOST_KEYS, delta)
        by_square = zip(squares, votes.tolist(), strict=False)
        by_ap = zip(aps, votes[len(squares) :], strict=True)
        return (
            {square: vote / q.SQUARE_LENGTH for square, vote in by_square if vote > for_squares},
            [name for name, vote in by_ap if vote > for_aps],
        )

    def _scans(self, squares: dict[keys.Square, float], aps: list[str], rows: Array) -> list[Scan]:
        """Made-up scans with the means of the real ones. `rows` are in deviations of noise."""
        side, scans = self._privacy.square, []
        weights = np.maximum(rows[:, :1], CLEAR)
        offsets = np.clip(rows[:, 1 : q.HEAD] / weights * q.WEIGHT / q.POSITION_WEIGHT, -0.45, 0.45)
        means = _believed(list(squares), rows[:, q.HEAD :]) / weights * q.WEIGHT
        chances = -np.expm1(-means / HEARING_DB)
        signal_dbm = np.minimum(q.FLOOR_DBM + means / np.maximum(chances, 1e-9), -1)
        for number, (square, votes) in enumerate(squares.items()):
            building, floor, column, row, room = square
            x = y = None
            if column is not None and row is not None:
                x, y = (2.0 * np.array([column, row]) + side * (offsets[number] + 0.5)).tolist()
            count = min(round(votes), MOST_SCANS) if rows[number, 0] > 0 else 0
            for copy in range(count):
                heard = np.flatnonzero(chances[number] > (copy + 0.5) / count)
                rss = {aps[ap]: float(signal_dbm[number, ap]) for ap in heard}
                scans.append(Scan(rss, building, floor, x, y, room))
        return scans


def _believed(squares: list[keys.Square], values: Array) -> Array:
    """Zero the values that stand out from the noise neither alone nor with their neighbours'."""
    believed = values > CLEAR + 0.7
    levels: dict[tuple[str | None, int | None], list[int]] = {}
    for number, square in enumerate(squares):
        if square[2] is not None:
            levels.setdefault(square[:2], []).append(number)
    for own in levels.values():
        xy = 2.0 * np.array([squares[number][2:4] for number in own], float)
        near = np.exp(-(np.minimum(distances(xy, xy) / 8, 10) ** 2) / 2)
        believed[own] |= near @ values[own] > CLEAR * np.linalg.norm(near, axis=1)[:, None]
    kept: Array = np.maximum(values, 0) * believed
    return kept
