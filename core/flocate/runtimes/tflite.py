"""Models run on LiteRT, or on its forerunner tflite-runtime."""

import struct
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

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
        return self._run(aps, loss, False)

    def outputs(self, aps: list[int], loss: list[int]) -> Sequence[Any]:
        return self._run(aps, loss, True)

    def _run(self, aps: list[int], loss: list[int], everything: bool) -> list[Any]:
        # Finer lengths are no quicker: each interpreter pushes the others out of the CPU's cache.
        padding = -len(aps) % (16 << (len(aps) >> 6).bit_length())
        idle = self._idle[len(aps) + padding]
        try:
            one = idle.pop()  # no other thread has it until it is put back
        except IndexError:
            one = _Interpreter(self._data, len(aps) + padding)
        one.pack(one.aps(), 0, *aps, *(NO_AP,) * padding)
        one.pack(one.loss(), 0, *loss, *(NOT_HEARD,) * padding)
        one.invoke()
        results: list[Any] = one.summary().tolist()
        if everything:
            results = [results, *(view().copy() for view in one.others)]
        idle.append(one)
        return results


class _Interpreter:
    """Its tensors are reached through functions that return views, which must not be kept."""

    def __init__(self, data: bytes, readings: int) -> None:
        interpreter = lite.Interpreter(model_content=data, num_threads=1)
        inputs = [tensor["index"] for tensor in interpreter.get_input_details()]
        outputs = [tensor["index"] for tensor in interpreter.get_output_details()]
        for tensor in inputs:
            interpreter.resize_tensor_input(tensor, [readings])
        interpreter.allocate_tensors()
        self.aps, self.loss, self.summary, *self.others = map(interpreter.tensor, inputs + outputs)
        self.pack, self.invoke = struct.Struct(f"{readings}i").pack_into, interpreter.invoke
