"""Equal care for baselines: each method gets the best of a grid, chosen on a seed of its own."""

from collections.abc import Callable, Sequence
from functools import cache
from statistics import fmean
from typing import Any, NamedTuple

from benchmarks.experiments import harness as h
from flocate.learning import recipe
from flocate.learning.recipe import Recipe

TUNING_SEED = 100


class Setting(NamedTuple):
    rate: float
    coordinators_rate: float
    augment: bool

    def recipe(self, name: str, **changes: Any) -> Recipe:
        return recipe.load(
            name,
            work={"steps": 10, "batch": 32, "augment": self.augment},
            solver={"name": "sgd", "rate": self.rate},
            optimiser={"name": "fedavg", "rate": self.coordinators_rate},
            **changes,
        )

    def __str__(self) -> str:
        return f"{self.rate:g}, {self.coordinators_rate:g}{', augmented' * self.augment}"


GRID = (
    Setting(0.003, 1, True),
    Setting(0.01, 1, True),
    Setting(0.03, 1, True),
    Setting(0.01, 3, True),
    Setting(0.01, 3, False),
    Setting(0.01, 6, True),
)
# H-FedTLLoc's first phase, whatever the setting of its second.
GLOBAL = Setting(0.01, 3, True)


class Outcome(NamedTuple):
    figures: Sequence[float]
    curve: dict[int, float]  # by round


class Tuned(NamedTuple):
    setting: Setting
    outcomes: list[Outcome]  # by seed

    def cells(self, digits: int = 2) -> list[str]:
        columns = zip(*(outcome.figures for outcome in self.outcomes), strict=True)
        return [*(h.spread(column, digits) for column in columns), str(self.setting)]

    def line(self) -> list[tuple[float, float]]:
        return [(x, fmean(each.curve[x] for each in self.outcomes)) for x in self.outcomes[0].curve]


def tune(
    attempt: Callable[[Setting, int], dict[str, Outcome]],
    grid: Sequence[Setting] = GRID,
    loss: Callable[[Outcome], float] = lambda outcome: outcome.figures[0],
) -> dict[str, Tuned]:
    """`attempt` runs every method with one setting and one seed."""
    attempt, tuned = cache(attempt), {}
    for method in attempt(grid[0], TUNING_SEED):
        scores = {setting: loss(attempt(setting, TUNING_SEED)[method]) for setting in grid}
        setting = min(scores, key=scores.__getitem__)
        tuned[method] = Tuned(setting, [attempt(setting, seed)[method] for seed in h.SEEDS])
    return tuned
