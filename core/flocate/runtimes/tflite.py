"""Models run on LiteRT, or on its forerunner tflite-runtime."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from flocate.model.inference import NO_AP, NOT_HEARD
from flocate.runtimes import description

try:
    from ai_edge_litert import interpreter as lite
except ImportError:
    from tflite_runtime import interpreter as lite


class Runner:
    """Resizing an interpreter costs more than a fix, so there is one for each of a few lengths."""

    def __init__(self, data: bytes) -> None:
        self.about = description.unseal(data, ".tflite")
        self._data = data
        self._idle: defaultdict[int, list[_Interpreter]] = defaultdict(list)

    def summary(self, aps: list[int], loss: list[int]) -> Sequence[float]:
        summary: list[float] = self._run(aps, loss, 1)[0].tolist()
        return summary

    def outputs(self, aps: list[int], loss: list[int]) -> Sequence[Any]:
        summary, *others = self._run(aps, loss, None)
        return summary.tolist(), *others

    def _run(self, aps: list[int], loss: list[int], outputs: int | None) -> list[Any]:
        step = 4 << (len(aps) >> 5).bit_length()
        padding = -len(aps) % step
        idle = self._idle[len(aps) + padding]
        try:
            interpreter = idle.pop()  # no other thread has it until it is put back
        except IndexError:
            interpreter = _Interpreter(self._data, len(aps) + padding)
        interpreter.set(interpreter.aps, np.array(aps + [NO_AP] * padding, np.int32))
        interpreter.set(interpreter.loss, np.array(loss + [NOT_HEARD] * padding, np.int32))
        interpreter.invoke()
        results = list(map(interpreter.get, interpreter.outputs[:outputs]))
        idle.append(interpreter)
        return results


class _Interpreter:
    def __init__(self, data: bytes, readings: int) -> None:
        interpreter = lite.Interpreter(
            model_content=data,
            num_threads=1,
        )
        self.aps, self.loss = (tensor["index"] for tensor in interpreter.get_input_details())
        self.outputs = [tensor["index"] for tensor in interpreter.get_output_details()]
        for tensor in (self.aps, self.loss):
            interpreter.resize_tensor_input(tensor, [readings])
        interpreter.allocate_tensors()
        self.set, self.invoke, self.get = (
            interpreter.set_tensor,
            interpreter.invoke,
            interpreter.get_tensor,
        )
