"""What is trained, and how it becomes a model."""

from typing import Protocol

from flocate.learning.arrays import Array, Generator, Weights
from flocate.learning.examples import Batch
from flocate.learning.frame import Frame
from flocate.model.package import Model
from flocate.model.radiomap import RadioMap
from flocate.site import Site


class Network(Protocol):
    fused: bool  # whether its model includes the radio map

    def shapes(self, frame: Frame) -> list[tuple[int, ...]]:
        """The shape of each array of weights."""

    def start(self, frame: Frame, rng: Generator, last: tuple[Frame, Weights] | None) -> Weights:
        """The first weights, which may take over what an earlier run learned."""

    def gradient(self, weights: Weights, frame: Frame, batch: Batch, clip: float | None) -> Weights:
        """Of the batch's mean loss. With `clip`, no scan's own gradient is longer than that."""

    def predict(self, weights: Weights, frame: Frame, inputs: Array) -> tuple[Array, Array]:
        """Each scan's layer and position, as in Frame.labels."""

    def model(self, weights: Weights, frame: Frame, radio_map: RadioMap, site: Site) -> Model:
        """What devices will run."""
