"""The one thing that learning needs of a site: ask a question, and get each group's total."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

# Larger groups hide a device better, but its cost per round grows with its group.
GROUP_SIZE = 20

# An answer or a total: one array of integers per segment of the question's layout.
Vector = list[NDArray[np.integer[Any]]]

# Per segment: how many words, and the bytes in each (1, 2, 4 or 8). Sums wrap at that width, and
# totals are read as signed, so one device's words may overflow as long as the total does not.
Layout = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Question:
    kind: str
    layout: Layout
    params: dict[str, Any] = field(default_factory=dict)  # whatever `flocate.wire` carries


@dataclass(frozen=True)
class Total:
    members: tuple[str, ...]  # the names of the devices whose answers are in it
    vector: Vector


@dataclass(frozen=True)
class Device:
    name: str
    min_group: int = 3
    device_type: str | None = None  # only if its owner shares it
    bytes_per_second: float | None = None  # its uplink, as last measured


class RefusalError(Exception):
    """A device will not answer this question; the message says why, for owner and operator."""


class Fleet(Protocol):
    def devices(self) -> Sequence[Device]:
        """The devices that could answer now, in order of name."""

    def ask(
        self, question: Question, names: Sequence[str] | None = None, group_size: int = GROUP_SIZE
    ) -> list[Total]:
        """Sum the answers of these devices (default: all), in groups of up to `group_size`.

        Devices drop out and groups fail, so the totals may cover few of them, or none. A group
        of one is unmasked, and only devices with a `min_group` of 1 take part in it.
        """

    def reject(self, total: Total, reason: str) -> None:
        """Report an impossible total, so that its members are regrouped and the culprit found."""

    def progress(self, stage: str, done: int, steps: int) -> None:
        """Say how far the work is, for whoever watches."""


def wrap(vector: Vector, layout: Layout) -> Vector:
    """The vector in the layout's signed words. Raises ValueError if it has another shape."""
    return [
        np.asarray(segment).astype(f"<i{width}", copy=False).reshape(words)
        for segment, (words, width) in zip(vector, layout, strict=True)
    ]


def zeros(layout: Layout) -> Vector:
    return [np.zeros(words, f"<i{width}") for words, width in layout]
