"""Models run on ONNX Runtime."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnxruntime

from flocate.model.inference import OUTPUTS
from flocate.runtimes import description


class Runner:
    def __init__(self, data: bytes) -> None:
        self.about = description.unseal(data, ".onnx")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # a fix is far too small to share out
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])

    def summary(self, aps: list[int], loss: list[int]) -> Sequence[float]:
        summary: list[float] = self._run(OUTPUTS[:1], aps, loss)[0].tolist()
        return summary

    def outputs(self, aps: list[int], loss: list[int]) -> Sequence[Any]:
        summary, *others = self._run(OUTPUTS, aps, loss)
        return summary.tolist(), *others

    def _run(self, names: Sequence[str], aps: list[int], loss: list[int]) -> Any:
        inputs = {"aps": np.array(aps, np.int32), "loss": np.array(loss, np.int32)}
        return self._session.run(names, inputs)
