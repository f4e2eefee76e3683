"""flocate's variant of FedTune: go straight to the best effort under a model of the rounds needed.

FedTune moves one step for each gain in accuracy, so training is over before it arrives. Here the
rounds are taken to grow as (1 + M₀/M)(1 + E₀/E), the form of McCandlish et al., An Empirical Model
of Large-Batch Training, 2018. A further factor allows for few devices drifting far on their own
scans. A plateau means that rounds are too noisy, and so raises M₀.
"""

from dataclasses import dataclass

import numpy as np

from flocate.learning.costs import Costs
from flocate.learning.parts import check
from flocate.learning.tuners import Effort
from flocate.learning.tuners.preferences import Preferences


@dataclass
class Frugal(Preferences):
    critical_participants: float = 2.0  # M₀ at the start: with this many, the rounds double
    critical_passes: float = 2.0  # E₀
    drift: float = 0.2  # how fast the rounds grow when few devices make many passes
    fewest: int = 5  # participants; with fewer, rounds are often too noisy ever to settle
    patience: int = 10  # rounds without a better accuracy that make a plateau

    def __post_init__(self) -> None:
        positive = min(self.critical_participants, self.critical_passes, self.patience) > 0
        check(positive, "the critical values and patience must be above 0")
        check(self.drift >= 0 < self.fewest, "drift must be 0 or more, and fewest 1 or more")
        self._shares = self.shares()
        self._start: Effort | None = None
        self._best, self._waited, self._critical = 0.0, 0, self.critical_participants

    def adjust(self, effort: Effort, costs: Costs, accuracy: float) -> Effort:
        start = self._start = self._start or effort
        self._waited = 0 if accuracy > self._best else self._waited + 1
        self._best = max(self._best, accuracy)
        if self._waited >= self.patience:
            self._waited, self._critical = 0, min(2 * self._critical, start.participants)

        # Each choice's four costs, as a share of what the starting effort would cost.
        fewest = min(self.fewest, start.participants)
        m = np.arange(fewest, start.participants + 1)[:, None]  # more only adds slower devices
        e = np.arange(1, max(start.passes, 1) + 0.5)
        rounds = (1 + self._critical / m) * (1 + self.critical_passes / e)
        rounds *= 1 + self.drift * (e / m) ** 2
        devices, passes = m / start.participants, e / start.passes
        time, trip, load, traffic = self._shares
        overhead = rounds * (time * passes + trip + load * devices * passes + traffic * devices)
        row, column = np.unravel_index(overhead.argmin(), overhead.shape)
        return Effort(int(m[row, 0]), float(e[column]))
