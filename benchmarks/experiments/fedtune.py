"""FedTune (Zhang et al., table 3): overhead saved, over the 15 mixes of equal preferences.

UJI building 1, floor 1, on 100 devices of unlike size, speed and bandwidth. Each run starts from
20 participants and 20 passes, and stops when its error on the validation scans reaches the target.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import astuple, fields, replace
from functools import partial
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np

from benchmarks.experiments import harness as h
from flocate.evaluation import plots
from flocate.learning import recipe
from flocate.learning.arrays import Array
from flocate.learning.costs import NOMINAL_BYTES, Costs
from flocate.learning.local import LocalFleet
from flocate.protocol.fleet import Device
from flocate.scans import Scan

DEVICES, TARGET_METRES, MOST_ROUNDS = 100, 13.0, 300
MIXES = [mix for mix in product((0, 1), repeat=4) if any(mix)]
COSTS = [field.name for field in fields(Costs)]
AGGREGATORS: dict[str, dict[str, Any]] = {
    "FedAvg": {"solver": {"name": "sgd", "rate": 0.03}, "optimiser": "fedavg"},
    "FedNova": {"solver": {"name": "fednova", "rate": 0.03}, "optimiser": "fedavg"},
    "FedAdagrad": {
        "solver": {"name": "sgd", "rate": 0.03},
        "optimiser": {"name": "fedadagrad", "rate": 0.03},
    },
}


class UnlikeFleet(LocalFleet):
    """Survey sizes, speeds and bandwidths are log-normal, each spanning about a factor of ten."""

    def __init__(self, scans: Sequence[Scan], seed: int) -> None:
        sizes, speeds, self._links = np.random.default_rng(seed).lognormal(0, 0.6, (3, DEVICES))
        ordered = h.flat(h.points(scans, seed))
        ends = np.rint(np.cumsum(sizes) / sizes.sum() * len(ordered)).astype(int)
        spans = enumerate(zip([0, *ends], ends, strict=False))
        super().__init__({f"client-{i}": ordered[start:stop] for i, (start, stop) in spans})
        for learner, speed in zip(self.learners.values(), speeds, strict=True):
            learner.speed = speed
        pairs = zip(super().devices(), self._links, strict=True)
        self._devices = [replace(d, bytes_per_second=link * NOMINAL_BYTES) for d, link in pairs]

    def devices(self) -> Sequence[Device]:
        return self._devices


def run() -> h.Result:
    train, test = h.uji("1", 1)
    saved, by_mix, unfinished = h.curves(), h.curves(), Counter[str]()
    for seed, (aggregator, parts) in product(h.SEEDS, AGGREGATORS.items()):
        spend = partial(_costs_to_target, train, test, UnlikeFleet(train, seed), seed, parts)
        (baseline, reached), control = spend(None, 20), spend(None, 5)
        assert reached, "the baseline must reach the target"
        for rule in ("fedtune", "frugal", "fixed at 5 and 5"):
            savings = []
            for number, mix in enumerate(MIXES, 1):
                tuner = {"name": rule, **dict(zip(COSTS, mix, strict=True))}
                costs, reached = control if rule.startswith("fixed") else spend(tuner, 20)
                saving = 100 * np.average(1 - costs / baseline, weights=mix)
                savings.append(saving if reached else min(saving, 0))  # giving up saves nothing
                unfinished[rule] += not reached
                by_mix[rule][number].append(savings[-1])
            saved[rule][aggregator].append(fmean(savings))

    header = ["Overhead saved (%)", *AGGREGATORS, "Runs short of the target"]
    rows = [
        [rule, *(h.spread(savings, 1) for savings in own.values()), unfinished[rule]]
        for rule, own in saved.items()
    ]
    x_label = "preferences in binary: computation time 8, transmission time 4, their loads 2 and 1"
    figure = plots.lines(h.mean_curves(by_mix), "Overhead saved", x_label, "%")
    return h.Result(h.table(header, rows), {"": figure})


def _costs_to_target(
    train: list[Scan],
    test: list[Scan],
    fleet: LocalFleet,
    seed: int,
    parts: dict[str, Any],
    tuner: Any,
    effort: int,
) -> tuple[Array, bool]:
    chosen = recipe.load(
        "fedloc",
        network={"name": "regression", "hidden": [32]},
        participants=effort,
        work={"passes": effort, "batch": 16},
        tuner=tuner,
        decay=1,
        **parts,
    )
    trial = h.Trial(chosen, fleet, train, seed)
    reached = any(trial.run(0, 1).glance(test)[0] <= TARGET_METRES for _ in range(MOST_ROUNDS))
    return np.array(astuple(trial.training.costs)), reached
