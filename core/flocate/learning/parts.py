"""Finds the parts that a recipe names: flocate's own, or one from an installed package.

A part is a dataclass whose fields are its settings. Each kind of part has a folder here, whose
`__init__` says what a part of that kind must do. A package adds one through the entry point group
`flocate.<kind>`.
"""

from importlib import import_module
from typing import Any

from flocate.errors import FlocateError
from flocate.records import from_plain

# A part as a recipe gives it: its name alone, or a mapping with `name` and the part's settings.
Part = Any

_OWN = {
    "network": {"cells": "Cells", "regression": "Regression", "floors": "Floors"},
    "solver": {"sgd": "Sgd", "fedprox": "FedProx", "fednova": "FedNova"},
    "optimiser": {"fedavg": "FedAvg", "fedadam": "FedAdam", "fedadagrad": "FedAdagrad"},
    "weighting": {"scans": "Scans", "equal": "Equal", "hull": "Hull", "coverage": "Coverage"},
    "compression": {"stochastic": "Stochastic", "lattice": "Lattice"},
    "aggregation": {"mean": "Mean", "median": "Median", "trimmed-mean": "TrimmedMean"},
    "scheduler": {
        "random": "Random",
        "round-robin": "RoundRobin",
        "proportional-fair": "ProportionalFair",
        "age": "Age",
    },
    "tuner": {"fedtune": "FedTune", "frugal": "Frugal"},
    "refinement": {
        "device-types": "DeviceTypes",
        "recent": "Recent",
        "pseudo-labels": "PseudoLabels",
    },
}
KINDS = tuple(_OWN)


def build(kind: str, part: Part, source: str = "the recipe") -> Any:
    """A fresh instance of the part, with its settings checked."""
    settings = dict(part) if isinstance(part, dict) else {"name": part}
    name = settings.pop("name", None)
    if not isinstance(name, str):
        raise FlocateError(
            f"{source}: the {kind} has no name. Give it one, such as {_first(kind)}."
        )
    return from_plain(settings, _find(kind, name, source), f"{source}: {kind} {name!r}")


def check(holds: bool, rule: str) -> None:
    """For a part's `__post_init__`: refuse settings that break the rule."""
    if not holds:
        raise FlocateError(rule)


def _find(kind: str, name: str, source: str) -> Any:
    if name in _OWN[kind]:
        module = import_module(f"flocate.learning.{kind}s.{name.replace('-', '_')}")
        return getattr(module, _OWN[kind][name])
    installed = import_module("importlib.metadata").entry_points(group=f"flocate.{kind}")
    if name not in installed.names:
        known = ", ".join([*_OWN[kind], *sorted(installed.names)])
        raise FlocateError(
            f"{source}: there is no {kind} {name!r}. Install its package, or choose from {known}."
        )
    return installed[name].load()


def _first(kind: str) -> str:
    return next(iter(_OWN[kind]))
