"""Carrying a survey from one site's frame into another's, or refusing to."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache

from flocate.errors import FlocateError
from flocate.scans.scan import Scan
from flocate.site import Level, Plan, Site

Move = Callable[[float, float], tuple[float, float] | None]


def align(scans: Iterable[Scan], source: Site, target: Site) -> list[Scan]:
    """The scans, surveyed in `source`, as `target` places them: all of them, or an error.

    Two levels are tied together by the same plan image, or else by both being pinned to the globe.
    Scans without coordinates belong to no frame, and pass unchanged.
    """
    if source.frame == target.frame:
        return list(scans)

    @cache
    def tie(building: str | None, floor: int | None) -> tuple[Level, Move]:
        return _tie(source.level(building, floor), target)

    def carry(scan: Scan) -> Scan:
        if scan.x is None or scan.y is None:
            return scan
        level, move = tie(scan.building, scan.floor)
        position = move(scan.x, scan.y)
        assert position  # a move through the globe is offered only between pinned levels
        return replace(
            scan, building=level.building, floor=level.floor, x=position[0], y=position[1]
        )

    return [carry(scan) for scan in scans]


def _tie(ours: Level, target: Site) -> tuple[Level, Move]:
    namesake = target.level(ours.building, ours.floor)
    if ours.plan and ours.plan.measured:
        # The floor may go by another name there; an image that floors share cannot say which.
        alike = [one for one in target.levels if one.plan and one.plan.image == ours.plan.image]
        theirs = alike[0] if len(alike) == 1 and not namesake.plan else namesake
        if theirs in alike and theirs.plan and theirs.plan.measured:
            return theirs, _through_image(ours.plan, theirs.plan)
    if ours.pins and namesake.pins:
        return namesake, lambda x, y: (at := ours.to_globe(x, y)) and namesake.from_globe(*at)
    raise FlocateError(
        f"The survey of {ours.label} was made in another frame than the site's. Give that floor "
        "the same plan image on both, or pin it to latitude and longitude on both."
    )


def _through_image(ours: Plan, theirs: Plan) -> Move:
    turn = theirs.pixel / ours.pixel

    def move(x: float, y: float) -> tuple[float, float]:
        position = complex(*theirs.origin) + (complex(x, y) - complex(*ours.origin)) * turn
        return position.real, position.imag

    return move
