"""How the baselines were set for all of UJI: on training points held out of its building 1."""

from itertools import product

from benchmarks.experiments import harness as h
from benchmarks.experiments.baselines import TUNING_SEED, Setting
from flocate.evaluation import plots
from flocate.learning import surveyors
from flocate.learning.local import LocalFleet

RATES, COORDINATORS_RATES, ROUNDS = (0.01, 0.03, 0.1), (1, 5, 10), 60


def run() -> h.Result:
    shuffled = h.points(h.uji("1")[0], TUNING_SEED)
    held, train = h.flat(shuffled[::5]), h.flat(p for i, p in enumerate(shuffled) if i % 5)
    fleet, rows, lines = LocalFleet(surveyors.split(train)), [], {}
    for name, augment, pace in product(("fedloc", "fedloc-3d"), (False, True), COORDINATORS_RATES):
        recipes = (Setting(rate, pace, augment).recipe(name, rounds=ROUNDS) for rate in RATES)
        trials = (h.Trial(each, fleet, train, TUNING_SEED).run(0, ROUNDS) for each in recipes)
        errors = [h.error(trial.model(), held) for trial in trials]
        label = f"{name}{', augmented' * augment}, coordinator's rate {pace}"
        rows.append([label, *(f"{error:.2f}" for error in errors)])
        if pace == COORDINATORS_RATES[1]:
            lines[label] = list(zip(RATES, errors, strict=True))
    figure = plots.lines(lines, "Tuning the baselines", "device's rate", "mean error (m)")
    return h.Result(h.table(["Error (m) at device's rate", *map(str, RATES)], rows), {"": figure})
