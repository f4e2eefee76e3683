"""Inference traced into a graph, for the TFLite and ONNX writers to translate.

A `Tensor` acts like a NumPy array, and remembers the operation that made it. It carries the value
that it has on an example scan, which gives its type and shape.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flocate.model.inference import OUTPUTS, infer

EXAMPLE_READINGS = 64  # the inputs' length, until a caller resizes them


def _binary(op: str, swap: bool = False) -> Callable[["Tensor", Any], "Tensor"]:
    def method(self: "Tensor", other: Any) -> "Tensor":
        a, b = (constant(other), self) if swap else (self, constant(other))
        return _node(op, getattr(operator, op)(a.value, b.value), a, b)

    return method


@dataclass(eq=False)
class Tensor:
    op: str
    value: NDArray[Any]
    inputs: tuple["Tensor", ...] = ()
    setting: Any = None  # the axis of a "take", or the shape of a "reshape"
    name: str = ""

    __add__, __radd__ = _binary("add"), _binary("add", swap=True)
    __sub__, __rsub__ = _binary("sub"), _binary("sub", swap=True)
    __mul__, __rmul__ = _binary("mul"), _binary("mul", swap=True)
    __truediv__, __rtruediv__ = _binary("truediv"), _binary("truediv", swap=True)
    __matmul__ = dot = _binary("matmul")  # NumPy's dot starts sooner than its @

    def __len__(self) -> int:
        return len(self.value)

    def take(self, indices: "Tensor", axis: int) -> "Tensor":
        if self.op == "cast":  # pick the bytes, then widen those alone
            return self.inputs[0].take(indices, axis).as_float()
        return Tensor("take", self.value.take(indices.value, axis), (self, indices), axis)

    def reshape(self, *shape: int) -> "Tensor":
        """The number of readings varies, so it may appear only as -1."""
        if shape == (-1,) and self.value.ndim == 1:
            return self
        source = self.inputs[0] if self.op == "reshape" else self
        return Tensor("reshape", self.value.reshape(shape), (source,), shape)

    def as_float(self) -> "Tensor":
        if self.value.dtype == np.float32:
            return self
        return _node("cast", self.value.astype(np.float32), self)


def constant(value: Any) -> Tensor:
    if isinstance(value, Tensor):
        return value
    return _node("constant", np.float32(value) if isinstance(value, int | float) else value)


def _node(op: str, value: Any, *inputs: Tensor) -> Tensor:
    return Tensor(op, np.asarray(value), inputs)


class GraphOps:
    def relu(self, x: Tensor) -> Tensor:
        return _node("relu", x.value, x)

    def sqrt(self, x: Tensor) -> Tensor:
        return _node("sqrt", x.value, x)

    def softmax(self, x: Tensor) -> Tensor:
        return _node("softmax", x.value, x)

    def total(self, x: Tensor) -> Tensor:
        return _node("total", x.value.sum(axis=0), x)

    def largest(self, x: Tensor) -> Tensor:
        return _node("largest", x.value.max(), x)

    def top(self, x: Tensor, count: int) -> Tensor:
        return _node("top", np.zeros(min(count, len(x)), np.int32), x)

    def heaviest(self, labels: Tensor, weights: Tensor, count: int) -> Tensor:
        sums = _node("sum_by", np.zeros(count, np.float32), labels, weights)
        return _node("argmax", np.int32(0), sums)

    def where_equal(self, labels: Tensor, label: Tensor, values: Tensor) -> Tensor:
        return values * _node("equal", labels.value == 0, labels, label).as_float()

    def join(self, vector: Tensor, scalars: Sequence[Any]) -> Tensor:
        parts = [vector, *(constant(scalar).as_float().reshape(1) for scalar in scalars)]
        return _node("join", np.concatenate([part.value for part in parts]), *parts)


def trace(engine: str, tables: dict[str, Any]) -> tuple[list[Tensor], list[Tensor]]:
    """The graph's inputs and its outputs."""
    example = np.ones(EXAMPLE_READINGS, np.int32)
    inputs = [Tensor("input", example, name=name) for name in ("aps", "loss")]
    constants = {
        name: constant(table).as_float() if table.dtype == np.int8 else constant(table)
        for name, table in tables.items()
    }
    with np.errstate(all="ignore"):  # only the example's types and shapes matter
        outputs = list(infer(engine, constants, GraphOps(), *inputs))
    for output, name in zip(outputs, OUTPUTS, strict=True):
        output.name = name
    return inputs, outputs


def in_order(outputs: Iterable[Tensor]) -> list[Tensor]:
    """Every tensor that the outputs need, each after its inputs."""
    seen: dict[Tensor, None] = {}

    def visit(tensor: Tensor) -> None:
        if tensor not in seen:
            for source in tensor.inputs:
                visit(source)
            seen[tensor] = None

    for output in outputs:
        visit(output)
    return list(seen)
