"""FedTune as published: one step in participants and in passes, each time accuracy has gained.

Zhang et al., FedTune: Automatic Tuning of Federated Learning Hyper-Parameters from System
Perspective, 2022. Only its divisions by zero are mended.
"""

from dataclasses import astuple, dataclass

import numpy as np

from flocate.learning.arrays import Array
from flocate.learning.costs import Costs
from flocate.learning.parts import check
from flocate.learning.tuners import Effort
from flocate.learning.tuners.preferences import Preferences

# Whether each cost favours more (+1) or fewer (-1): a row for participants, and one for passes.
_FAVOURS = np.array([[1, 1, -1, -1], [-1, 1, -1, 1]])
_TINY, _HUGE = 1e-30, 1e30


@dataclass
class FedTune(Preferences):
    gain: float = 0.01  # of accuracy, to close a window
    penalty: float = 10.0

    def __post_init__(self) -> None:
        check(self.gain > 0 and self.penalty >= 1, "gain must be above 0, and penalty 1 or more")
        self._shares = self.shares()
        self._spent, self._accuracy = np.zeros(4), 0.0
        self._windows: list[Array] = []  # costs per unit of accuracy, the latest first
        self._slopes = np.ones((2, 4))  # η and ζ
        self._move = np.zeros((2, 1))

    def adjust(self, effort: Effort, costs: Costs, accuracy: float) -> Effort:
        self._spent += astuple(costs)
        if accuracy - self._accuracy <= self.gain:
            return effort
        window = np.maximum(self._spent / (accuracy - self._accuracy), _TINY)
        self._windows = [window, *self._windows[:2]]
        self._spent, self._accuracy = np.zeros(4), accuracy
        if len(self._windows) < 2:
            return effort

        now, last, *earlier = self._windows
        change = np.abs(now - last)
        if earlier:
            ratio = change / np.maximum(np.abs(last - earlier[0]), _TINY)
            self._slopes = np.where(_FAVOURS * self._move > 0, ratio, self._slopes)
        if self._shares @ ((now - last) / last) > 0:
            self._slopes[_FAVOURS * self._move < 0] *= self.penalty
        self._slopes = self._slopes.clip(_TINY, _HUGE)
        self._move = np.sign((_FAVOURS * self._slopes) @ (self._shares * change / now))[:, None]
        more_devices, more_passes = self._move.ravel().tolist()
        return Effort(
            max(effort.participants + int(more_devices), 1), max(effort.passes + more_passes, 1)
        )
