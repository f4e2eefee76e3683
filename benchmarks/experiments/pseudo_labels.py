"""Pseudo-labels (Cheng et al., section VI-A): half of each set's test points lose their labels and
join the devices' surveys, and the other half are the test.
"""

from dataclasses import replace

from benchmarks.datasets import load
from benchmarks.experiments import harness as h
from flocate.evaluation import plots
from flocate.learning import local, recipe, surveyors
from flocate.scans import Scan

SETS = ("tampere", "dsi1", "library")
MOST_SCANS = 2000  # of each half


def run() -> h.Result:
    chosen, map_alone = recipe.load("pseudo-labels"), recipe.load(rounds=0, rehearsals=0)
    rows, lines = [], {}
    for name in SETS:
        train, later = load(name)
        errors: dict[str, list[float]] = {"map": [], "naive": [], "fused": [], "released": []}
        refined = 0
        for seed in h.SEEDS:
            halves = (h.flat(h.points(later, seed)[start::2]) for start in (0, 1))
            test, spare = (half[:: -(-len(half) // MOST_SCANS)] for half in halves)
            surveys, bare = surveyors.split(train), [Scan(s.rss, time=s.time) for s in spare]
            for number, survey in enumerate(surveys.values()):
                survey += bare[number :: len(surveys)]
            candidates = list(local.LocalFleet(surveys, chosen.consent).run(chosen, seed=seed))
            refined += len(candidates) > 2
            locate = candidates[0].model.locator().locate
            fixes = ((scan, locate(scan.rss)) for scan in bare)
            guessed = [
                replace(s, building=f.building, floor=f.floor, x=f.x, y=f.y) for s, f in fixes
            ]
            (naive,) = local.train(train + guessed, recipe=map_alone)
            ends = (candidates[0], naive, candidates[1], h.released(candidates))
            for own, candidate in zip(errors.values(), ends, strict=True):
                own.append(h.error(candidate.model, test))
        rows.append([name, *map(h.spread, errors.values()), f"{refined} of {len(h.SEEDS)}"])
        lines[name] = [(i, sum(own) / sum(errors["map"])) for i, own in enumerate(errors.values())]
    header = ["Mean error (m)", "Map", "Map with pseudo-labels", "Fused", "Released", "Gain shown"]
    x_label = "0: map, 1: map with pseudo-labels, 2: fused, 3: released"
    figure = plots.lines(lines, "Pseudo-labels", x_label, "error ÷ the map's")
    return h.Result(h.table(header, rows), {"": figure})
