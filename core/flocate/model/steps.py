"""The number types of a model's tables."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Tables = dict[str, NDArray[Any]]


def as_bytes(values: ArrayLike) -> NDArray[np.int8]:
    return np.ascontiguousarray(np.clip(np.rint(values), -127, 127), np.int8)


def as_floats(values: ArrayLike) -> NDArray[np.float32]:
    return np.array(values, np.float32, order="C")


def as_sixteenths(values: NDArray[Any]) -> NDArray[np.float32]:
    """Coarse floats, which compress well."""
    return as_floats(np.rint(values * 16) / 16)
