"""Bringing positions that were surveyed before joining into the site's frame.

Until they are aligned, `SurveyStore.usable_scans` leaves them out.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from flocate.alignment import align
from flocate.errors import FlocateError
from flocate.scans.scan import Scan
from flocate.site import Site, check_position
from flocate_agent.plans import PlanStore
from flocate_agent.store import SurveyStore

MAX_STRETCH = 1.25  # both frames are in metres, so only a badly marked scale is corrected
MAX_MISFIT_METRES = 2.0

Pair = tuple[complex, complex]  # one point as x + iy: in the survey, and on the site
Stranded = tuple[str, str | None, int | None]  # frame, building, floor


def unaligned(store: SurveyStore) -> dict[Stranded, int]:
    """How many scans of each level are in another frame than the present one."""
    present, counts = store.frame, dict[Stranded, int]()
    for frame, building, floor, *_, scans in store.squares():
        if frame not in (None, present):
            counts[frame, building, floor] = counts.get((frame, building, floor), 0) + scans
    return counts


def notice(scans: int) -> str:
    return (
        f"{scans:,} scans were placed before this device joined or left a site, and are held"
        " back, since their frame may differ. If it is the same, run `flocate survey --align same`;"
        " if not, give two points in both frames: `flocate survey --align X,Y=X,Y X,Y=X,Y`."
    )


def align_by_plans(store: SurveyStore, plans: PlanStore) -> int:
    """Align the levels that share a plan image or pins with the site's. Gives the scans moved."""
    target, moved = replace(plans.site(), frame=store.frame), 0
    for frame, building, floor in unaligned(store):
        carry = partial(_carry, replace(plans.site(frame), frame=frame), target)
        with suppress(FlocateError):  # nothing ties this level to the site: it stays held back
            moved += store.move(carry, frame=frame, building=building, floor=floor)
    return moved


def _carry(source: Site, target: Site, scan: Scan) -> Scan:
    return align([scan], source, target)[0]


class Transform:
    """The turn, stretch and shift that best fit pairs of points. With none, nothing moves."""

    def __init__(self, pairs: Sequence[Pair]) -> None:
        self._turn, self._shift = complex(1), complex(0)
        if not pairs:
            return
        ours, theirs = (sum(points) / len(pairs) for points in zip(*pairs, strict=True))
        spread = sum(abs(point - ours) ** 2 for point, _ in pairs)
        if spread < 1:
            raise FlocateError("Aligning takes two points. Give two that are well apart.")
        self._turn = sum((a - ours).conjugate() * (b - theirs) for a, b in pairs) / spread
        self._shift = theirs - self._turn * ours
        misfit = max(abs(self._turn * a + self._shift - b) for a, b in pairs)
        if not (1 / MAX_STRETCH < abs(self._turn) < MAX_STRETCH and misfit < MAX_MISFIT_METRES):
            raise FlocateError(
                "The points are not the same distance apart in the two frames. Check that each"
                " pair is one spot, in metres, with x to the right and y up."
            )

    def apply(self, scan: Scan) -> Scan | None:
        if scan.x is None or scan.y is None:
            return None
        position = self._turn * complex(scan.x, scan.y) + self._shift
        check_position(position.real, position.imag)
        return replace(scan, x=position.real, y=position.imag)
