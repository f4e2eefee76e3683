"""The one training loop. Every recipe is this loop, with other parts in it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from flocate.learning import costs, packing, parts
from flocate.learning.arrays import Array, Generator, Weights
from flocate.learning.costs import Costs
from flocate.learning.descent import Descent
from flocate.learning.frame import Frame
from flocate.learning.questions import (
    SHARE_UNITS,
    TRAIN_LAYOUT,
    TRAINING_SHARE,
    Census,
    Lesson,
    Noise,
    Selection,
    Terms,
    Train,
    question,
)
from flocate.learning.stand_in import StandIn
from flocate.learning.tuners import Effort
from flocate.model.radiomap import RadioMap
from flocate.model.statistics import Statistics
from flocate.protocol.fleet import Device, Fleet, Total

if TYPE_CHECKING:
    from flocate.learning.recipe import Recipe

_LIMITS = (1e-9, 1e3)  # no honest update is outside these, whatever liars do to the totals
_MAX_PASSES = 100
_MOST_STEPS = 1_000_000


class Training:
    """Call `use`, then `rehearse` and `round` as often as wanted, and read `weights`."""

    def __init__(
        self, recipe: "Recipe", fleet: Fleet, frame: Frame, weights: Weights, rng: Generator
    ) -> None:
        self.weights = [layer.copy() for layer in weights]
        self.costs = Costs()
        self.answered = 0  # rounds in which some device's update arrived
        self.participants, self.work = recipe.participants, recipe.work
        self._recipe, self._fleet, self._frame, self._rng = recipe, fleet, frame, rng
        self._descent = Descent(recipe.part("network"), recipe.part("solver"), recipe.work.augment)
        self._optimiser = recipe.part("optimiser")
        self._compression = recipe.part("compression")
        self._aggregation = recipe.part("aggregation")
        self._scheduler = recipe.part("scheduler")
        self._tuner = recipe.part("tuner") if recipe.tuner else None
        self._terms = Terms(recipe.reveals, recipe.privacy)
        self._heard: list[str] = []
        self._limits: Array | None = None

    def use(
        self, radio_map: RadioMap, statistics: Statistics, held_back: bool, selection: Selection
    ) -> None:
        """Train on these scans from now on. The map and statistics are theirs, before selection."""
        self._stand_in = StandIn(self._descent, radio_map, self._frame, self._rng)
        self._lesson = Lesson(self._frame.packed, selection, held_back, self._recipe.weighting)
        selected = [selection.covers(place) for place in statistics.places]
        self._scans = max(int(statistics.place_sums[selected, 0].sum()), 1)
        self._census: Array | None = None

    def rehearse(self, pace: float = 1.0) -> None:
        """A step on scans drawn from the map, which costs the devices nothing."""
        self._apply(self._stand_in.update(self.weights), pace)

    def round(self, pace: float = 1.0) -> None:
        """A step on the devices' scans. The map stands in for those that do not arrive."""
        before = self.costs
        update, scans = self._gather()
        if self._recipe.stand_in is not None:
            real = (1 - self._recipe.stand_in) * min(scans / self._scans, 1)
            drawn = self._stand_in.update(self.weights, self.work.steps)
            pairs = zip(update or drawn, drawn, strict=True)
            update = [real * theirs + (1 - real) * ours for theirs, ours in pairs]
        if update:
            self._apply(update, pace)
        if self._tuner and scans:
            self._tune(self.costs - before)

    def _apply(self, update: Weights, pace: float) -> None:
        for layer, change in zip(self.weights, self._optimiser.step(update), strict=True):
            layer += pace * change

    def _gather(self) -> tuple[Weights | None, int]:
        """The devices' aggregated update, and the number of scans that they hold."""
        devices = self._fleet.devices()
        chosen = self._choose(devices)
        if self._census is None:
            self._census = self._take_census()
        if self._limits is None:
            self._limits = self._first_limits(min(len(chosen), self._recipe.group_size), devices)
        recipe, shapes = self._recipe, [layer.shape for layer in self.weights]
        seed, limits = int(self._rng.integers(2**53)), np.clip(self._limits, *_LIMITS).tolist()
        packer = packing.Packing(self._compression, shapes, limits, seed)
        words, scales = packing.shrink(self.weights, self._compression.bits)
        train = Train(
            self._terms,
            self._lesson,
            self._census,
            recipe.network,
            words,
            scales,
            recipe.solver,
            self.work,
            recipe.compression,
            limits,
            seed,
            self._noise(max(len(devices), 1)),
        )
        layout = packer.layout + TRAIN_LAYOUT
        names = [device.name for device in chosen] if self.participants else None
        totals = self._fleet.ask(question(train, layout), names, recipe.group_size)
        totals = [total for total in totals if self._sound(total)]
        self._heard = [name for total in totals for name in total.members]
        sent = sum(layer.nbytes for layer in words) + math.prod(layout[0])
        self._count(totals, chosen, sent)
        return self._aggregate([total for total in totals if total.vector[2][0]], packer)

    def _choose(self, devices: Sequence[Device]) -> Sequence[Device]:
        if not self.participants or not devices:
            return devices
        fewest = max(device.min_group for device in devices)
        self.participants = min(max(self.participants, fewest), max(len(devices), fewest))
        chosen: list[Device] = self._scheduler.choose(
            devices, self.participants, self._heard, self._rng
        )
        return sorted(chosen, key=lambda device: device.name)

    def _noise(self, devices: int) -> Noise | None:
        if not (privacy := self._recipe.privacy):
            return None
        spend = privacy.allowance * TRAINING_SHARE / self._recipe.rounds
        return Noise(spend, 1 / devices, max(self._scans // devices, 1))

    def _take_census(self) -> Array:
        if self._recipe.privacy:  # devices then count alike
            return np.zeros(0, np.int64)
        words = parts.build("weighting", self._recipe.weighting).words(self._frame)
        census = np.zeros(words, np.int64)
        for total in self._fleet.ask(question(Census(self._terms, self._lesson), ((words, 8),))):
            if ((total.vector[0] >= 0) & (total.vector[0] < 2**40)).all():
                census += total.vector[0]
            else:
                self._fleet.reject(total, "no scans could give this census")
        return census

    def _first_limits(self, group: int, devices: Sequence[Device]) -> Array:
        """No total has been seen yet, so try an update on drawn scans, and leave wide room."""
        trial = self._stand_in.update(self.weights, self.work.steps)
        room = 4 * packing.headroom(self._compression) * (self.work.passes or 1)
        peaks = _peaks(trial)
        return room * np.where(peaks > 0, peaks, peaks.max()) * max(group, 1) / max(len(devices), 1)

    def _sound(self, total: Total) -> bool:
        counts, times, members = total.vector[2], total.vector[3], len(total.members)
        sound = (
            ((counts >= 0) & (counts < 2**53)).all()
            and counts[0] <= members * SHARE_UNITS
            and counts[1] <= (counts[0] + members) * self._descent.solver.divisor(_MOST_STEPS)
            and (times >= 0).all()
            and times.sum() <= members
        )
        if not sound:
            self._fleet.reject(total, "no training could give these counts")
        return bool(sound)

    def _aggregate(
        self, totals: list[Total], packer: packing.Packing
    ) -> tuple[Weights | None, int]:
        if not totals:
            return None, 0
        limits, kept = np.array(packer.limits), []
        wanted = np.zeros(len(limits))
        for total in totals:
            update, wrapped = packer.decode(total.vector, total.members)
            fitting = packing.headroom(self._compression) * _peaks(update)
            wanted = np.maximum(wanted, np.where(wrapped, 3 * limits, fitting))
            if not wrapped.any():
                kept.append((update, total.vector[2]))
        # The devices differ by the round. So limits fall slowly, and an idle layer's not at all.
        self._limits = np.where(wanted > 0, np.maximum(wanted, limits / 2), limits)
        if not kept:
            return None, 0
        self.answered += 1
        shares, paced, scans, _ = np.array([counts for _, counts in kept], float).T
        factors = (SHARE_UNITS / shares * paced.sum() / shares.sum()).astype(np.float32)
        combined = []
        for layers in zip(*(update for update, _ in kept), strict=True):
            means = np.stack(layers).reshape(len(kept), -1) * factors[:, None]
            layer = self._aggregation.combine(means, shares.astype(np.float32))
            combined.append(layer.reshape(layers[0].shape))
        return combined, int(scans.sum())

    def _count(self, totals: list[Total], chosen: Sequence[Device], sent: int) -> None:
        if not totals:
            return
        flops = costs.FLOPS_PER_WEIGHT * sum(layer.size for layer in self.weights)
        rates = [device.bytes_per_second or costs.NOMINAL_BYTES for device in chosen]
        self.costs += Costs(
            flops * max(costs.slowest(total.vector[3]) for total in totals) / costs.NOMINAL_FLOPS,
            sent / min(rates, default=costs.NOMINAL_BYTES),
            float(flops * sum(int(total.vector[2][3]) for total in totals)),
            float(sent * len(self._heard)),
        )

    def _tune(self, spent: Costs) -> None:
        assert self._tuner and self.participants and self.work.passes  # the recipe sees to it
        effort = Effort(self.participants, self.work.passes)
        effort = self._tuner.adjust(effort, spent, self._stand_in.accuracy(self.weights))
        self.participants = max(effort.participants, 1)
        self.work = replace(self.work, passes=float(min(effort.passes, _MAX_PASSES)))


def _peaks(update: Weights) -> Array:
    return np.array([np.abs(layer).max() for layer in update], float)
