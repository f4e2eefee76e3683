"""The routes by which both pages show and edit levels.

An edit names its level in the query (?building=A&floor=2) and answers with the whole site.
"""

import hashlib
import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from flocate.errors import FlocateError
from flocate.site import Level, Pin, Room, Site
from flocate_web import pictures, placing
from flocate_web.placing import Bounds, Point
from flocate_web.routes import HttpError, Request, Response, Routes

MOST_UPLOAD_BYTES = 64_000_000  # a PGM is not compressed

_turn = threading.Lock()  # an edit reads the site, then writes it


class Store(Protocol):
    def site(self) -> Site: ...
    def set_site(self, site: Site, /) -> object: ...
    def put_image(self, content: bytes, /) -> str: ...
    def image(self, sha256: str, /) -> bytes | None: ...


@dataclass(frozen=True)
class Length:
    ends: tuple[Point, Point]
    metres: float
    with_rooms: bool = False


@dataclass(frozen=True)
class Renaming:
    """Of all the level's rooms that bear this name. With no new one, they are deleted."""

    name: str
    to: str | None = None


def routes(store: Store) -> Routes:
    def image(request: Request) -> Response:
        content = store.image(request.name)
        if not content:
            raise HttpError(404, "That plan's picture is not here. Upload the plan again.")
        forever = {"Cache-Control": "private, max-age=31536000, immutable"}
        return Response(content, pictures.content_type(content), headers=forever)

    def upload(request: Request) -> Site:
        file, page = request.body(MOST_UPLOAD_BYTES), request.integer("page")
        page, ros_map = 1 if page is None else page, request.query.get("ros")
        over: Bounds | None = None
        if "over" in request.query:
            over = request.record(tuple[float, float, float, float], "over")
        return set_plan(store, *level_key(request), file, ros_map, page, over)

    def remove(request: Request) -> Site:
        return _save(store, lambda site: site.without_level(*level_key(request)))

    def edit(request: Request, change: Callable[[Level], Level]) -> Site:
        return _save(store, lambda site: site.with_level(change(site.level(*level_key(request)))))

    def measure(request: Request) -> Site:
        it = request.record(Length)
        return edit(request, lambda one: placing.measure(one, it.ends, it.metres, it.with_rooms))

    def line_up(request: Request) -> Site:
        pairs = request.record(tuple[tuple[Point, Point], ...])
        return edit(request, lambda level: placing.line_up(level, pairs))

    def pin(request: Request) -> Site:
        pins = request.record(tuple[Pin, ...])
        return edit(request, lambda level: replace(level, pins=pins))

    def add_room(request: Request) -> Site:
        room = request.record(Room)
        return edit(request, lambda level: replace(level, rooms=(*level.rooms, room)))

    def rename_room(request: Request) -> Site:
        renaming = request.record(Renaming)
        return edit(request, lambda level: rename(level, renaming.name, renaming.to))

    return {
        "GET /api/site": lambda _: store.site(),
        "GET /api/images/*": image,
        "POST /api/level": lambda request: edit(request, lambda level: level),
        "DELETE /api/level": remove,
        "POST /api/level/plan": upload,
        "POST /api/level/length": measure,
        "POST /api/level/line-up": line_up,
        "POST /api/level/pins": pin,
        "POST /api/level/room": add_room,
        "PATCH /api/level/room": rename_room,
    }


def level_key(request: Request) -> tuple[str | None, int | None]:
    return request.query.get("building"), request.integer("floor")


def set_plan(
    store: Store,
    building: str | None,
    floor: int | None,
    file: bytes,
    ros_map: str | None = None,
    page: int = 1,
    over: Bounds | None = None,
) -> Site:
    """Give a level its plan, or a new one. `ros_map` is the text of the picture's YAML file."""
    content, width, height = pictures.read(file, page)

    def lay(site: Site) -> Site:
        level, image = site.level(building, floor), hashlib.sha256(content).hexdigest()
        if ros_map is None:
            plan = placing.first_place(image, width, height, level.plan, over)
        else:
            plan = placing.ros_place(image, width, height, ros_map)
        return site.with_level(replace(level, plan=plan))

    return _save(store, lay, content)


def rename(level: Level, name: str, to: str | None) -> Level:
    if all(room.name != name for room in level.rooms):
        raise FlocateError(f"There is no room {name!r} on {level.label}. Reload the page.")
    rooms = (
        room if room.name != name else None if to is None else replace(room, name=to)
        for room in level.rooms
    )
    return replace(level, rooms=tuple(filter(None, rooms)))


def _save(store: Store, change: Callable[[Site], Site], picture: bytes | None = None) -> Site:
    with _turn:
        site = change(store.site())
        site.check()
        if not site.frame and any(level.plan for level in site.levels):
            site = replace(site, frame=secrets.token_hex(8))
        if picture:
            store.put_image(picture)
        store.set_site(site)
    return site
