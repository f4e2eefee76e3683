"""H-FedTLLoc across devices (Cheng et al., figure 4a): UJI building 1, floor 1, 8 clients.

Five phones surveyed the floor, and the three with most scans are two clients each. A quarter of
each phone's points are held out, and each phone is the target in turn. So is every fifth scan at
its other points: that test flatters any method, and is there since the paper does not say its own.
"""

from collections import defaultdict
from functools import cache
from statistics import fmean

from benchmarks.experiments import baselines
from benchmarks.experiments import harness as h
from benchmarks.experiments.baselines import Outcome, Setting
from flocate.evaluation import plots
from flocate.learning import recipe
from flocate.learning.arrays import Weights
from flocate.learning.local import LocalFleet
from flocate.model.package import Model

ROUNDS, TRANSFERS = 200, (50, 150)
LATER_PHONE = "13"  # the only one of the five with more than five validation scans here


def run() -> h.Result:
    # By the whole curve: the last errors are so alike that they pick rates which swing wildly.
    tuned = baselines.tune(_attempt, loss=lambda outcome: fmean(outcome.curve.values()))
    rows = [[name, *method.cells()] for name, method in tuned.items()]
    ours = []
    for seed in h.SEEDS:
        clients, held, repeats = _split(seed)
        model = h.released(LocalFleet(_everyone(clients)).run(recipe.load(), seed=seed)).model
        ours.append(_figures(dict.fromkeys(held, model), held, repeats))
    rows.append(["default", *map(h.spread, zip(*ours, strict=True)), ""])
    later = f"Phone {LATER_PHONE}, months later"
    header = ["Mean error (m)", "Held-out points", "Repeats at surveyed points", later, "Setting"]
    lines = {name: method.line() for name, method in tuned.items()}
    figure = plots.lines(lines, "Error on the target phone", "round", "mean error (m)")
    return h.Result(h.table(header, rows), {"": figure})


@cache
def _fedloc(setting: Setting, seed: int) -> tuple[Outcome, dict[int, Weights]]:
    """And its weights, by round."""
    clients, held, repeats = _split(seed)
    surveys, checkpoints, curve = _everyone(clients), {}, {}
    chosen = setting.recipe("fedloc", rounds=ROUNDS)
    trial = h.Trial(chosen, LocalFleet(surveys), h.flat(surveys.values()), seed)
    for done in range(10, ROUNDS + 1, 10):
        checkpoints[done] = [layer.copy() for layer in trial.run(done - 10, done).training.weights]
        curve[done] = fmean(trial.glance(test)[0] for test in held.values())
    return Outcome(_figures(dict.fromkeys(held, trial.model()), held, repeats), curve), checkpoints


def _attempt(setting: Setting, seed: int) -> dict[str, Outcome]:
    fedloc, (clients, held, repeats) = setting.recipe("fedloc", rounds=ROUNDS), _split(seed)
    train, checkpoints = h.flat(_everyone(clients).values()), _fedloc(baselines.GLOBAL, seed)[1]
    outcomes = {"FedLoc": _fedloc(setting, seed)[0]}
    for start in (0, *TRANSFERS):
        models, curves = {}, []
        for phone, own in clients.items():
            trial = h.Trial(fedloc, LocalFleet(own), train, seed, checkpoints.get(start))
            curves.append(trial.watch(start, ROUNDS, held[phone]))
            models[phone] = trial.model()
        curve = {done: fmean(each[done] for each in curves) for done in curves[0]}
        name = f"H-FedTLLoc, transfer at {start}" if start else "N-FedLoc"
        outcomes[name] = Outcome(_figures(models, held, repeats), curve)
    return outcomes


def _figures(models: dict[str, Model], *tests: h.Surveys) -> list[float]:
    later = [scan for scan in h.uji("1", 1)[1] if scan.device_type == LATER_PHONE]
    return [
        fmean(h.error(models[phone], scans) for phone, scans in test.items())
        for test in (*tests, {LATER_PHONE: later})
    ]


def _everyone(clients: dict[str, h.Surveys]) -> h.Surveys:
    return {name: own for phone in clients.values() for name, own in phone.items()}


def _split(seed: int) -> tuple[dict[str, h.Surveys], h.Surveys, h.Surveys]:
    """Each phone's clients, its scans at held-out points, and its held-out repeats."""
    phones = defaultdict(list)
    for scan in h.uji("1", 1)[0]:
        phones[str(scan.device_type)].append(scan)
    clients, held, repeats = {}, {}, {}
    for rank, phone in enumerate(sorted(phones, key=lambda phone: -len(phones[phone]))):
        shuffled = h.points(phones[phone], seed)
        quarter = len(shuffled) // 4
        held[phone], kept = h.flat(shuffled[:quarter]), h.flat(shuffled[quarter:])
        repeats[phone] = kept[::5]
        del kept[::5]
        clients[phone] = h.deal(kept, 2 if rank < 3 else 1, seed, phone)
    return clients, held, repeats
