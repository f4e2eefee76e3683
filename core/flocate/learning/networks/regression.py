"""FedLoc: one perceptron that gives the position, and here the level too.

Cheng et al., Providing Location Information at Edge Networks, 2022, section II.
"""

from dataclasses import dataclass

import numpy as np

from flocate.learning.arrays import Array, Generator, Weights
from flocate.learning.examples import Batch
from flocate.learning.frame import Frame
from flocate.learning.networks import export, perceptron
from flocate.model.package import Model
from flocate.model.radiomap import RadioMap
from flocate.site import Site


@dataclass
class Regression:
    hidden: tuple[int, ...] = (128, 64)
    fused = False

    def __post_init__(self) -> None:
        perceptron.check_hidden(self.hidden)

    def shapes(self, frame: Frame) -> list[tuple[int, ...]]:
        return perceptron.shapes(len(frame.aps), *self.hidden, 2 + len(frame.cells.layers))

    def start(self, frame: Frame, rng: Generator, last: tuple[Frame, Weights] | None) -> Weights:
        """An earlier run's weights are taken over if they stand for the same things."""
        export.require_coordinates(frame)
        if last and last[0].packed == frame.packed:
            return last[1]
        return perceptron.start(self.shapes(frame), rng)

    def gradient(self, weights: Weights, frame: Frame, batch: Batch, clip: float | None) -> Weights:
        def slope(output: Array) -> Array:
            position = distance_slope(output[:, :2], batch.xy / frame.extent)
            return np.hstack([position, level_slope(output[:, 2:], batch.layer)])

        return perceptron.gradient(weights, batch.inputs, slope, clip, len(batch.inputs))

    def predict(self, weights: Weights, frame: Frame, inputs: Array) -> tuple[Array, Array]:
        output = perceptron.forward(weights, inputs)[-1]
        return output[:, 2:].argmax(axis=1), output[:, :2] * frame.extent

    def model(self, weights: Weights, frame: Frame, radio_map: RadioMap, site: Site) -> Model:
        *body, matrix, bias = weights
        classifier, regressor = [*body, matrix[:, 2:], bias[2:]], [*body, matrix[:, :2], bias[:2]]
        return export.model(frame, classifier, [regressor], site)


def distance_slope(xy: Array, true_xy: Array) -> Array:
    """Of the error itself, rounded off near zero so that training can settle."""
    miss = xy - true_xy
    slope: Array = miss / np.sqrt((miss**2).sum(axis=1, keepdims=True) + 0.01)
    return slope


def level_slope(logits: Array, layer: Array) -> Array:
    """Of the cross-entropy of a softmax."""
    chances = perceptron.softmax(logits)
    chances[np.arange(len(layer)), layer] -= 1
    return chances
