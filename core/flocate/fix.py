"""The answer to "where am I?"."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "uncertain", "unknown"]


@dataclass(slots=True)
class Fix:
    """What is not known is None, never a placeholder."""

    status: Status
    building: str | None = None
    floor: int | None = None
    room: str | None = None
    x: float | None = None
    y: float | None = None
    radius: float | None = None  # metres; holds the true position 90% of the time
    latitude: float | None = None
    longitude: float | None = None
    time: float | None = None
    device: str | None = None
    release: int | None = None
