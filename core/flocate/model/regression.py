"""The engine of the papers' recipes: one perceptron picks the level, and another gives a position.

Like `inference`, it is traced into graphs. The position becomes a Gaussian over the level's cells,
so that rooms, the radius and tracking follow as they do for the radio map.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flocate.model.inference import Array, Ops, Tables


def score(t: "Tables", ops: "Ops", aps: "Array", loss: "Array") -> tuple["Array", "Array", "Array"]:
    """The fields of `inference.Candidates`. Each level is one tile."""
    inputs = t["strength"].take(loss, 0)
    inputs = inputs / ops.sqrt(inputs @ inputs)

    def perceptron(name: str, pick: Callable[["Array", int], "Array"]) -> "Array":
        """Tables hold a stack of perceptrons, as (inputs, stack, outputs); `pick` chooses one."""
        value, depth = inputs, 0
        while f"{name}_weights_{depth}" in t:
            weights = t[f"{name}_weights_{depth}"]
            scale, bias = (pick(t[f"{name}_{x}_{depth}"], 0).reshape(-1) for x in ("scale", "bias"))
            if depth:
                value = ops.relu(value)
            else:
                weights = weights.take(aps, 0)
            value = value @ pick(weights, 1).reshape(-1, len(bias)) * scale + bias
            depth += 1
        return value

    tile = ops.top(perceptron("level", lambda table, _: table), 1)
    regressor = t["regressor"].take(tile, 0)
    xy = perceptron("position", lambda table, axis: table.take(regressor, axis))
    slopes = t["gaussian_slopes"].take(tile, 0).reshape(-1, 2)
    scores = slopes @ xy + t["gaussian_bias"].take(tile, 0).reshape(-1)
    return tile, scores, scores * 0 + 1  # a perceptron cannot tell that a scan fits nowhere
