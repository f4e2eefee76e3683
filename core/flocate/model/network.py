"""The network as inference sees it: one hidden layer, and a softmax over coarse cells."""

from dataclasses import dataclass

import numpy as np

from flocate.model.cells import Cells
from flocate.model.radiomap import Matrix, RadioMap

INPUT_LENGTH = 2.0


@dataclass(frozen=True, eq=False)
class Network:
    """Its access points and cells need not be the radio map's: a model matches them up."""

    aps: list[str]
    cells: Cells
    hidden_weights: Matrix  # (aps, hidden)
    hidden_bias: Matrix  # (hidden,)
    output_weights: Matrix  # (hidden, cells)
    output_bias: Matrix  # (cells,)

    def logits(self, inputs: Matrix) -> Matrix:
        hidden = np.maximum(inputs @ self.hidden_weights + self.hidden_bias, 0)
        logits: Matrix = hidden @ self.output_weights + self.output_bias
        return logits


def strength(signal_dbm: Matrix) -> Matrix:
    """Signal on a scale that favours near access points, as in Torres-Sospedra et al. 2015."""
    return np.maximum((signal_dbm + 105) / 60, 0.02) ** 2


def features(signal_dbm: Matrix) -> Matrix:
    """The network's input, from (scans, aps) dBm with NaN where nothing was heard."""
    inputs = np.fmax(strength(signal_dbm), 0)
    length = np.sqrt(np.einsum("...i,...i", inputs, inputs))[..., None]
    inputs *= INPUT_LENGTH / np.maximum(length, 1e-6)
    return inputs


def output_pitch(radio_map: RadioMap) -> float:
    """Metres between the network's cells."""
    return float(np.clip(0.8 * radio_map.spacing, 2, 5))


def output_cells(radio_map: RadioMap) -> Cells:
    return radio_map.places.grid(output_pitch(radio_map), 0.8 * radio_map.spacing)
