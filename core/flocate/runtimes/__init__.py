"""The three ways to store and run a model. A file's suffix picks the module, imported on demand."""

from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple, Protocol, cast

from flocate.errors import FlocateError

About = dict[str, Any]  # a model's description, as JSON


class Runner(Protocol):
    """A loaded model. Threads may share it."""

    about: About

    def summary(self, aps: list[int], loss: list[int]) -> Sequence[float]:
        """The first of `inference.OUTPUTS`."""

    def outputs(self, aps: list[int], loss: list[int]) -> Sequence[Any]:
        """All of `inference.OUTPUTS`."""


class _Format(NamedTuple):
    runner: str
    runs_on: tuple[str, ...]  # any one of these packages
    extra: str
    writer: str
    written_with: str


_FORMATS = {  # fastest first
    ".tflite": _Format(
        "tflite", ("ai_edge_litert", "tflite_runtime"), "litert", "tflite_writer", "flatbuffers"
    ),
    ".onnx": _Format("onnx", ("onnxruntime",), "onnx", "onnx_writer", "onnx"),
    ".npz": _Format("npz", ("numpy",), "", "npz", "numpy"),
}


def available() -> tuple[str, ...]:
    """The suffixes that this installation can run, fastest first."""
    return tuple(suffix for suffix, form in _FORMATS.items() if any(map(find_spec, form.runs_on)))


def exportable() -> tuple[str, ...]:
    """The suffixes that this installation can write."""
    return tuple(s for s in (".npz", ".tflite", ".onnx") if find_spec(_FORMATS[s].written_with))


def load(data: bytes, suffix: str) -> Runner:
    form = _format(suffix)
    try:
        return cast(Runner, import_module(f"{__name__}.{form.runner}").Runner(data))
    except ImportError:
        raise FlocateError(
            f"No runtime for {suffix} models is installed. "
            f"Run pip install '.[{form.extra}]' in flocate's checkout, or use model.npz."
        ) from None


def writer(suffix: str) -> Callable[[About, dict[str, Any]], bytes]:
    form = _format(suffix)
    try:
        module = import_module(f"{__name__}.{form.writer}")
    except ImportError:
        raise FlocateError(
            f"Writing {suffix} models needs {form.written_with}. "
            "Run pip install '.[coordinator]' in flocate's checkout."
        ) from None
    return cast(Callable[[About, dict[str, Any]], bytes], module.write)


def _format(suffix: str) -> _Format:
    if suffix.lower() not in _FORMATS:
        raise FlocateError(
            f"A model's name ends in .npz, .tflite or .onnx, not {suffix!r}. Give one of those."
        )
    return _FORMATS[suffix.lower()]
