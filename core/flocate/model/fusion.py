"""The network, quantized, and laid over the radio map's tiles so that their scores can be added."""

import numpy as np
from numpy.typing import NDArray

from flocate.model.cells import Cells
from flocate.model.geometry import Indices, around, distances, nearest, split
from flocate.model.inference import TILE_CELLS
from flocate.model.network import INPUT_LENGTH, Network
from flocate.model.radiomap import RadioMap
from flocate.model.steps import Tables, as_bytes, as_floats

WEIGHT_STEPS = 4  # to one standard deviation of the weights
OUTPUT_RANK = 4  # a tile's logits vary smoothly, so a few factors give all of them
MIX_STEPS = 16


def network_tables(
    network: Network, radio_map: RadioMap, tiled: Indices, fusion: float
) -> tuple[NDArray[np.float32], Tables]:
    """The output bias by tile and cell, and the rest of the network."""
    weights = np.vstack([network.output_weights, network.output_bias]).T * fusion
    weights = _interpolate(weights - weights.mean(axis=0), network.cells, radio_map.cells)[tiled]
    known = {name: i for i, name in enumerate(network.aps)}
    rows = [-1] + [known.get(name, -1) for name in radio_map.aps]
    hidden = np.pad(network.hidden_weights, ((0, 1), (0, 0)))[rows]

    # A ReLU passes scales through, so both layers' steps move into one vector before it.
    hidden_step, output_step = _step(hidden), _step(weights[..., :-1].reshape(-1, len(hidden.T)))
    outputs = weights[..., :-1] / output_step
    basis = np.linalg.eigh(outputs @ outputs.transpose(0, 2, 1))[1][..., -OUTPUT_RANK:]
    mix = np.rint(basis * TILE_CELLS**0.5 * MIX_STEPS)
    factors = np.linalg.pinv(mix / MIX_STEPS) @ outputs
    return weights[..., -1], {
        "hidden_weights": as_bytes(hidden / hidden_step),
        "hidden_scale": as_floats(INPUT_LENGTH * hidden_step * output_step / MIX_STEPS),
        "hidden_bias": as_floats(network.hidden_bias * output_step / MIX_STEPS),
        "output_weights": as_bytes(factors),
        "output_mix": as_bytes(mix),
    }


def _interpolate(values: NDArray[np.float32], source: Cells, target: Cells) -> NDArray[np.float32]:
    """Values on the network's grid, at the map's cells."""

    matched = source.match(target)
    result = values[matched] * (matched >= 0)[:, None]
    sources = dict(source.by_layer())
    for layer, own in target.by_layer():
        grid = sources.get(layer, own[:0])
        if not layer.located or len(grid) < 2:
            continue
        pitch = np.median(nearest(source.xy[grid], source.xy[grid], 1)[1])
        for group in split(target.xy[own], 256):
            cells = own[group]
            near = np.union1d(
                grid[around(target.xy[cells], source.xy[grid], pitch)], matched[cells]
            )
            spread = (distances(target.xy[cells], source.xy[near]) / pitch) ** 2
            kernel = np.exp(-np.minimum(3 * (spread - spread.min(axis=1, keepdims=True)), 30))
            result[cells] = kernel @ values[near] / kernel.sum(axis=1, keepdims=True)
    return result


def _step(weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """A quantization step for each column."""
    step = np.maximum(weights.std(axis=0) / WEIGHT_STEPS, np.abs(weights).max(axis=0) / 100)
    return as_floats(step + 1e-9)
