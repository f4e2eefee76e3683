"""One part changed at a time, on UJI's building 1 with its real surveyors.

The map's rehearsals and stand-in are off, and the network is measured alone: otherwise they would
hide what the parts do.
"""

from typing import Any

from benchmarks.experiments import harness as h
from flocate.evaluation import plots
from flocate.learning import recipe, surveyors
from flocate.learning.local import LocalFleet

ROUNDS, STRIDE = 60, 10
CHANGES: dict[str, dict[str, Any]] = {
    "FedAdam, by scans, 8 bits": {},
    "weighting: equal": {"weighting": "equal"},
    "weighting: hull": {"weighting": "hull"},
    "weighting: coverage": {"weighting": "coverage"},
    "stochastic, 32 bits": {"compression": {"name": "stochastic", "bits": 32}},
    "stochastic, 4 bits": {"compression": {"name": "stochastic", "bits": 4}},
    "lattice, 8 bits": {"compression": {"name": "lattice", "bits": 8}},
    "lattice, 4 bits": {"compression": {"name": "lattice", "bits": 4}},
    "FedProx": {"solver": {"name": "fedprox", "rate": 0.3, "mu": 0.1}},
    "FedAdagrad": {"optimiser": {"name": "fedadagrad", "rate": 0.2, "tau": 1e-5}},
    "FedAvg": {"optimiser": {"name": "fedavg", "rate": 10}},
}


def run() -> h.Result:
    train, test = h.uji("1")
    surveys, curves, rows = surveyors.split(train), h.curves(), []
    for name, changes in CHANGES.items():
        chosen, floors = recipe.load(rounds=ROUNDS, stand_in=None, **changes), []
        for seed in h.SEEDS:
            fleet = LocalFleet(surveys)
            trial = h.Trial(chosen, fleet, train, seed)
            for done in range(STRIDE, ROUNDS + 1, STRIDE):
                error, floor = trial.run(done - STRIDE, done).glance(test)
                curves[name][done].append(error)
            floors.append(floor)
        up = fleet.bytes_up / len(surveys) / 1e6
        rows.append([name, h.spread(curves[name][ROUNDS]), h.spread(floors, 1, 100), f"{up:.1f}"])
    shown = {name: line for name, line in h.mean_curves(curves).items() if "weighting" not in name}
    figure = plots.lines(shown, "The network alone", "round", "mean error (m)")
    header = ["Part", "Mean error (m)", "Floor right (%)", "Up per device (MB)"]
    return h.Result(h.table(header, rows), {"": figure})
