"""What the default recipe's upload buys, and what dropouts cost it, on all of UJI."""

from statistics import fmean
from typing import Any

from benchmarks.datasets import load
from benchmarks.experiments import harness as h
from flocate.evaluation import plots
from flocate.learning import recipe, surveyors
from flocate.learning.local import LocalFleet

ON_THE_CURVE: dict[str, dict[str, Any]] = {
    "the map alone": {"rounds": 0, "rehearsals": 0},
    "rehearsals, and no rounds": {"rounds": 0},
    "15 rounds": {"rounds": 15},
    "default": {},
    "110 rounds": {"rounds": 110},
}


def run() -> h.Result:
    train, test = load("uji")
    surveys, rows, curve = surveyors.split(train), [], []
    settings = [(name, changes, 0.0) for name, changes in ON_THE_CURVE.items()]
    for name, changes, dropout in [*settings, ("default, 30% missing from each round", {}, 0.3)]:
        scores, megabytes = [], []
        for seed in h.SEEDS:
            fleet = LocalFleet(surveys, dropout=dropout, seed=seed)
            model = h.released(fleet.run(recipe.load(**changes), seed=seed)).model
            scores.append(h.accuracy(model, test))
            megabytes.append(fleet.bytes_up / len(surveys) / 1e6)
        means, floors = [s.mean or 0 for s in scores], [s.floor_rate or 0 for s in scores]
        rows.append([name, f"{fmean(megabytes):.1f}", h.spread(means), h.spread(floors, 1, 100)])
        if not dropout:
            curve.append((fmean(megabytes), fmean(means)))
    header = ["Setting", "Up per device (MB)", "Mean error (m)", "Floor right (%)"]
    figure = plots.lines({"UJI": curve}, "Error against upload", "MB per device", "mean error (m)")
    return h.Result(h.table(header, rows), {"": figure})
