"""A traced graph as an ONNX file, in standard operators."""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from flocate.runtimes import About, description
from flocate.runtimes.graph import Tensor, in_order, trace

OPSET = 16  # the first in which a scatter can add
IR_VERSION = 8

_PLAIN = {
    "add": "Add",
    "sub": "Sub",
    "mul": "Mul",
    "truediv": "Div",
    "matmul": "MatMul",
    "relu": "Relu",
    "sqrt": "Sqrt",
    "softmax": "Softmax",
    "equal": "Equal",
}


def write(about: About, tables: dict[str, Any]) -> bytes:
    inputs, outputs = trace(about["engine"], tables)
    graph = _Graph()
    for tensor in in_order(outputs):
        graph.add(tensor)
    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "flocate",
            [_declare(tensor, ["readings"]) for tensor in inputs],
            [_declare(tensor, list(tensor.value.shape)) for tensor in outputs],
            graph.constants,
        ),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="flocate",
    )
    text = description.encode(about | {"suffix": ".onnx"})
    helper.set_model_props(model, {"flocate": text.decode()})
    return description.seal(model.SerializeToString())


def _declare(tensor: Tensor, shape: list[Any]) -> ValueInfoProto:
    kind = helper.np_dtype_to_tensor_dtype(tensor.value.dtype)
    return helper.make_tensor_value_info(tensor.name, kind, shape)


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._names: dict[Tensor, str] = {}

    def add(self, tensor: Tensor) -> None:
        name = self._names[tensor] = tensor.name or f"t{len(self._names)}"
        sources = [self._names[source] for source in tensor.inputs]

        def node(op: str, *sources: str, to_name: str = name, **attributes: Any) -> None:
            self.nodes.append(helper.make_node(op, sources, [to_name], **attributes))

        def constant(value: Any) -> str:
            self.constants.append(numpy_helper.from_array(value, f"{name}_constant"))
            return f"{name}_constant"

        match tensor.op:
            case "input":
                pass
            case "constant":
                self.constants.append(numpy_helper.from_array(tensor.value, name))
            case "take":
                node("Gather", *sources, axis=tensor.setting)
            case "reshape":
                node("Reshape", *sources, constant(np.array(tensor.setting, np.int64)))
            case "cast":
                node("Cast", *sources, to=TensorProto.FLOAT)
            case "total":
                node("ReduceSum", *sources, constant(np.zeros(1, np.int64)), keepdims=0)
            case "largest":
                node("ReduceMax", *sources, keepdims=0)
            case "top":
                sources.append(constant(np.array([len(tensor)], np.int64)))
                results = [f"{name}_values", f"{name}_wide"]
                self.nodes.append(helper.make_node("TopK", sources, results))
                node("Cast", f"{name}_wide", to=TensorProto.INT32)
            case "sum_by":
                node("ScatterElements", constant(tensor.value), *sources, reduction="add")
            case "argmax":
                node("ArgMax", *sources, to_name=f"{name}_wide", keepdims=0)
                node("Cast", f"{name}_wide", to=TensorProto.INT32)
            case "join":
                node("Concat", *sources, axis=0)
            case _:
                node(_PLAIN[tensor.op], *sources)
