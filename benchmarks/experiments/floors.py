"""Floor classifiers (Cheng et al., figure 5): UJI building 1, 16 clients."""

from benchmarks.experiments import baselines
from benchmarks.experiments import harness as h
from benchmarks.experiments.baselines import Outcome, Setting
from flocate.evaluation import plots
from flocate.learning import recipe
from flocate.learning.local import LocalFleet
from flocate.scans import Scan

ROUNDS, CLIENTS = 60, 16
GRID = (
    Setting(0.03, 1, True),
    Setting(0.1, 1, True),
    Setting(0.03, 3, True),
    Setting(0.1, 1, False),
)


def run() -> h.Result:
    train, test = h.uji("1")
    tuned, ours = baselines.tune(_attempt, GRID, lambda o: -o.figures[0]), h.curves()["default"]
    for seed in h.SEEDS:
        for scenario, surveys in _scenarios(train, seed).items():
            model = h.released(LocalFleet(surveys).run(recipe.load(), seed=seed)).model
            ours[scenario].append(h.accuracy(model, test).floor_rate or 0)
    rows = [[name, *method.cells(1)] for name, method in tuned.items()]
    rows += [[f"default, {name}", h.spread(rates, 1, 100), ""] for name, rates in ours.items()]
    lines = {name: method.line() for name, method in tuned.items()}
    figure = plots.lines(lines, "Floor right", "round", "share of validation scans")
    return h.Result(h.table(["Method", "Floor right (%)", "Setting"], rows), {"": figure})


def _attempt(setting: Setting, seed: int) -> dict[str, Outcome]:
    (train, test), outcomes = h.uji("1"), {}
    for scenario, surveys in _scenarios(train, seed).items():
        for classifier in ("softmax", "fedova"):
            network = {"name": "floors", "hidden": [32], "classifier": classifier}
            chosen = setting.recipe("fedloc-3d", rounds=ROUNDS, network=network)
            trial = h.Trial(chosen, LocalFleet(surveys), train, seed)
            curve = trial.watch(0, ROUNDS, test, figure=1)
            rate = h.accuracy(trial.model(), test).floor_rate or 0
            outcomes[f"{classifier}, {scenario}"] = Outcome([100 * rate], curve)
    return outcomes


def _scenarios(train: list[Scan], seed: int) -> dict[str, h.Surveys]:
    floors = sorted({scan.floor or 0 for scan in train})
    one_each: h.Surveys = {}
    for floor in floors:
        own = [scan for scan in train if scan.floor == floor]
        one_each |= h.deal(own, CLIENTS // len(floors), seed, f"floor-{floor}")
    return {
        "central": {"all": train},
        "all floors each": h.deal(train, CLIENTS, seed),
        "one floor each": one_each,
    }
