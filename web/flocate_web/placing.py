"""Laying a picture under a level's positions. The picture moves; positions never do."""

import cmath
import math
from dataclasses import replace

from flocate.errors import FlocateError
from flocate.site import Level, Plan, Room

GUESSED_WIDTH_METRES = 30.0
LEAST_WIDTH_METRES = 5.0

Point = tuple[float, float]
Bounds = tuple[float, float, float, float]  # left, bottom, right, top


def first_place(image: str, width: int, height: int, old: Plan | None, over: Bounds | None) -> Plan:
    """A guess, until someone lines it up: in the old picture's place, or `over` what is there."""
    if old is None:
        left, bottom, right, top = over or (0.0, 0.0, GUESSED_WIDTH_METRES, 0.0)
        scale = max((right - left) / width, (top - bottom) / height, LEAST_WIDTH_METRES / width)
        return Plan(image, width, height, scale, (left, bottom), measured=False)
    if old.image == image:
        return old
    scale = old.metres_per_pixel * old.width / width
    return Plan(image, width, height, scale, old.origin, old.rotation, measured=False)


def ros_place(image: str, width: int, height: int, description: str) -> Plan:
    """Where map_server's YAML puts it: `origin` is the bottom left corner's x, y and yaw."""
    from flocate import yaml_files

    fields = yaml_files.parse(description.encode(), "The ROS map's YAML file")
    try:
        x, y, yaw = map(float, fields["origin"])
        return Plan(image, width, height, float(fields["resolution"]), (x, y), math.degrees(yaw))
    except (KeyError, TypeError, ValueError, OverflowError):
        raise FlocateError(
            "That YAML file is not a ROS map. It needs `resolution` and `origin: [x, y, yaw]`."
        ) from None


def measure(level: Level, ends: tuple[Point, Point], metres: float, with_rooms: bool) -> Level:
    """Scale the picture about its origin, so that `ends` lie `metres` apart.

    `with_rooms` takes rooms and pins along, which is right only while the level has no scans.
    """
    plan, drawn = _plan_of(level), math.dist(*ends)
    if not (metres > 0 and drawn >= plan.metres_per_pixel):
        raise FlocateError("A length needs two separate points and metres above 0. Mark it again.")
    origin, factor = complex(*plan.origin), metres / drawn

    def scaled(x: float, y: float) -> Point:
        return _point(origin + (complex(x, y) - origin) * factor)

    if with_rooms:
        rooms = (Room(one.name, tuple(scaled(*at) for at in one.outline)) for one in level.rooms)
        pins = (replace(one, x=x, y=y) for one in level.pins for x, y in [scaled(one.x, one.y)])
        level = replace(level, rooms=tuple(rooms), pins=tuple(pins))
    scale = plan.metres_per_pixel * factor
    return replace(level, plan=replace(plan, metres_per_pixel=scale, measured=True))


def line_up(level: Level, pairs: tuple[tuple[Point, Point], ...]) -> Level:
    """Bring each pair's first point onto its second.

    One pair slides the picture, and two also turn and scale it. None says that it fits already.
    """
    plan = _plan_of(level)
    if not pairs:
        return replace(level, plan=replace(plan, measured=True))
    if len(pairs) > 2:
        raise FlocateError("Lining up takes at most two pairs of points. Mark them again.")
    now, wanted = ([complex(*pair[side]) for pair in pairs] for side in (0, 1))
    turn = 1 + 0j
    if len(pairs) == 2:
        if now[0] == now[1] or wanted[0] == wanted[1]:
            raise FlocateError("Both pairs mark the same point. Choose two that are far apart.")
        turn = (wanted[1] - wanted[0]) / (now[1] - now[0])
    scale, radians = cmath.polar(plan.pixel * turn)
    moved = replace(
        plan,
        metres_per_pixel=scale,
        rotation=math.degrees(radians),
        origin=_point(wanted[0] + (complex(*plan.origin) - now[0]) * turn),
        measured=True,
    )
    return replace(level, plan=moved)


def _plan_of(level: Level) -> Plan:
    if level.plan is None:
        raise FlocateError(f"There is no plan for {level.label}. Upload one first.")
    return level.plan


def _point(position: complex) -> Point:
    return position.real, position.imag
