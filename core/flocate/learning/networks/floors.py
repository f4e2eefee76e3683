"""FedLoc-3D: a classifier for the level, then a perceptron for each level's positions.

Cheng et al., Providing Location Information at Edge Networks, 2022, section IV. The paper trains
them one after the other. They share no weights, so here the same rounds train them side by side,
and no device has to say which levels it has been on.
"""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from flocate.learning.arrays import Array, Weights
from flocate.learning.examples import Batch
from flocate.learning.frame import Frame
from flocate.learning.networks import export, fedova, perceptron
from flocate.learning.networks.regression import Regression, distance_slope, level_slope
from flocate.model.package import Model
from flocate.model.radiomap import RadioMap
from flocate.site import Site


@dataclass
class Floors(Regression):
    hidden: tuple[int, ...] = (64, 32)
    classifier: Literal["softmax", "fedova"] = "softmax"

    def shapes(self, frame: Frame) -> list[tuple[int, ...]]:
        layers = len(frame.cells.layers)
        outputs = [*([layers] if self.classifier == "softmax" else [1] * layers), *[2] * layers]
        return [s for n in outputs for s in perceptron.shapes(len(frame.aps), *self.hidden, n)]

    def gradient(self, weights: Weights, frame: Frame, batch: Batch, clip: float | None) -> Weights:
        classifiers, regressors = self._split(weights, frame)
        if clip is not None:  # a scan moves every classifier, and one regressor
            clip /= (len(classifiers) + 1) ** 0.5
        slopes, scans = [], len(batch.inputs)
        for number, own in enumerate(classifiers):
            slope = partial(level_slope, layer=batch.layer)
            if self.classifier == "fedova":
                slope = partial(fedova.slope, here=batch.layer == number)
            slopes += perceptron.gradient(own, batch.inputs, slope, clip, scans)
        for number, own in enumerate(regressors):
            here = batch.layer == number
            slope = partial(distance_slope, true_xy=batch.xy[here] / frame.extent)
            # Each level's own mean, unless every scan's part must be bounded.
            count = max(int(here.sum()), 1) if clip is None else scans
            slopes += perceptron.gradient(own, batch.inputs[here], slope, clip, count)
        return slopes

    def predict(self, weights: Weights, frame: Frame, inputs: Array) -> tuple[Array, Array]:
        classifiers, regressors = self._split(weights, frame)
        layer = np.hstack([perceptron.forward(own, inputs)[-1] for own in classifiers]).argmax(1)
        xy = np.zeros((len(inputs), 2), np.float32)
        for number, own in enumerate(regressors):
            xy[layer == number] = perceptron.forward(own, inputs[layer == number])[-1]
        return layer, xy * frame.extent

    def model(self, weights: Weights, frame: Frame, radio_map: RadioMap, site: Site) -> Model:
        classifiers, regressors = self._split(weights, frame)
        return export.model(frame, fedova.side_by_side(classifiers), regressors, site)

    def _split(self, weights: Weights, frame: Frame) -> tuple[list[Weights], list[Weights]]:
        arrays, layers = 2 * len(self.hidden) + 2, len(frame.cells.layers)
        perceptrons = [weights[start : start + arrays] for start in range(0, len(weights), arrays)]
        return perceptrons[:-layers], perceptrons[-layers:]
