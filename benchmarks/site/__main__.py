"""The long runs: `python -m benchmarks.site [NAME ...]`."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache

from benchmarks import datasets
from benchmarks.site import scenarios, schedules
from flocate.generated import TINY, Building
from flocate.learning import surveyors
from flocate.scans import Scan
from flocate_coordinator.coordinator import BUSY_POLL_SECONDS, POLL_SECONDS


def _uji() -> tuple[scenarios.Surveys, list[Scan]]:
    train, test = datasets.load("uji")
    return surveyors.split(train), test


def _small(devices: int) -> scenarios.Surveys:
    scans = Building(0, replace(TINY, rooms_per_side=3, scans=max(360, 10 * devices))).survey()
    return {f"d{i:04}": scans[i::devices] for i in range(devices)}


@cache
def _calm() -> list[float]:
    return scenarios.undisturbed(*_uji())


def _against_calm(error: float) -> str:
    return f"exact sum; {error:.2f} m, {error / _calm()[0] - 1:+.1%} against an undisturbed run"


def new_point() -> str:
    error, megabytes, seconds = _calm()
    return (
        f"{seconds:.1f} s (up to {POLL_SECONDS - BUSY_POLL_SECONDS} s more on an idle site); "
        f"{error:.2f} m before it; the largest agent {megabytes:.0f} MB"
    )


def thousand() -> str:
    figures = []
    for devices in (100, 1000):
        per_task, megabytes, seconds = scenarios.crowded(_small(devices), scenarios.recipe(5))
        each = ", ".join(f"{kind} {size:,.0f}" for kind, size in sorted(per_task.items()))
        figures.append(f"{devices}: {seconds:.0f} s, coordinator {megabytes:.0f} MB, bytes {each}")
    return "; ".join(figures)


def endurance() -> str:
    samples = scenarios.enduring(_small(3), 50, scenarios.recipe(20))
    names = ("coordinator memory", "its disk", "agent memory", "its disk")
    rows = zip(names, samples[24], samples[-1], strict=True)
    return "rounds 500 and 1,000: " + ", ".join(f"{n} {a:.1f} and {b:.1f} MB" for n, a, b in rows)


RUNS: dict[str, Callable[[], str]] = {
    "new-point": new_point,
    "schedules": schedules.measure,
    "kills": lambda: _against_calm(scenarios.killed(*_uji(), kills=30)),
    "dropouts": lambda: _against_calm(scenarios.dropouts(*_uji())),
    "thousand": thousand,
    "backup": lambda: f"exact sum; {scenarios.restored(_uji()[0]):,} scans sent again",
    "cluster": lambda: f"exact sum; done {scenarios.clustered(_uji()[0]):.0f} s after the kill",
    "endurance": endurance,
}


def main(names: list[str] | None = None) -> None:
    print("| Run | Result |\n|---|---|")
    for name in names or RUNS:
        print(f"| {name} | {RUNS[name]()} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
