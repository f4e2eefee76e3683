"""A site's frame: its levels, with their plans, rooms and place on the globe.

Positions are metres, x to the right and y up. A plan is only a picture laid under them, so
replacing one moves no scans. The geometry writes a position as the complex number x + iy, so that
turning and scaling is one multiplication.
"""

import cmath
import math
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from flocate.errors import FlocateError

MOST_LEVELS = 1000
MOST_ROOMS = 2000  # on one level
MOST_CORNERS = 500  # of one room
LONGEST_NAME = 200
HIGHEST_FLOOR = 1000
FARTHEST_METRES = 1e8  # leaves room for projected coordinates, such as UTM

_EQUATOR_RADIUS_METRES = 6_378_137.0  # WGS 84
_ECCENTRICITY_SQUARED = 0.006_694_379_99


@dataclass(frozen=True)
class Plan:
    image: str  # SHA-256 of the image file, in hex
    width: int  # pixels
    height: int
    metres_per_pixel: float
    origin: tuple[float, float] = (0.0, 0.0)  # the position of the image's bottom left corner
    rotation: float = 0.0  # degrees anticlockwise, about the origin
    measured: bool = True  # false while its place is only a guess, so that nobody surveys on it

    @property
    def pixel(self) -> complex:
        """One pixel's step along the image's bottom edge, in metres."""
        return cmath.rect(self.metres_per_pixel, math.radians(self.rotation))

    def check(self) -> None:
        if not re.fullmatch("[0-9a-f]{64}", self.image) or min(self.width, self.height) < 1:
            raise FlocateError("The plan names no image. Upload the plan again.")
        if not 1e-5 <= self.metres_per_pixel <= 100 or not math.isfinite(self.rotation):
            raise FlocateError("No plan has such a scale. Mark the length again, in metres.")
        check_position(*self.origin)


@dataclass(frozen=True)
class Room:
    name: str
    outline: tuple[tuple[float, float], ...]

    @cached_property
    def _edges(self) -> list[tuple[tuple[float, float], tuple[float, float]]]:
        return list(zip(self.outline, self.outline[1:] + self.outline[:1], strict=True))

    @cached_property
    def area(self) -> float:
        return abs(sum((x1 - x0) * (y1 + y0) for (x0, y0), (x1, y1) in self._edges)) / 2

    @cached_property
    def bounds(self) -> tuple[float, float, float, float]:
        """Left, bottom, right, top."""
        xs, ys = zip(*self.outline, strict=True)
        return min(xs), min(ys), max(xs), max(ys)

    def holds(self, x: Any, y: Any) -> Any:
        """Whether a position is inside, by the even-odd rule. NumPy arrays give an array."""
        inside = False
        for (x0, y0), (x1, y1) in self._edges:
            if y0 != y1:
                inside ^= ((y0 > y) != (y1 > y)) & (x < x0 + (y - y0) * (x1 - x0) / (y1 - y0))
        return inside

    def check(self) -> None:
        check_name(self.name, "room")
        if not 3 <= len(self.outline) <= MOST_CORNERS:
            raise FlocateError(f"A room has 3 to {MOST_CORNERS} corners. Draw it again.")
        for corner in self.outline:
            check_position(*corner)
        if self.area == 0:
            raise FlocateError(f"Room {self.name!r} encloses nothing. Draw its corners in order.")


@dataclass(frozen=True)
class Pin:
    """A position whose latitude and longitude are known. Two of them georeference a level."""

    x: float
    y: float
    latitude: float
    longitude: float

    @cached_property
    def _metres_per_degree(self) -> tuple[float, float]:
        """Eastwards and northwards, on the ellipsoid."""
        latitude = math.radians(self.latitude)
        squeeze = 1 - _ECCENTRICITY_SQUARED * math.sin(latitude) ** 2
        across = math.radians(_EQUATOR_RADIUS_METRES / math.sqrt(squeeze))
        return across * math.cos(latitude), across * (1 - _ECCENTRICITY_SQUARED) / squeeze

    def offset_to(self, latitude: float, longitude: float) -> complex:
        """Metres east and north of the pin."""
        east, north = self._metres_per_degree
        return complex(
            math.remainder(longitude - self.longitude, 360) * east,
            (latitude - self.latitude) * north,
        )

    def moved_by(self, offset: complex) -> tuple[float, float]:
        """The latitude and longitude so many metres east and north of the pin."""
        east, north = self._metres_per_degree
        return (
            self.latitude + offset.imag / north,
            math.remainder(self.longitude + offset.real / east, 360),
        )

    def check(self) -> None:
        check_position(self.x, self.y)
        if not (abs(self.latitude) < 90 and abs(self.longitude) <= 180):
            raise FlocateError(
                f"{self.latitude}, {self.longitude} is not on the globe. "
                "Give the latitude and then the longitude, in degrees."
            )


@dataclass(frozen=True)
class Level:
    building: str | None = None
    floor: int | None = None
    plan: Plan | None = None
    rooms: tuple[Room, ...] = ()
    pins: tuple[Pin, ...] = ()

    @property
    def label(self) -> str:
        floor = "the unnumbered floor" if self.floor is None else f"floor {self.floor}"
        return floor if self.building is None else f"{floor} of {self.building!r}"

    @cached_property
    def rooms_by_size(self) -> list[Room]:
        """Smallest first: a position inside two rooms, a kiosk and its hall, is in the smaller."""
        return sorted(self.rooms, key=lambda room: room.area)

    def room_at(self, x: float, y: float) -> str | None:
        for room in self.rooms_by_size:
            left, bottom, right, top = room.bounds
            if left <= x <= right and bottom <= y <= top and room.holds(x, y):
                return room.name
        return None

    @cached_property
    def _spans(self) -> tuple[complex, complex]:
        """From the first pin to the second: on the globe, and on the level."""
        first, second = self.pins
        return (
            first.offset_to(second.latitude, second.longitude),
            complex(second.x - first.x, second.y - first.y),
        )

    def to_globe(self, x: float, y: float) -> tuple[float, float] | None:
        """Latitude and longitude, if the level is pinned."""
        if not self.pins:
            return None
        first, (globe, level) = self.pins[0], self._spans
        return first.moved_by(complex(x - first.x, y - first.y) * globe / level)

    def from_globe(self, latitude: float, longitude: float) -> tuple[float, float] | None:
        if not self.pins:
            return None
        first, (globe, level) = self.pins[0], self._spans
        offset = first.offset_to(latitude, longitude) * level / globe
        return first.x + offset.real, first.y + offset.imag

    def check(self) -> None:
        if self.building is not None:
            check_name(self.building, "building")
        if abs(self.floor or 0) > HIGHEST_FLOOR:
            raise FlocateError(f"There is no floor {self.floor}. Keep within ±{HIGHEST_FLOOR}.")
        if len(self.rooms) > MOST_ROOMS:
            raise FlocateError(f"A floor has at most {MOST_ROOMS} rooms. Join or delete some.")
        if len(self.pins) not in (0, 2):
            raise FlocateError("It takes two pins to place a floor on the globe. Set both.")
        for room in self.rooms:
            room.check()
        for pin in self.pins:
            pin.check()
        if self.plan:
            self.plan.check()
        if self.pins:
            globe, level = map(abs, self._spans)
            # Coordinates read off a web map are a few metres out; more than that is a slip.
            if min(globe, level) < 1 or abs(globe - level) > 3 + 0.2 * level:
                raise FlocateError(
                    f"The pins are {level:,.1f} m apart on the plan and {globe:,.1f} m apart on "
                    "the globe. Pin two distant points, and check their coordinates and the scale."
                )


@dataclass(frozen=True)
class Site:
    frame: str = ""  # names the coordinate frame; surveys in different frames are never summed
    name: str = ""
    levels: tuple[Level, ...] = ()

    @cached_property
    def _by_key(self) -> dict[tuple[str | None, int | None], Level]:
        return {(level.building, level.floor): level for level in self.levels}

    def level(self, building: str | None, floor: int | None) -> Level:
        """A level that the site does not list is an empty one: no plan, rooms or pins."""
        return self._by_key.get((building, floor)) or Level(building, floor)

    def with_level(self, level: Level) -> "Site":
        """The site with this level added, or put in place of its namesake."""
        return replace(
            self, levels=tuple({**self._by_key, (level.building, level.floor): level}.values())
        )

    def without_level(self, building: str | None, floor: int | None) -> "Site":
        kept = (level for key, level in self._by_key.items() if key != (building, floor))
        return replace(self, levels=tuple(kept))

    def check(self) -> None:
        """Refuse a site that no real building could give."""
        if len(self.levels) > MOST_LEVELS:
            raise FlocateError(f"A site has at most {MOST_LEVELS} floors. Split it in two.")
        if len(self._by_key) < len(self.levels):
            raise FlocateError("The site lists a floor twice. Remove one of the two.")
        for level in self.levels:
            level.check()


def check_name(name: str, kind: str) -> None:
    if not name.strip() or len(name) > LONGEST_NAME or re.search("[\0-\x1f\ud800-\udfff]", name):
        raise FlocateError(
            f"A {kind}'s name is one line of 1 to {LONGEST_NAME} characters. Choose another."
        )


def check_position(x: float, y: float) -> None:
    if not (abs(x) <= FARTHEST_METRES and abs(y) <= FARTHEST_METRES):
        raise FlocateError(f"({x}, {y}) is no position on a site. Give it in metres.")
