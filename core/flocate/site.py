"""A site's frame: its levels, with their plans, rooms and place on the globe.

Positions are metres, x to the right and y up. A plan is only a picture laid under them, so
replacing one moves no scans.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    image: str  # SHA-256 of the image file, in hex
    width: int  # pixels
    height: int
    metres_per_pixel: float
    origin: tuple[float, float] = (0.0, 0.0)  # the position of the image's bottom left corner


@dataclass(frozen=True)
class Room:
    name: str
    outline: tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Pin:
    """A position whose latitude and longitude are known. Two of them georeference a level."""

    x: float
    y: float
    latitude: float
    longitude: float


@dataclass(frozen=True)
class Level:
    building: str | None = None
    floor: int | None = None
    plan: Plan | None = None
    rooms: tuple[Room, ...] = ()
    pins: tuple[Pin, ...] = ()


@dataclass(frozen=True)
class Site:
    frame: str = ""  # names the coordinate frame; surveys in different frames are never summed
    name: str = ""
    levels: tuple[Level, ...] = ()
