"""One run of a recipe: from a site's statistics to its candidates for release.

Each candidate has a twin that has never seen the held-back places. The twin is scored, and the
candidate takes over its score and calibration.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from flocate.errors import FlocateError
from flocate.learning import packing
from flocate.learning.arrays import Weights
from flocate.learning.candidate import Candidate, State
from flocate.learning.costs import Costs
from flocate.learning.frame import Frame
from flocate.learning.loop import Training
from flocate.learning.networks import Network
from flocate.learning.privacy.collection import Collector
from flocate.learning.questions import EVERY_SCAN, Selection, Terms
from flocate.learning.refinements import Refinement
from flocate.learning.scoring import Examiner, Verdict
from flocate.model import radiomap
from flocate.model.package import Model
from flocate.model.statistics import Statistics
from flocate.protocol.fleet import Fleet
from flocate.site import Site

if TYPE_CHECKING:
    from flocate.learning.recipe import Recipe

FEWEST_PLACES = 12  # on fewer, a network adds nothing to the map
LAST_SHARE = 0.15  # of the steps: they come after the twin, and include the held-back places
CATCH_UP_SHARE = 0.4  # as many rehearsals again teach the release the places that its twin lacks
QUICK_SHARE = 0.2  # of the rehearsals: the least that an earlier network gets on a new map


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
        self._recipe, self._fleet, self._site = recipe, fleet, site
        self._network: Network = recipe.part("network")
        self._rng = packing.generator(seed, "run")
        self._state = State.unpack(previous) if previous else State()
        self._trainings: list[Training] = []
        self._rounds = recipe.rounds

        fleet.progress("fitting the radio map", 0, 1)
        terms = Terms(recipe.reveals, recipe.privacy)
        self._collector = Collector(fleet, terms, recipe.rounds) if recipe.privacy else None
        if self._collector and statistics:
            statistics = self._collect(self._collector, statistics)
        self._examiner = Examiner(fleet, terms, statistics)
        # A private recipe leaves the held-back scans out of everything, and so is its own twin.
        self._twinned = bool(self._examiner.areas) and not self._collector
        self._statistics = self._twin_statistics = statistics
        self.map = self._twin_map = radiomap.fit(statistics)
        if self._twinned:
            taught = np.array([not place.held_back for place in statistics.places])
            self._twin_statistics = statistics.where(taught)
            self._twin_map = radiomap.fit(self._twin_statistics)

    def candidates(self) -> Iterator[Candidate]:
        recipe, fused, last = self._recipe, self._network.fused, self._state.network
        trains = self._worth_training()
        if fused and not (trains and last):
            yield self._candidate("radio map", None)
        if fused and not trains:
            return

        if last and [layer.shape for layer in last[1]] != self._network.shapes(last[0]):
            last = None
        weights, rehearsals = self._network.start(self.frame, self._rng, last), recipe.rehearsals
        if fused and last:
            # The new map alone would often be worse than the last release, and be held up.
            pair = self._train("extending the network", weights, self._rehearsals_due(last[0]), 0)
            yield self._candidate("radio map", pair)
            if not self._rounds:
                return
            weights, rehearsals = pair.twin, 0
        self.pair = self._train("training the network", weights, rehearsals, self._rounds)
        if self._rounds and not self._trainings[-1].answered and recipe.stand_in is None:
            raise FlocateError(
                "No device's update arrived. Check that devices are online and allow the recipe."
            )
        candidate = self._candidate("fused" if fused else "network", self.pair)
        yield candidate
        if recipe.refinement and self._twinned and not candidate.worse:
            yield from self._refine(recipe.part("refinement"), candidate)

    @cached_property
    def frame(self) -> Frame:
        return Frame.of(self.map)

    def _worth_training(self) -> bool:
        if not self._rounds + self._recipe.rehearsals or len(self.map.places) < FEWEST_PLACES:
            return False
        weights = sum(map(math.prod, self._network.shapes(self.frame)))
        return weights <= (self._recipe.most_weights or math.inf)

    def _collect(self, collector: Collector, keys: Statistics) -> Statistics:
        fresh = collector.statistics(keys)
        if not fresh:
            self._rounds = 0  # they would bring nothing but noise
        statistics = fresh + self._state.private if self._state.private else fresh
        if not statistics:
            raise FlocateError(
                "No place stands out from the privacy noise: it has too few scans, or their budget "
                "is spent. Survey more, or raise the recipe's `privacy.square` or `epsilon`."
            )
        self._state = replace(self._state, private=statistics)
        return statistics

    def _train(
        self,
        stage: str,
        weights: Weights,
        rehearsals: int,
        rounds: int,
        selection: Selection = EVERY_SCAN,
    ) -> Pair:
        training = Training(self._recipe, self._fleet, self.frame, weights, self._rng)
        self._trainings.append(training)
        training.use(self._twin_map, self._twin_statistics, not self._twinned, selection)
        steps = [training.rehearse] * rehearsals + [training.round] * rounds
        twins = len(steps) - self._twinned * round(LAST_SHARE * (rounds or rehearsals))
        paces = [self._recipe.pace(done / twins) for done in range(len(steps))]
        extra = self._twinned * round(CATCH_UP_SHARE * self._recipe.rehearsals)
        steps[twins:twins] = [training.rehearse] * extra
        paces[twins:twins] = [self._recipe.pace(0.5 + done / extra / 2) for done in range(extra)]
        twin = training.weights
        for done, (step, pace) in enumerate(zip(steps, paces, strict=True)):
            if done == twins:
                twin = [layer.copy() for layer in training.weights]
                training.use(self.map, self._statistics, True, selection)
            self._fleet.progress(stage, done, len(steps))
            step(pace)
        return Pair(twin, training.weights)

    def _rehearsals_due(self, old: Frame) -> int:
        """More, the more of the site is new to the last network."""
        cells = self.frame.cells
        found = old.cells.match(cells)
        moved = np.hypot(*(old.cells.xy[found] - cells.xy).T) > self.frame.pitch
        new_aps = np.mean([name not in old.ap_numbers for name in self.frame.aps])
        new = max(np.mean((found < 0) | moved), new_aps)
        return round(self._recipe.rehearsals * float(np.clip(3 * new, QUICK_SHARE, 1)))

    def _refine(self, refinement: Refinement, base: Candidate) -> Iterator[Candidate]:
        assert self._state.twin
        rival, variants = self._state.twin, {}
        for selection in refinement.selections(self._statistics, rival):
            pair = self._train("refining", self.pair.twin, 0, refinement.rounds, selection)
            twin = self._build(pair.twin, self._twin_map).to_bytes(".npz")
            verdict = self._examiner.examine(twin, [rival], replace(selection, teacher=None))
            if not (verdict.calibration and verdict.comparisons[0].better):
                continue
            if selection.device_type is None:
                yield self._candidate("refined", pair)
            else:
                model = self._build(pair.release, self.map)
                variants[selection.device_type] = model.with_calibration(verdict.calibration)
        if variants:
            yield replace(base, stage="variants", costs=self._costs(), variants=variants)

    def _build(self, weights: Weights | None, radio_map: radiomap.RadioMap) -> Model:
        if weights is None:
            return Model.build(radio_map, site=self._site)
        return self._network.model(weights, self.frame, radio_map, self._site)

    def _candidate(self, stage: str, pair: Pair | None) -> Candidate:
        self._fleet.progress("scoring on held-back places", 0, 1)
        model, before = self._build(pair.release if pair else None, self.map), self._state
        twin, verdict = None, Verdict()
        if self._collector:
            verdict = self._collector.examine(model.to_bytes(".npz"))
        elif self._twinned:
            twin = self._build(pair.twin if pair else None, self._twin_map).to_bytes(".npz")
            verdict = self._examiner.examine(twin, [before.twin] if before.twin else [])
        calibration = verdict.calibration or before.calibration
        state = State(twin, calibration, (self.frame, pair.twin) if pair else None, before.private)
        worse = any(comparison.worse for comparison in verdict.comparisons)
        self._state = before if worse else state
        model = model.with_calibration(calibration)
        return Candidate(
            model, stage, verdict.score, worse, verdict.errors, state.pack(), self._costs()
        )

    def _costs(self) -> Costs:
        return sum((training.costs for training in self._trainings), Costs())
