"""The multilayer perceptron that every network here is made of: ReLU between linear layers."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from flocate.learning.arrays import Array, Generator, Weights
from flocate.learning.parts import check

WIDEST = 1024
DEEPEST = 4


def check_hidden(widths: Sequence[int]) -> None:
    check(
        0 < len(widths) <= DEEPEST and all(0 < width <= WIDEST for width in widths),
        f"hidden must give 1 to {DEEPEST} layers of 1 to {WIDEST} units",
    )


def shapes(*widths: int) -> list[tuple[int, ...]]:
    return [shape for pair in pairwise(widths) for shape in (pair, pair[1:])]


def start(wanted: Sequence[tuple[int, ...]], rng: Generator) -> Weights:
    """He et al., Delving Deep into Rectifiers, 2015."""
    return [
        rng.standard_normal(shape, np.float32) * (2 / shape[0]) ** 0.5
        if len(shape) == 2
        else np.zeros(shape, np.float32)
        for shape in wanted
    ]


def forward(weights: Weights, inputs: Array) -> list[Array]:
    """Each layer's input, and last the output."""
    values = [inputs]
    for depth in range(0, len(weights), 2):
        value = values[-1] @ weights[depth]
        value += weights[depth + 1]
        values.append(value if depth + 2 == len(weights) else np.maximum(value, 0, out=value))
    return values


def gradient(
    weights: Weights, inputs: Array, slope: Callable[[Array], Array], clip: float | None, scans: int
) -> Weights:
    """Summed over the inputs and divided by `scans`. `slope` gives the loss's, at the output."""
    *values, output = forward(weights, inputs)
    slopes = [slope(output)]
    for value, matrix in zip(values[:0:-1], weights[-2:0:-2], strict=True):
        slopes.insert(0, (slopes[0] @ matrix.T) * (value > 0))
    factor = np.full(len(inputs), 1 / scans, np.float32)
    if clip is not None:
        # One scan's gradient is an outer product, so its length needs no matrix (Goodfellow,
        # Efficient Per-Example Gradient Computations, 2015).
        squares = sum(
            ((value**2).sum(axis=1) + 1) * (each**2).sum(axis=1)
            for value, each in zip(values, slopes, strict=True)
        )
        factor *= clip / np.maximum(np.sqrt(squares), clip)
    return [
        layer
        for value, each in zip(values, slopes, strict=True)
        for layer in ((value.T * factor) @ each, factor @ each)
    ]


def softmax(logits: Array) -> Array:
    """By row, in place. The floor keeps out denormal numbers, which are very slow."""
    logits -= logits.max(axis=1, keepdims=True)
    np.exp(np.maximum(logits, -30, out=logits), out=logits)
    logits /= logits.sum(axis=1, keepdims=True)
    return logits
