"""What the experiments share: slices of data, the training loop a round at a time, and tables."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

import numpy as np

from benchmarks.datasets import load
from flocate.evaluation import Accuracy, measure
from flocate.learning.arrays import Weights
from flocate.learning.candidate import Candidate
from flocate.learning.examples import Examples
from flocate.learning.frame import Frame
from flocate.learning.local import LocalFleet
from flocate.learning.loop import Training
from flocate.learning.questions import EVERY_SCAN
from flocate.learning.recipe import Recipe
from flocate.model import radiomap
from flocate.model.package import Model
from flocate.model.statistics import Statistics
from flocate.scans import Scan
from flocate.site import Site

SEEDS = (0, 1, 2)

Surveys = dict[str, list[Scan]]


@dataclass(frozen=True)
class Result:
    table: str
    figures: dict[str, str]  # the end of the file's name -> SVG


def uji(building: str, floor: int | None = None) -> tuple[list[Scan], list[Scan]]:
    """The training and validation scans of one building, or of one of its floors."""
    train, test = (
        [s for s in scans if s.rss and s.building == building and floor in (None, s.floor)]
        for scans in load("uji")
    )
    return train, test


def points(scans: Iterable[Scan], seed: int) -> list[list[Scan]]:
    """The scans of each surveyed point, in a random order. Repeats must never be split."""
    found = defaultdict(list)
    for scan in scans:
        found[scan.building, scan.floor, scan.x, scan.y].append(scan)
    groups = list(found.values())
    return [groups[i] for i in np.random.default_rng(seed).permutation(len(groups))]


def flat(groups: Iterable[Iterable[Scan]]) -> list[Scan]:
    return [scan for group in groups for scan in group]


def deal(scans: Iterable[Scan], clients: int, seed: int, prefix: str = "client") -> Surveys:
    """Points dealt out at random."""
    shuffled = points(scans, seed)
    return {f"{prefix}-{i}": flat(shuffled[i::clients]) for i in range(clients)}


def accuracy(model: Model, test: Sequence[Scan]) -> Accuracy:
    locator = model.locator()
    return measure(test, [locator.locate(scan.rss, scan.bands) for scan in test])


def error(model: Model, test: Sequence[Scan]) -> float:
    mean = accuracy(model, test).mean
    assert mean is not None
    return mean


def released(candidates: Iterable[Candidate]) -> Candidate:
    """The one that a site would be left with."""
    return [candidate for candidate in candidates if not candidate.worse][-1]


class Trial:
    """The product's loop on all of a fleet's scans, stepped from outside so that it can be watched.

    `site_scans` lay out the network, so that weights can pass between trials with unlike fleets.
    """

    def __init__(
        self,
        recipe: Recipe,
        fleet: LocalFleet,
        site_scans: Sequence[Scan],
        seed: int,
        weights: Weights | None = None,
    ) -> None:
        statistics, rng = Statistics.of(site_scans), np.random.default_rng(seed)
        self._map, self._network = radiomap.fit(statistics), recipe.part("network")
        self._frame, self._recipe = Frame.of(self._map), recipe
        weights = weights or self._network.start(self._frame, rng, None)
        self.training = Training(recipe, fleet, self._frame, weights, rng)
        self.training.use(self._map, statistics, True, EVERY_SCAN)

    def run(self, start: int, stop: int) -> "Trial":
        """These of the recipe's rounds."""
        for done in range(start, stop):
            self.training.round(self._recipe.pace(done / self._recipe.rounds))
        return self

    def watch(
        self, start: int, stop: int, test: Sequence[Scan], figure: int = 0
    ) -> dict[int, float]:
        """Run these rounds, and `glance` before, after and every ten."""
        curve = {start: self.glance(test)[figure]} if start else {}
        for done in range(start + 10, stop + 1, 10):
            curve[done] = self.run(done - 10, done).glance(test)[figure]
        return curve

    def model(self) -> Model:
        return self._network.model(self.training.weights, self._frame, self._map, Site())

    def glance(self, test: Sequence[Scan]) -> tuple[float, float]:
        """Mean error and floor hit rate of the bare network, which is quick enough for curves."""
        examples = Examples.of(test, self._frame)
        truth, centres = examples.batch(np.arange(len(examples))), self._frame.centres
        layer, xy = self._network.predict(self.training.weights, self._frame, truth.inputs)
        misses = xy + centres[layer] - truth.xy - centres[truth.layer]
        return float(np.hypot(*misses.T).mean()), float(np.mean(layer == truth.layer))


def spread(values: Sequence[float], digits: int = 2, scale: float = 1) -> str:
    """The mean ± the standard deviation."""
    return f"{scale * fmean(values):.{digits}f} ± {scale * stdev(values):.{digits}f}"


def table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def mean_curves(
    samples: Mapping[str, Mapping[Any, Sequence[float]]],
) -> dict[str, list[tuple[float, float]]]:
    return {name: [(x, fmean(ys)) for x, ys in curve.items()] for name, curve in samples.items()}


def curves() -> dict[str, dict[Any, list[float]]]:
    """Samples for `mean_curves`: name -> x -> one y for each seed."""
    return defaultdict(lambda: defaultdict(list))
