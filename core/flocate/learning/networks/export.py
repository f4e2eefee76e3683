"""Perceptrons, quantized into the tables of `flocate.model.regression`."""

from collections.abc import Sequence

import numpy as np

from flocate.errors import FlocateError
from flocate.learning.arrays import Array, Weights
from flocate.learning.frame import Frame
from flocate.model.inference import NOT_HEARD
from flocate.model.network import INPUT_LENGTH, strength
from flocate.model.package import Model
from flocate.site import Site


def require_coordinates(frame: Frame) -> None:
    if not frame.located.all():
        raise FlocateError(
            "This recipe learns coordinates, and some rooms were surveyed without any. "
            "Use the default recipe."
        )


def model(frame: Frame, classifier: Weights, regressors: Sequence[Weights], site: Site) -> Model:
    """`regressors` are one for each layer, or one for all. They give metres over `frame.extent`."""
    tiled, own = frame.by_layer
    spots, variance = frame.spots[tiled], (0.6 * frame.pitch) ** 2
    loss = np.arange(NOT_HEARD + 1, dtype=np.float32)
    tables = {
        "strength": (strength(-loss) * (loss < NOT_HEARD)).astype(np.float32),
        "regressor": np.arange(len(tiled), dtype=np.int32) % len(regressors),
        "gaussian_slopes": (spots * frame.extent / variance).astype(np.float32),
        "gaussian_bias": np.where(own, -(spots**2).sum(2) / 2 / variance, -1e9).astype(np.float32),
        **_stack("level", [classifier]),
        **_stack("position", regressors),
    }
    return Model.assemble("regression", tables, frame.aps, frame.cells, tiled, site)


def _stack(name: str, perceptrons: Sequence[Weights]) -> dict[str, Array]:
    tables = {}
    for depth in range(len(perceptrons[0]) // 2):
        weights = np.stack([each[2 * depth] for each in perceptrons], axis=1)
        if depth == 0:  # the engine's inputs have length 1, and its access point 0 is padding
            weights = np.pad(INPUT_LENGTH * weights, ((1, 0), (0, 0), (0, 0)))
        scale = np.abs(weights).max(axis=0) / 127 + np.float32(1e-12)
        tables[f"{name}_weights_{depth}"] = np.rint(weights / scale).astype(np.int8)
        tables[f"{name}_scale_{depth}"] = scale
        tables[f"{name}_bias_{depth}"] = np.stack([each[2 * depth + 1] for each in perceptrons])
    return tables
