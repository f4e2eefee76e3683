"""H-FedTLLoc across time (Cheng et al., figure 4b): UJI building 1, floor 1, 8 clients.

The source is the June survey. The target is the validation file, three months later: half of its
points are the test, and the new data is a third of the other half, or all of it.
"""

from functools import cache

from benchmarks.experiments import baselines
from benchmarks.experiments import harness as h
from benchmarks.experiments.baselines import Outcome, Setting
from flocate.evaluation import plots
from flocate.learning import recipe
from flocate.learning.arrays import Weights
from flocate.learning.local import LocalFleet
from flocate.scans import Scan

ROUNDS, TRANSFER, CLIENTS = 200, 150, 8
ONE_IN = (3, 1)  # of the points that are not the test


def run() -> h.Result:
    tuned = baselines.tune(_attempt)
    rows = [[name, *method.cells()] for name, method in tuned.items()]
    for one_in in ONE_IN:
        errors = []
        for seed in h.SEEDS:
            old, new, test = _split(seed, one_in)
            fleet = LocalFleet({name: old[name] + new[name] for name in old})
            errors.append(h.error(h.released(fleet.run(recipe.load(), seed=seed)).model, test))
        rows.append([f"default, {_amount(one_in)}", h.spread(errors), ""])
    lines = {name: method.line() for name, method in tuned.items()}
    figure = plots.lines(lines, "Error months later", "round", "mean error (m)")
    return h.Result(h.table(["Method", "Mean error (m)", "Setting"], rows), {"": figure})


@cache
def _fedloc(setting: Setting, seed: int) -> tuple[Outcome, Weights]:
    """And its weights at the transfer."""
    old, new, test = _split(seed, 1)
    chosen = setting.recipe("fedloc", rounds=ROUNDS)
    trial = h.Trial(chosen, LocalFleet(old), h.flat([*old.values(), *new.values()]), seed)
    curve = trial.watch(0, TRANSFER, test)
    checkpoint = [layer.copy() for layer in trial.training.weights]
    curve |= trial.watch(TRANSFER, ROUNDS, test)
    return Outcome([h.error(trial.model(), test)], curve), checkpoint


def _attempt(setting: Setting, seed: int) -> dict[str, Outcome]:
    fedloc, (old, new, test) = setting.recipe("fedloc", rounds=ROUNDS), _split(seed, 1)
    layout, checkpoint = h.flat([*old.values(), *new.values()]), _fedloc(baselines.GLOBAL, seed)[1]
    outcomes = {"FedLoc": _fedloc(setting, seed)[0]}
    for one_in in ONE_IN:
        fleet = LocalFleet(_split(seed, one_in)[1])
        for name, start, weights in (("N-FedLoc", 0, None), ("H-FedTLLoc", TRANSFER, checkpoint)):
            trial = h.Trial(fedloc, fleet, layout, seed, weights)
            curve = trial.watch(start, ROUNDS, test)
            outcomes[f"{name}, {_amount(one_in)}"] = Outcome([h.error(trial.model(), test)], curve)
    return outcomes


def _split(seed: int, one_in: int) -> tuple[h.Surveys, h.Surveys, list[Scan]]:
    source, target = h.uji("1", 1)
    shuffled = h.points(target, seed)
    fresh = h.flat(shuffled[1::2][::one_in])
    return h.deal(source, CLIENTS, seed), h.deal(fresh, CLIENTS, seed), h.flat(shuffled[::2])


def _amount(one_in: int) -> str:
    return f"{len(h.points(h.flat(_split(0, one_in)[1].values()), 0))} new points"
