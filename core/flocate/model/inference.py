"""Inference, written once. NumPy runs it; for TFLite and ONNX it is traced into a graph.

It may use only what `flocate.runtimes.graph` can trace. The order of the work is: shortlist tiles,
score their cells by the map and the network, and sum the posterior up. On arrays this small each
operation costs about the same, so whatever can be worked out beforehand is in `tables`.
docs/models.md explains the formulas.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

Array = Any  # a NumPy array, or the tensor that stands for one in a graph
Tables = Mapping[str, Array]  # int8 tables are read as float32

TILE_CELLS = 16
SHORTLIST_TILES = 10
SHORTLIST_ZONES = 12

NO_AP = 0  # the access point, and...
NOT_HEARD = 128  # ...the loss, that pad a scan to a fixed length

OUTPUTS = ("summary", "probabilities", "cells", "layers", "rooms", "tiles")


class Ops(Protocol):
    """What inference needs beyond arithmetic, `@`, and the methods take, reshape and argmax."""

    def relu(self, x: Array) -> Array: ...

    def sqrt(self, x: Array) -> Array: ...

    def softmax(self, x: Array) -> Array: ...

    def total(self, x: Array) -> Array:
        """The sum of a vector."""

    def top(self, x: Array, count: int) -> Array:
        """The indices of the largest values, in any order."""

    def heaviest(self, labels: Array, weights: Array, count: int) -> Array:
        """The label, of 0 to count - 1, whose weights add up to most."""

    def where_equal(self, labels: Array, label: Array, values: Array) -> Array:
        """The values that have this label, and zeros for the others."""

    def join(self, vector: Array, scalars: Sequence[Array]) -> Array: ...


class Candidates(NamedTuple):
    """What an engine makes of a scan."""

    tiles: Array  # (tiles,): rows of the tables "cell", "layer" and "room"
    scores: Array  # (tiles × cells in a tile,): log probabilities, give or take a constant
    fits: Array  # like scores: how well the scan fits there, from 0 to about 1


def infer(engine: str, t: Tables, ops: Ops, aps: Array, loss: Array) -> tuple[Array, ...]:
    """OUTPUTS, from each reading's access point and its loss, which is minus its dBm."""
    tiles, scores, fits = ENGINES[engine](t, ops, aps, loss)
    probabilities = ops.softmax(scores)
    cells = t["cell"].take(tiles, 0).reshape(-1, 4)  # 1, x, y, x² + y²
    layers = t["layer"].take(tiles, 0).reshape(-1)
    rooms = t["room"].take(tiles, 0).reshape(-1)
    layer_count, room_count = len(t["layers"]), len(t["rooms"])
    on_layer, layer, room = probabilities, 0, 0
    if layer_count > 1:
        layer = ops.heaviest(layers, probabilities, layer_count)
        on_layer = ops.where_equal(layers, layer, probabilities)
    if room_count > 1:
        room = ops.heaviest(rooms, on_layer, room_count)
    summary = ops.join(on_layer @ cells, [layer, room, probabilities @ fits])
    return summary, probabilities, cells, layers, rooms, tiles


def _map(t: Tables, ops: Ops, aps: Array, loss: Array) -> Candidates:
    weights = t["weight"].take(loss, 0) * t["trust"].take(aps, 0)  # (readings,)
    tiles, blocks = _shortlist(t, ops, aps, weights)
    count = len(tiles) * TILE_CELLS

    # (readings, cells)
    chance = t["chance"].take(blocks, 0).reshape(-1, count)
    usual = ops.relu(chance)
    residual = t["signal"].take(blocks, 0).reshape(-1, count) + t["reading"].take(loss, 0)
    found = weights @ usual
    offset = weights @ (usual * residual) / (t["offset_prior"] - found)
    residual = residual + offset
    misfit = residual * residual + t["width"]
    match = weights @ ((chance + t["floor"]) / (misfit * misfit))

    expected = t["expected"].take(tiles, 0)
    if "band" in t:
        heard = ops.total(t["band"].take(aps, 0))
        expected = expected @ (heard / (heard + 1e-6))
    scale = t["sharpness"] / (ops.total(weights) + t["few_readings"])
    match = match * t["match_scale"]
    evidence = match + found - expected.reshape(-1) + offset * offset * t["offset_cost"]
    scores = evidence * scale + t["prior"].take(tiles, 0).reshape(-1)
    if "hidden_weights" in t:
        scores = scores + _network(t, ops, aps, loss, tiles)
    return Candidates(tiles, scores, match * scale)


def _shortlist(t: Tables, ops: Ops, aps: Array, weights: Array) -> tuple[Array, Array]:
    """The tiles most like the scan, and (readings, tiles) the blocks that hold the map there."""
    if "zone_profile" not in t:
        tiles = ops.top(weights @ t["profile"].take(aps, 0), SHORTLIST_TILES)
        return tiles, t["block"].take(aps, 0).take(tiles, 1)
    zones = ops.top(weights @ t["zone_profile"].take(aps, 0), SHORTLIST_ZONES)
    rows = t["zone_row"].take(aps, 0).take(zones, 1)
    tiles = t["zone_tiles"].take(zones, 0).reshape(-1)
    best = ops.top(weights @ t["profile"].take(rows, 0).reshape(-1, len(tiles)), SHORTLIST_TILES)
    return tiles.take(best, 0), t["block"].take(rows, 0).reshape(-1, len(tiles)).take(best, 1)


def _network(t: Tables, ops: Ops, aps: Array, loss: Array, tiles: Array) -> Array:
    inputs = t["strength"].take(loss, 0)
    scale = t["hidden_scale"] / ops.sqrt(inputs @ inputs)
    hidden = ops.relu(inputs @ t["hidden_weights"].take(aps, 0) * scale + t["hidden_bias"])
    factors = t["output_weights"].take(tiles, 0).reshape(-1, len(hidden)) @ hidden
    return (t["output_mix"].take(tiles, 0) @ factors.reshape(len(tiles), -1, 1)).reshape(-1)


ENGINES: dict[str, Callable[[Tables, Ops, Array, Array], Candidates]] = {"map": _map}
