"""One run of a recipe: from a site's statistics to its candidates for release.

Each candidate has a twin that has never seen the held-back places. The twin is scored, and the
candidate takes over its score and calibration.
"""

from collections.abc import Iterator
from dataclasses import astuple, dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from flocate import wire
from flocate.errors import FlocateError
from flocate.learning import packing
from flocate.learning.arrays import Weights
from flocate.learning.costs import Costs
from flocate.learning.frame import Frame
from flocate.learning.loop import Training
from flocate.learning.networks import Network
from flocate.learning.questions import Selection, Terms
from flocate.learning.scoring import AreaError, Examiner, Verdict
from flocate.model import radiomap
from flocate.model.calibration import Calibration, Score
from flocate.model.package import Model
from flocate.model.statistics import Statistics
from flocate.protocol.fleet import Fleet
from flocate.site import Site

if TYPE_CHECKING:
    from flocate.learning.recipe import Recipe

STATE_VERSION = 1
FEWEST_PLACES = 12  # on fewer, a network adds nothing to the map
LAST_SHARE = 0.15  # of the steps: they come after the twin, and include the held-back places
QUICK_SHARE = 0.1  # of the rehearsals: the least that an earlier network gets on a new map


@dataclass(frozen=True, eq=False)
class Candidate:
    model: Model
    stage: str
    score: Score | None
    worse: bool  # clearly, than the previous release or this run's last good candidate
    errors: list[AreaError]
    state: bytes  # comes back as `previous`, if this candidate is released
    costs: Costs  # of the run so far
    variants: dict[str, Model] = field(default_factory=dict)  # by device type

    def summary(self) -> str:
        if not self.score:
            return f"{self.stage}: too few places to hold any back for a score"
        score = self.score
        rates = {"floor right": score.level_rate, "room right": score.room_rate}
        figures = [] if score.mean_error is None else [f"mean error {score.mean_error:.2f} m"]
        figures += [f"{name} {rate:.1%}" for name, rate in rates.items() if rate is not None]
        dropped = "; worse than the last, and dropped" if self.worse else ""
        return f"{self.stage}, on {score.scans:,} held-back scans: {', '.join(figures)}{dropped}"


@dataclass(frozen=True, eq=False)
class Pair:
    """A network's weights, and those of its twin."""

    twin: Weights
    release: Weights


class Run:
    def __init__(
        self,
        recipe: "Recipe",
        fleet: Fleet,
        statistics: Statistics,
        site: Site,
        seed: int,
        previous: bytes | None,
    ) -> None:
        self.recipe, self.fleet, self.statistics, self.site = recipe, fleet, statistics, site
        self.network: Network = recipe.part("network")
        self.rng = packing.generator(seed, "run")
        self._rival: bytes | None = None  # the twin to beat
        self._calibration = Calibration()
        self._last: tuple[Frame, Weights] | None = None  # an earlier run's twin network
        self._trainings: list[Training] = []
        if previous:
            self._recall(previous)

    def candidates(self) -> Iterator[Candidate]:
        self._fit_maps()
        recipe, fused = self.recipe, self.network.fused
        trains = recipe.rounds + recipe.rehearsals > 0 and len(self.map.places) >= FEWEST_PLACES
        if fused and not (trains and self._last):
            yield self._candidate("radio map", None)
        if fused and not trains:
            return

        self.frame = Frame.of(self.map)
        weights = self.network.start(self.frame, self.rng, self._last)
        if fused and self._last:
            # The new map alone would often be worse than the last release, and be held up.
            pair = self.train(weights, "extending the network", self._rehearsals_due(), 0)
            yield self._candidate("radio map", pair)
            pair = self.train(pair.twin, "training the network", 0, recipe.rounds)
        else:
            pair = self.train(weights, "training the network", recipe.rehearsals, recipe.rounds)
        yield self._candidate("fused" if fused else "network", pair)

    def train(
        self,
        weights: Weights,
        stage: str,
        rehearsals: int,
        rounds: int,
        selection: Selection | None = None,
    ) -> Pair:
        training = Training(self.recipe, self.fleet, self.frame, weights, self.rng)
        self._trainings.append(training)
        selection = selection or Selection()
        last = round(LAST_SHARE * (rounds or rehearsals)) if self.examiner.areas else 0
        steps = [training.rehearse] * rehearsals + [training.round] * rounds
        training.use(self.twin_map, self._twin_scans, not self.examiner.areas, selection)
        twin = training.weights
        for done, step in enumerate(steps):
            if done == len(steps) - last:
                twin = [layer.copy() for layer in training.weights]
                training.use(self.map, self.statistics.scans, True, selection)
            self.fleet.progress(stage, done, len(steps))
            # The rate holds for the first half of the twin's steps, and falls over the second.
            along = done / max(len(steps) - last, 1)
            step(float(np.interp(along, [0.5, 1], [1, self.recipe.decay])))
        if rounds and not training.answered and self.recipe.stand_in is None:
            raise FlocateError(
                "No device's update arrived. Check that devices are online and allow the recipe."
            )
        return Pair(twin, training.weights)

    def _fit_maps(self) -> None:
        self.fleet.progress("fitting the radio map", 0, 1)
        terms = Terms(self.recipe.reveals, self.recipe.privacy)
        self.examiner = Examiner(self.fleet, terms, self.statistics)
        self.map = self.twin_map = radiomap.fit(self.statistics)
        self._twin_scans = self.statistics.scans
        if self.examiner.areas:
            taught = self.statistics.where(~np.array([p.held_back for p in self.statistics.places]))
            self.twin_map, self._twin_scans = radiomap.fit(taught), taught.scans

    def _rehearsals_due(self) -> int:
        """More, the more of the site is new to the last network."""
        assert self._last
        old, cells = self._last[0], self.frame.cells
        found = old.cells.match(cells)
        moved = np.hypot(*(old.cells.xy[found] - cells.xy).T) > self.frame.pitch
        new_aps = np.mean([name not in old.ap_numbers for name in self.frame.aps])
        new = max(np.mean((found < 0) | moved), new_aps)
        return round(self.recipe.rehearsals * float(np.clip(3 * new, QUICK_SHARE, 1)))

    def build(self, weights: Weights | None, twin: bool) -> Model:
        radio_map = self.twin_map if twin else self.map
        if weights is None:
            return Model.build(radio_map, site=self.site)
        return self.network.model(weights, self.frame, radio_map, self.site)

    def _candidate(self, stage: str, pair: Pair | None) -> Candidate:
        self.fleet.progress("scoring on held-back places", 0, 1)
        twin, verdict = None, Verdict()
        if self.examiner.areas:
            twin = self.build(pair and pair.twin, twin=True).to_bytes(".npz")
            verdict = self.examiner.examine(twin, [self._rival] if self._rival else [])
        worse = any(comparison.worse for comparison in verdict.comparisons)
        calibration = verdict.calibration or self._calibration
        if not worse:
            self._rival, self._calibration = twin, calibration
        model = self.build(pair and pair.release, twin=False).with_calibration(calibration)
        network = pair and [self.frame.packed, *packing.shrink(pair.twin, 16)]
        state = wire.pack([STATE_VERSION, twin, astuple(calibration), network])
        spent = sum((training.costs for training in self._trainings), Costs())
        return Candidate(model, stage, verdict.score, worse, verdict.errors, state, spent)

    def _recall(self, previous: bytes) -> None:
        version, *state = wire.unpack(previous)
        if version != STATE_VERSION:
            raise FlocateError("The last release was made by a newer flocate. Upgrade flocate.")
        self._rival, calibration, network = state
        self._calibration = Calibration(*calibration)
        if network:
            frame, weights = Frame.unpack(network[0]), packing.expand(*network[1:])
            if [layer.shape for layer in weights] == self.network.shapes(frame):
                self._last = frame, weights
