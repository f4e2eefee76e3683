"""The papers' models against the default, on all of UJI with its 18 real surveyors."""

from benchmarks.datasets import load
from benchmarks.experiments import harness as h
from benchmarks.experiments.baselines import Setting
from flocate.evaluation import errors_of, plots
from flocate.learning import recipe, surveyors
from flocate.learning.local import LocalFleet

ROUNDS = 150


def run() -> h.Result:
    train, test = load("uji")
    surveys, rows, errors = surveyors.split(train), [], {}
    recipes = {  # at their best settings in `tuning`
        "fedloc": Setting(0.03, 5, False).recipe("fedloc", rounds=ROUNDS),
        "fedloc-3d": Setting(0.03, 5, True).recipe("fedloc-3d", rounds=ROUNDS),
        "default": recipe.load(),
    }
    for name, chosen in recipes.items():
        means, floors, megabytes = [], [], []
        for seed in h.SEEDS:
            fleet = LocalFleet(surveys)
            model = h.released(fleet.run(chosen, seed=seed)).model
            scored = h.accuracy(model, test)
            means.append(scored.mean or 0)
            floors.append(scored.floor_rate or 0)
            megabytes.append(fleet.bytes_up / len(surveys) / 1e6)
        rows.append([name, h.spread(means), h.spread(floors, 1, 100), f"{max(megabytes):.1f}"])
        locator = model.locator()
        errors[name] = [e or 0 for e in errors_of(test, [locator.locate(s.rss) for s in test])]
    header = ["Recipe", "Mean error (m)", "Floor right (%)", "Up per device (MB)"]
    return h.Result(h.table(header, rows), {"": plots.error_cdf(errors, "UJI, the last seed")})
