"""Accuracy beside the central kNN, the radius, scans from outside the survey, and damaged sites.

Models are trained by the default recipe, one device for each surveyor, in memory. The sums are
the same as over MQTT. Name parts to run only those: sets, outside, robustness.
"""

import random
import sys
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from statistics import fmean, geometric_mean

import numpy as np

from benchmarks import datasets
from benchmarks.knn import BEST_K, SparseKnn
from flocate import Fix, Locator, runtimes
from flocate.evaluation import errors_of, measure
from flocate.learning import recipe, surveyors
from flocate.learning.local import LocalFleet
from flocate.model.package import Model
from flocate.scans import Scan
from flocate.site import Site

DRAWS = 5  # of which access points die or move


def federate(scans: Sequence[Scan]) -> list[Model]:
    """The radio map alone, then the fused model."""
    fleet = LocalFleet(surveyors.split(scans))
    return [candidate.model for candidate in fleet.run(recipe.load(), Site(), 0)]


@cache
def models(name: str) -> list[Model]:
    return federate(datasets.load(name)[0])


@cache
def peer(name: str) -> SparseKnn:
    return SparseKnn(datasets.load(name)[0], BEST_K[name])


def fixes(locator: Locator | SparseKnn, scans: Sequence[Scan]) -> list[Fix]:
    return [locator.locate(scan.rss) for scan in scans]


def sets() -> None:
    print(
        "| Set | kNN | Map | Fused | ÷ kNN | Level right | Within radius | Error by radius: "
        "least, most quarter | `ok` | Runtimes agree | Largest file as sent |"
    )
    print("|---" * 11 + "|")
    ratios = []
    for name in datasets.SETS:
        test, (first, model) = datasets.load(name)[1], models(name)
        files = {suffix: model.to_bytes(suffix) for suffix in runtimes.available()}
        found, *others = (fixes(Locator.from_bytes(d, s), test) for s, d in files.items())
        agree = fmean(
            all(map(_same, [a] * len(b), b)) for a, *b in zip(found, *others, strict=True)
        )
        theirs, alone = (measure(test, fixes(x, test)) for x in (peer(name), first.locator()))
        ours = measure(test, found)
        order = np.argsort([fix.radius or np.inf for fix in found])
        errors = np.array(errors_of(test, found), float)
        quarters = [part.mean() for part in np.array_split(errors[order], 4)]
        ratios.append(ours.mean / theirs.mean)
        print(
            f"| {name} | {theirs.mean:.2f} m | {alone.mean:.2f} m | {ours.mean:.2f} m "
            f"| {ratios[-1]:.3f} | {ours.floor_rate or 1:.1%} | {ours.radius_rate:.1%} "
            f"| {quarters[0]:.1f}, {quarters[-1]:.1f} m "
            f"| {fmean(fix.status == 'ok' for fix in found):.1%} | {agree:.1%} "
            f"| {max(len(zlib.compress(data)) for data in files.values()) / 1024:.0f} KiB |",
            flush=True,
        )
    print(f"\nGeometric mean of error ÷ kNN's: {geometric_mean(ratios):.3f}\n")


def _same(a: Fix, b: Fix) -> bool:
    apart = np.hypot((a.x or 0) - (b.x or 0), (a.y or 0) - (b.y or 0))
    return (a.building, a.floor) == (b.building, b.floor) and bool(apart <= 0.1)


def outside() -> None:
    train, test = datasets.load("uji")
    rates = []
    for level in sorted({(scan.building, scan.floor) for scan in train}):
        model = federate([scan for scan in train if (scan.building, scan.floor) != level])[-1]
        ok = np.array([fix.status == "ok" for fix in fixes(model.locator(), test)])
        there = np.array([(scan.building, scan.floor) == level for scan in test])
        rates.append((1 - ok[there].mean(), ok[~there].mean()))
    flagged, passed = np.transpose(rates)
    print("| Each UJI level left out in turn | Mean | Worst level |\n|---|---|---|")
    print(f"| Its scans not `ok` | {flagged.mean():.1%} | {flagged.min():.1%} |")
    print(f"| Other scans `ok` | {passed.mean():.1%} | {passed.min():.1%} |\n")


Damage = Callable[[dict[str, float]], dict[str, float]]


def _half_dead(aps: list[str], rng: random.Random) -> Damage:
    dead = set(rng.sample(aps, len(aps) // 2))
    return lambda rss: {name: dbm for name, dbm in rss.items() if name not in dead}


def _tenth_moved(aps: list[str], rng: random.Random) -> Damage:
    """Each takes the place of another."""
    moved = rng.sample(aps, len(aps) // 10)
    names = dict(zip(moved, moved[1:] + moved[:1], strict=True))
    return lambda rss: {names.get(name, name): dbm for name, dbm in rss.items()}


def _weak(aps: list[str], rng: random.Random) -> Damage:
    """What falls below -100 dBm is not heard."""
    return lambda rss: {name: dbm - 10 for name, dbm in rss.items() if dbm - 10 >= -100}


def robustness() -> None:
    test, locator = datasets.load("uji")[1], models("uji")[-1].locator()
    print("| UJI | kNN | flocate | ÷ kNN | Mean radius | Within radius |\n" + "|---" * 6 + "|")
    for label, damage, draws in (
        ("Undamaged", lambda *_: dict, 1),
        ("Half the APs dead", _half_dead, DRAWS),
        ("A tenth moved", _tenth_moved, DRAWS),
        ("A device 10 dB weak", _weak, 1),
    ):
        harms = [damage(sorted(locator.aps), random.Random(seed)) for seed in range(draws)]
        scans = [replace(scan, rss=harm(scan.rss)) for harm in harms for scan in test]
        found = fixes(locator, scans)
        ours, theirs = measure(scans, found), measure(scans, fixes(peer("uji"), scans))
        print(
            f"| {label} | {theirs.mean:.2f} m | {ours.mean:.2f} m | {ours.mean / theirs.mean:.2f} "
            f"| {fmean(fix.radius for fix in found if fix.radius):.1f} m | {ours.radius_rate:.1%} |"
        )
    print()


def main() -> None:
    parts = {"sets": sets, "outside": outside, "robustness": robustness}
    for name in sys.argv[1:] or parts:
        parts[name]()


if __name__ == "__main__":
    main()
