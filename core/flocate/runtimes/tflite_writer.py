"""A traced graph as a TFLite file, in built-in operators, written without TensorFlow.

A table is a dict from a field's number in TFLite's schema.fbs to its value.
"""

from typing import Any

import flatbuffers
import numpy as np

from flocate.runtimes import About, description
from flocate.runtimes.graph import Tensor, constant, in_order, trace

Table = dict[int, Any]

_TYPES = {"float32": 0, "int32": 2, "bool": 6, "int8": 9}

_DEQUANTIZE = 6  # XNNPACK runs this in place of a cast, and faster. Its version 2 takes int8.

# BuiltinOperator, BuiltinOptions, and the options' fields.
_OPERATORS: dict[str, tuple[int, int, Table]] = {
    "add": (0, 11, {}),
    "sub": (41, 28, {}),
    "mul": (18, 21, {}),
    "truediv": (42, 29, {}),
    "matmul": (126, 101, {}),
    "relu": (19, 0, {}),
    "sqrt": (75, 0, {}),
    "softmax": (25, 9, {0: np.float32(1)}),  # beta: its default, 0, makes all cells equal
    "equal": (71, 0, {}),
    "take": (36, 23, {}),
    "reshape": (22, 0, {}),
    "cast": (53, 0, {}),
    "total": (74, 27, {}),
    "largest": (82, 27, {}),
    "top": (48, 0, {}),
    "sum_by": (122, 0, {}),
    "argmax": (56, 40, {0: np.int8(_TYPES["int32"])}),
    "join": (2, 10, {}),
}


def write(about: About, tables: dict[str, Any]) -> bytes:
    inputs, outputs = trace(about["engine"], tables)
    graph = _Graph()
    for tensor in in_order([*inputs, *outputs]):
        graph.add(tensor)
    ends = [np.array([graph.numbers[t] for t in side], np.int32) for side in (inputs, outputs)]
    text = np.frombuffer(description.encode(about | {"suffix": ".tflite"}), np.uint8)
    model = {
        0: np.uint32(3),
        1: [
            {0: np.int8(code), 2: np.int32(2 if code == _DEQUANTIZE else 1), 3: np.int32(code)}
            for code in graph.codes
        ],
        2: [{0: graph.tensors, 1: ends[0], 2: ends[1], 3: graph.operators, 4: "flocate"}],
        4: [*graph.buffers, {0: text}],
        6: [{0: "flocate", 1: np.uint32(len(graph.buffers))}],
    }
    builder = flatbuffers.Builder(1 << 20)
    builder.Finish(_pack(builder, model), b"TFL3")
    return description.seal(bytes(builder.Output()))


class _Graph:
    def __init__(self) -> None:
        self.tensors: list[Table] = []
        self.buffers: list[Table] = [{}]
        self.operators: list[Table] = []
        self.codes: list[int] = []
        self.numbers: dict[Tensor, int] = {}

    def add(self, tensor: Tensor) -> int:
        """Write a tensor, and whatever makes it, unless it is there. Returns its number."""
        if tensor in self.numbers:
            return self.numbers[tensor]
        sources, results = list(tensor.inputs), [tensor]
        if tensor.op in ("input", "constant"):
            return self._declare(tensor)
        code, options_type, options = _OPERATORS[tensor.op]
        match tensor.op:
            case "matmul" if min(source.value.ndim for source in sources) < 2:
                a, b = sources  # TFLite multiplies only matrices
                a = a.reshape(1, -1) if a.value.ndim == 1 else a
                b = b.reshape(-1, 1) if b.value.ndim == 1 else b
                product = (a @ b).reshape(*tensor.value.shape)
                self.numbers[tensor] = self.add(product)
                return self.numbers[tensor]
            case "cast" if sources[0].value.dtype == np.int8:
                code = _DEQUANTIZE
            case "take":
                options = {0: np.int32(tensor.setting)}
            case "reshape":
                sources.append(constant(np.array(tensor.setting, np.int32)))
            case "total" | "largest" | "argmax":
                sources.append(constant(np.zeros(1, np.int32)))
            case "top":
                sources.append(constant(np.int32(len(tensor))))
                results.insert(0, Tensor("values", np.zeros(len(tensor), np.float32)))
            case "sum_by":
                shape = constant(np.array([len(tensor)], np.int32))
                sources = [sources[0].reshape(-1, 1), sources[1], shape]
        if code not in self.codes:
            self.codes.append(code)
        operator = {
            0: np.uint32(self.codes.index(code)),
            1: np.array([self.add(source) for source in sources], np.int32),
            2: np.array([self._declare(result) for result in results], np.int32),
        }
        self.operators.append(
            operator | ({3: np.uint8(options_type), 4: options} if options_type else {})
        )
        return self.numbers[tensor]

    def _declare(self, tensor: Tensor) -> int:
        table = {
            0: np.array(tensor.value.shape, np.int32),
            1: np.int8(_TYPES[tensor.value.dtype.name]),
            3: tensor.name or f"t{len(self.tensors)}",
        }
        if tensor.value.dtype == np.int8:  # a scale of 1, from 0
            table[4] = {2: np.ones(1, np.float32), 3: np.zeros(1, np.int64)}
        if tensor.op == "input":
            table[7] = np.array([-1], np.int32)
        if tensor.op == "constant":
            table[2] = np.uint32(len(self.buffers))
            self.buffers.append({0: np.frombuffer(tensor.value.tobytes(), np.uint8)})
        self.numbers[tensor] = len(self.tensors)
        self.tensors.append(table)
        return self.numbers[tensor]


def _pack(builder: Any, value: Any) -> Any:
    """Write text, an array, a list of tables or a table. Returns its offset."""
    if isinstance(value, str):
        return builder.CreateString(value)
    if isinstance(value, np.ndarray):
        builder.Prep(16, value.nbytes)  # kernels read buffers in place, and need them aligned
        return builder.CreateNumpyVector(value)
    if isinstance(value, list):
        offsets = [_pack(builder, item) for item in value]
        builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            builder.PrependUOffsetTRelative(offset)
        return builder.EndVector()
    children = {k: _pack(builder, v) for k, v in value.items() if not isinstance(v, np.generic)}
    builder.StartObject(max(value, default=-1) + 1)
    for slot, field in value.items():
        if slot in children:
            builder.PrependUOffsetTRelativeSlot(slot, children[slot], 0)
        else:
            getattr(builder, f"Prepend{field.dtype.name.title()}Slot")(slot, field.item(), None)
    return builder.EndObject()
