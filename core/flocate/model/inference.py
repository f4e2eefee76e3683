"""Inference, written once. NumPy runs it; for TFLite and ONNX it is traced into a graph.

It may use only what `flocate.runtimes.graph` can trace. The order of the work is: shortlist tiles,
score their cells by the map and the network, and sum the posterior up. On arrays this small each
operation costs about the same, so whatever can be worked out beforehand is in `tables`.
docs/models.md explains the formulas.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from flocate.model import regression

Array = Any  # a NumPy array, or the tensor that stands for one in a graph
Tables = Mapping[str, Array]  # int8 tables are read as float32

TILE_CELLS = 16
SHORTLIST_ZONES = 12

NO_AP = 0  # the access point, and...
NOT_HEARD = 128  # ...the loss, that pad a scan to a fixed length

OUTPUTS = ("summary", "probabilities", "cells", "layers", "rooms", "tiles")


class Ops(Protocol):
    """What inference needs beyond arithmetic, `@`, and the methods dot, take and reshape."""

    def relu(self, x: Array) -> Array: ...

    def sqrt(self, x: Array) -> Array: ...

    def softmax(self, x: Array) -> Array: ...

    def total(self, x: Array) -> Array:
        """The sum along the first axis."""

    def largest(self, x: Array) -> Array: ...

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
    summary = ops.join(on_layer.dot(cells), [layer, room, probabilities.dot(fits)])
    return summary, probabilities, cells, layers, rooms, tiles


def _map(t: Tables, ops: Ops, aps: Array, loss: Array) -> Candidates:
    weights = t["weight"].take(loss, 0)  # (readings,)
    strengths = t["strength"].take(loss, 0)
    weight, length = ops.total(weights), ops.sqrt(strengths.dot(strengths))
    shared = None
    if "band" in t:  # a cell is judged only on the bands that both it and the scan listened on
        bands = t["band"].take(aps, 0)
        readings = ops.total(bands) + t["always_listened"]
        listened = readings / (readings + 1e-6)
        shares = (strengths * strengths).dot(bands) / (length * length)
        shared = ops.sqrt(t["tile_shares"].dot(listened) * t["tile_covered"].dot(shares))
    tiles, blocks = _shortlist(t, ops, aps, weights, shared)
    count = len(tiles) * TILE_CELLS

    # The arrays of this paragraph are (readings, cells), until `weights` sums over the readings.
    chance = t["chance"].take(blocks, 0).reshape(-1, count)
    residual = t["signal"].take(blocks, 0).reshape(-1, count) + t["reading"].take(loss, 0)
    usual = ops.relu(chance)
    found = weights.dot(usual)
    offset = weights.dot(usual * residual) / (t["offset_prior"] - found)
    residual = residual + offset
    misfit = residual * residual + t["width"]
    match = weights.dot((chance + t["floor"]) / (misfit * misfit)) * t["match_scale"]

    expected = t["expected"].take(tiles, 0)
    if "band" in t:
        expected = expected.reshape(count, -1).dot(listened)
        covered = t["covered"].take(tiles, 0).reshape(count, -1).dot(weights.dot(bands))
        match = match * weight / covered
    evidence = match + found - expected.reshape(-1) + offset * offset * t["offset_cost"]
    scores = evidence * (t["sharpness"] / (weight + t["few_readings"]))
    scores = scores + t["prior"].take(tiles, 0).reshape(-1)
    if "hidden_weights" in t:
        scores = scores + _network(t, ops, aps, strengths, length, tiles)

    # One floor up, the same access points are heard at much the same signal, but the strongest
    # are others. So the fit also asks for a likeness in strengths, which the strongest dominate.
    likeness = strengths.dot(t["strength_profile"].take(blocks, 0))
    likeness = likeness if shared is None else likeness / shared.take(tiles, 0)
    fit = ops.largest(likeness) * t["fit_scale"] / (length * (weight + t["fit_readings"]))
    return Candidates(tiles, scores, match * fit)


def _shortlist(
    t: Tables, ops: Ops, aps: Array, weights: Array, shared: Array | None
) -> tuple[Array, Array]:
    """The tiles most like the scan, and (readings, tiles) the blocks that hold the map there.

    Profiles are of one length, so their products with the scan rank as cosines do. Where bands
    are known, `shared` is what is left of the two lengths on the bands in common.
    """
    if "zone_profile" not in t:
        likeness = weights.dot(t["profile"].take(aps, 0))
        tiles = ops.top(likeness if shared is None else likeness / shared, len(t["shortlist"]))
        return tiles, t["block"].take(t["first_block"].take(aps, 0) + tiles, 0)
    zones = ops.top(weights.dot(t["zone_profile"].take(aps, 0)), SHORTLIST_ZONES)
    rows = t["zone_row"].take(aps, 0).take(zones, 1)
    tiles = t["zone_tiles"].take(zones, 0).reshape(-1)
    likeness = weights.dot(t["profile"].take(rows, 0).reshape(-1, len(tiles)))
    likeness = likeness if shared is None else likeness / shared.take(tiles, 0)
    best = ops.top(likeness, len(t["shortlist"]))
    return tiles.take(best, 0), t["block"].take(rows, 0).reshape(-1, len(tiles)).take(best, 1)


def _network(t: Tables, ops: Ops, aps: Array, inputs: Array, length: Array, tiles: Array) -> Array:
    hidden = inputs.dot(t["hidden_weights"].take(aps, 0)) * (t["hidden_scale"] / length)
    hidden = ops.relu(hidden + t["hidden_bias"])
    factors = t["output_weights"].take(tiles, 0).reshape(-1, len(hidden)).dot(hidden)
    return (t["output_mix"].take(tiles, 0) @ factors.reshape(len(tiles), -1, 1)).reshape(-1)


ENGINES: dict[str, Callable[[Tables, Ops, Array, Array], Candidates]] = {
    "map": _map,
    "regression": lambda *given: Candidates(*regression.score(*given)),
}
