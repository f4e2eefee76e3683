"""H-FedTLLoc across devices (Cheng et al., figure 4a): UJI building 1, floor 1, 8 clients.

Five phones surveyed the floor, and the three with most scans are two clients each. A quarter of
each phone's points are held out, and each phone is the target in turn.
"""

from collections import defaultdict
from statistics import fmean

from benchmarks.experiments import baselines
from benchmarks.experiments import harness as h
from benchmarks.experiments.baselines import Outcome, Setting
from flocate.evaluation import plots
from flocate.learning import recipe
from flocate.learning.local import LocalFleet
from flocate.model.package import Model
from flocate.scans import Scan

ROUNDS, TRANSFERS = 200, (50, 150)
LATER_PHONE = "13"  # the only one of the five with more than five validation scans here


def run() -> h.Result:
    tuned = baselines.tune(_attempt)
    rows = [[name, *method.cells()] for name, method in tuned.items()]
    ours = []
    for seed in h.SEEDS:
        clients, held = _split(h.uji("1", 1)[0], seed)
        model = h.released(LocalFleet(_everyone(clients)).run(recipe.load(), seed=seed)).model
        ours.append(_figures(dict.fromkeys(held, model), held))
    rows.append(["default", *map(h.spread, zip(*ours, strict=True)), ""])
    header = ["Method", "Held-out points (m)", f"Phone {LATER_PHONE}, months later (m)", "Setting"]
    lines = {name: method.line() for name, method in tuned.items()}
    figure = plots.lines(lines, "Error on the target phone", "round", "mean error (m)")
    return h.Result(h.table(header, rows), {"": figure})


def _attempt(setting: Setting, seed: int) -> dict[str, Outcome]:
    fedloc = setting.recipe("fedloc", rounds=ROUNDS)
    clients, held = _split(h.uji("1", 1)[0], seed)
    surveys = _everyone(clients)
    train = h.flat(surveys.values())
    whole, checkpoints, curve = h.Trial(fedloc, LocalFleet(surveys), train, seed), {}, {}
    for done in range(10, ROUNDS + 1, 10):
        checkpoints[done] = [layer.copy() for layer in whole.run(done - 10, done).training.weights]
        curve[done] = fmean(whole.glance(test)[0] for test in held.values())
    outcomes = {"FedLoc": Outcome(_figures(dict.fromkeys(held, whole.model()), held), curve)}
    for start in (0, *TRANSFERS):
        models, curves = {}, []
        for phone, own in clients.items():
            trial = h.Trial(fedloc, LocalFleet(own), train, seed, checkpoints.get(start))
            curves.append(trial.watch(start, ROUNDS, held[phone]))
            models[phone] = trial.model()
        curve = {done: fmean(each[done] for each in curves) for done in curves[0]}
        name = f"H-FedTLLoc, transfer at {start}" if start else "N-FedLoc"
        outcomes[name] = Outcome(_figures(models, held), curve)
    return outcomes


def _figures(models: dict[str, Model], held: h.Surveys) -> tuple[float, float]:
    later = [scan for scan in h.uji("1", 1)[1] if scan.device_type == LATER_PHONE]
    return fmean(h.error(models[p], held[p]) for p in held), h.error(models[LATER_PHONE], later)


def _everyone(clients: dict[str, h.Surveys]) -> h.Surveys:
    return {name: own for phone in clients.values() for name, own in phone.items()}


def _split(scans: list[Scan], seed: int) -> tuple[dict[str, h.Surveys], h.Surveys]:
    """Each phone's clients, and its held-out scans."""
    phones = defaultdict(list)
    for scan in scans:
        phones[str(scan.device_type)].append(scan)
    clients, held = {}, {}
    for rank, phone in enumerate(sorted(phones, key=lambda phone: -len(phones[phone]))):
        shuffled = h.points(phones[phone], seed)
        held[phone], kept = (h.flat(shuffled[: len(shuffled) // 4]), shuffled[len(shuffled) // 4 :])
        clients[phone] = h.deal(h.flat(kept), 2 if rank < 3 else 1, seed, phone)
    return clients, held
