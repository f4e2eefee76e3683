"""Malicious network updates (Poor's open problem): 4 of UJI's 18 surveyors lie in every round.

Their statistics and scores stay honest. The fused model is reported, released or not.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from benchmarks.datasets import load
from benchmarks.experiments import harness as h
from flocate.evaluation import plots
from flocate.learning import recipe, surveyors
from flocate.learning.arrays import Weights
from flocate.learning.descent import Descent
from flocate.learning.examples import Examples
from flocate.learning.learner import Learner
from flocate.learning.local import LocalFleet

LIARS = 4
DEFENCES: dict[str, tuple[str, dict[str, Any]]] = {
    "mean, masked (default)": ("default", {}),
    "trimmed mean, unmasked (robust)": ("robust", {}),
    "median, unmasked": ("robust", {"aggregation": "median"}),
    "median of masked threes (robust-masked)": ("robust-masked", {}),
}


class Scaler(Learner):
    """Sends its update backwards, ten times over."""

    def improve(
        self, descent: Descent, weights: Weights, examples: Examples, *work: Any
    ) -> Weights:
        return [-10 * layer for layer in descent.update(weights, examples, *work)]


class Mislabeller(Learner):
    """Says that each scan was on the next level, mirrored through its centre."""

    def improve(
        self, descent: Descent, weights: Weights, examples: Examples, *work: Any
    ) -> Weights:
        layer = (examples.layer + 1) % len(examples.frame.cells.layers)
        return descent.update(weights, replace(examples, layer=layer, xy=-examples.xy), *work)


ATTACKS = {"No attack": Learner, "Scaled updates": Scaler, "False labels": Mislabeller}


def run() -> h.Result:
    train, test = load("uji")
    surveys, errors, rows = surveyors.split(train), h.curves(), []
    for defence, (name, changes) in DEFENCES.items():
        chosen, cells = recipe.load(name, **changes), []
        for number, liar in enumerate(ATTACKS.values()):
            stopped = 0
            for seed in h.SEEDS:
                fleet = LocalFleet(surveys)
                for device in (
                    np.random.default_rng(seed).permutation(list(surveys))[:LIARS].tolist()
                ):
                    fleet.learners[device] = liar(device, fleet.learners[device].consent)
                    fleet.learners[device].update(surveys[device])
                *_, fused = fleet.run(chosen, seed=seed)
                errors[defence][number].append(h.error(fused.model, test))
                stopped += fused.worse
            cells.append(h.spread(errors[defence][number]) + f", {stopped} held up" * bool(stopped))
        rows.append([defence, *cells])
    x_label = "0: no attack, 1: scaled updates, 2: false labels"
    figure = plots.lines(h.mean_curves(errors), "The fused model", x_label, "mean error (m)")
    return h.Result(h.table(["Mean error (m)", *ATTACKS], rows), {"": figure})
