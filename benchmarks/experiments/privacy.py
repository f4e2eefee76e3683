"""Privacy against error (Poor), on all of UJI. The noise is real, so no rerun is the same."""

from dataclasses import replace

from benchmarks.datasets import load
from benchmarks.experiments import harness as h
from flocate.errors import FlocateError
from flocate.evaluation import plots
from flocate.learning import recipe, surveyors
from flocate.learning.local import LocalFleet

EPSILONS = (1, 2, 4, 8, 16, 32)


def run() -> h.Result:
    train, test = load("uji")
    surveys, private = surveyors.split(train), recipe.load("private")
    assert private.privacy
    terms = private.privacy
    settings = {
        f"{e} per scan": replace(private, privacy=replace(terms, epsilon=e)) for e in EPSILONS
    }
    words = {"name": "stochastic", "bits": 32}
    settings["8 per scan, with 4 noisy rounds"] = replace(private, rounds=4, compression=words)
    settings["8 per device"] = replace(private, privacy=replace(terms, per="device"))
    rows, curve = [], []
    for name, chosen in settings.items():
        try:
            models = [h.released(LocalFleet(surveys).run(chosen, seed=s)).model for s in h.SEEDS]
        except FlocateError:
            rows.append([name, "no model: nothing clears the threshold", "", ""])
            continue
        scores = [h.accuracy(model, test) for model in models]
        means = [score.mean or 0 for score in scores]
        floors = h.spread([score.floor_rate or 0 for score in scores], 1, 100)
        covered = h.spread([score.radius_rate or 0 for score in scores], 1, 100)
        rows.append([name, h.spread(means), floors, covered])
        if name.endswith("per scan") and chosen.privacy:
            curve.append((chosen.privacy.epsilon, sum(means) / len(means)))
    header = ["ε", "Mean error (m)", "Floor right (%)", "Within the radius (%)"]
    figure = plots.lines(
        {"private": curve}, "Privacy against error", "ε per scan", "mean error (m)"
    )
    return h.Result(h.table(header, rows), {"": figure})
