"""Models as NumPy archives, run on NumPy alone."""

import io
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np

from flocate.errors import FlocateError
from flocate.model.inference import Array, infer
from flocate.runtimes import About, description

LARGEST_BYTES = 1 << 30  # unpacked; a site ten times UJIIndoorLoc takes a fortieth of this

_ZERO = np.zeros((), np.float32)


def write(about: About, tables: dict[str, Any]) -> bytes:
    file = io.BytesIO()
    np.savez_compressed(file, about=np.frombuffer(description.encode(about), np.uint8), **tables)
    return file.getvalue()


def read(data: bytes) -> tuple[About, dict[str, Any]]:
    try:
        if (
            sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).filelist)
            > LARGEST_BYTES
        ):
            raise FlocateError("The model unpacks to more than 1 GiB. Split the site in two.")
        tables = dict(np.load(io.BytesIO(data)))
        about = description.decode(tables.pop("about").tobytes())
        if sorted(tables) != about["tables"]:
            raise description.damaged(".npz")
    except FlocateError:
        raise
    except Exception:  # zipfile, zlib and NumPy each have several ways of saying "damaged"
        raise description.damaged(".npz") from None
    return about, tables


class NumpyOps:
    sqrt = staticmethod(np.sqrt)
    total = staticmethod(np.add.reduce)

    @staticmethod
    def relu(x: Array) -> Array:
        return np.maximum(x, _ZERO)

    @staticmethod
    def softmax(x: Array) -> Array:
        odds = np.exp(x - x[x.argmax()])
        return odds / np.add.reduce(odds)

    @staticmethod
    def largest(x: Array) -> Array:
        return x[x.argmax()]  # sooner than max

    @staticmethod
    def top(x: Array, count: int) -> Array:
        if len(x) <= count:
            return np.arange(len(x))
        ranked = x.copy()
        ranked.partition(-count)  # sooner than argpartition
        best = (x >= ranked[-count]).nonzero()[0]
        # The other runtimes give ties to the lower index.
        return best if len(best) == count else (-x).argsort(kind="stable")[:count]

    @staticmethod
    def heaviest(labels: Array, weights: Array, count: int) -> Array:
        return np.bincount(labels, weights).argmax()

    @staticmethod
    def where_equal(labels: Array, label: Array, values: Array) -> Array:
        return values * (labels == int(label))

    @staticmethod
    def join(vector: Array, scalars: Sequence[Array]) -> Array:
        return [*vector.tolist(), *map(float, scalars)]


class _Narrow:
    """A large table, kept small and widened a few rows at a time."""

    def __init__(self, table: Array, wide: Any) -> None:
        self._take, self._wide = table.take, np.dtype(wide)

    def take(self, indices: Array, axis: int) -> Array:
        return self._take(indices, axis).astype(self._wide)


def _readable(name: str, table: Array) -> Array:
    """In the types that NumPy would otherwise convert to at every use."""
    wide = {"int8": np.float32, "int32": np.intp}.get(table.dtype.name, table.dtype)
    large = name in ("chance", "signal", "profile", "block", "zone_row") and table.size > 100_000
    return _Narrow(table, wide) if large else table.astype(wide)[()]  # scalars are quicker bare


class Runner:
    def __init__(self, source: bytes | tuple[About, dict[str, Any]]) -> None:
        self.about, tables = read(source) if isinstance(source, bytes) else source
        self._tables = {name: _readable(name, table) for name, table in tables.items()}
        self._ops = NumpyOps()

    def summary(self, aps: list[int], loss: list[int]) -> Sequence[float]:
        summary: list[float] = self.outputs(aps, loss)[0]
        return summary

    def outputs(self, aps: list[int], loss: list[int]) -> Sequence[Any]:
        return infer(self.about["engine"], self._tables, self._ops, np.array(aps), np.array(loss))
