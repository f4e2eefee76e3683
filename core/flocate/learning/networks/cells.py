"""flocate's own network: a softmax over cells, taught a Gaussian about each scan's position."""

from dataclasses import dataclass

import numpy as np

from flocate.learning.arrays import Array, Generator, Weights
from flocate.learning.examples import Batch
from flocate.learning.frame import Frame
from flocate.learning.networks import perceptron
from flocate.model.network import Network
from flocate.model.package import Model
from flocate.model.radiomap import RadioMap
from flocate.site import Site

TARGET_PITCHES = 0.9  # the Gaussian's deviation


@dataclass
class Cells:
    hidden: int = 64
    fused = True

    def __post_init__(self) -> None:
        perceptron.check_hidden([self.hidden])

    def shapes(self, frame: Frame) -> list[tuple[int, ...]]:
        return perceptron.shapes(len(frame.aps), self.hidden, len(frame.cells))

    def start(self, frame: Frame, rng: Generator, last: tuple[Frame, Weights] | None) -> Weights:
        weights = perceptron.start(self.shapes(frame), rng)
        if last:
            old_frame, old = last
            aps = np.array([old_frame.ap_numbers.get(name, -1) for name in frame.aps])
            cells = old_frame.cells.match(frame.cells)
            weights[0][aps >= 0] = old[0][aps[aps >= 0]]
            weights[1][:] = old[1]
            weights[2][:, cells >= 0] = old[2][:, cells[cells >= 0]]
            weights[3][cells >= 0] = old[3][cells[cells >= 0]]
        return weights

    def gradient(self, weights: Weights, frame: Frame, batch: Batch, clip: float | None) -> Weights:
        def slope(logits: Array) -> Array:
            chances = perceptron.softmax(logits)
            cells, own = (table[batch.layer] for table in frame.by_layer)
            x, y = (frame.spots[:, i].take(cells) - batch.xy[:, i, None] for i in (0, 1))
            closeness = (x * x + y * y) / (-2 * (TARGET_PITCHES * frame.pitch) ** 2)
            targets = perceptron.softmax(np.where(own, closeness, -np.inf))
            scan, column = np.nonzero(targets > 1e-4)
            chances[scan, cells[scan, column]] -= targets[scan, column]
            return chances

        return perceptron.gradient(weights, batch.inputs, slope, clip, len(batch.inputs))

    def predict(self, weights: Weights, frame: Frame, inputs: Array) -> tuple[Array, Array]:
        chances = perceptron.softmax(perceptron.forward(weights, inputs)[-1])
        starts = frame.by_layer[0][:, 0]
        layer = np.add.reduceat(chances, starts, axis=1).argmax(axis=1)
        chances *= frame.cells.layer == layer[:, None]
        mean = chances @ frame.spots / chances.sum(axis=1, keepdims=True)
        return layer, np.where(
            frame.located[layer, None], mean, frame.spots[chances.argmax(axis=1)]
        )

    def model(self, weights: Weights, frame: Frame, radio_map: RadioMap, site: Site) -> Model:
        return Model.build(radio_map, Network(frame.aps, frame.cells, *weights), site=site)
