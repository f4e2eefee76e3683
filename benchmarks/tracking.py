"""What tracking does to the error of a walker, and to the room of a device that lies still."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np

from benchmarks.datasets import load
from flocate import Locator
from flocate.evaluation import measure
from flocate.fix import Fix
from flocate.learning.local import train
from flocate.scans import Scan
from flocate.site import Level, Room, Site
from flocate.tracking import Tracker

ROOM_METRES = (4, 6, 10)
GAP_SECONDS = (3, 30)  # the usual pace, and a throttled Android phone's


def radio_map(scans: list[Scan], site: Site) -> Locator:
    return Locator.from_bytes(next(train(scans, site)).model.to_bytes(".npz"), ".npz")


def single(locator: Locator, scans: list[Scan]) -> list[Fix]:
    return [locator.locate(scan.rss) for scan in scans]


def tracked(locator: Locator, scans: list[Scan]) -> list[Fix]:
    tracker = Tracker()
    return [tracker.update(locator, scan) for scan in scans]


def walking(locator: Locator, test: list[Scan], every: int) -> str:
    walks = defaultdict(list)
    for scan in test:
        walks[scan.walk].append(scan)
    thinned = [walk[start::every] for walk in walks.values() for start in range(every)]
    scans = [scan for walk in thinned for scan in walk]
    alone, steady = (
        measure(scans, [fix for walk in thinned for fix in way(locator, walk)]).mean
        for way in (single, tracked)
    )
    pace = "every scan" if every == 1 else f"one scan in {every}"
    return f"| mall walks, {pace}: mean error | {alone:.3f} m | {steady:.3f} m |"


def grid(scans: list[Scan], metres: int) -> Site:
    squares = defaultdict(set)
    for scan in scans:
        column, row = math.floor(scan.x / metres), math.floor(scan.y / metres)
        squares[scan.building, scan.floor].add((column, row))

    def room(column: int, row: int) -> Room:
        corners = ((0, 0), (1, 0), (1, 1), (0, 1))
        outline = tuple(((column + a) * metres, (row + b) * metres) for a, b in corners)
        return Room(f"{column},{row}", outline)

    levels = (
        Level(*key, rooms=tuple(room(*square) for square in sorted(found)))
        for key, found in squares.items()
    )
    return Site(levels=tuple(levels))


def still(locator: Locator, site: Site, test: list[Scan], metres: int, gap: int) -> list[str]:
    by_point = defaultdict(list)
    for scan in test:
        by_point[scan.building, scan.floor, scan.x, scan.y, scan.device].append(scan)
    points = list(by_point.values())

    def paced(scans: list[Scan]) -> list[Scan]:
        return [replace(scan, time=float(gap * i)) for i, scan in enumerate(scans)]

    def true_room(scan: Scan) -> str | None:
        return site.level(scan.building, scan.floor).room_at(scan.x, scan.y)

    # A move goes from each point to the nearest that is a room's width away, and that single
    # scans put in another room. It shows once the fix names the room that they usually give there.
    usual = [Counter(f.room for f in single(locator, p)).most_common(1)[0][0] for p in points]
    xy = np.array([(point[0].x, point[0].y) for point in points])
    moves = []
    for here, point in enumerate(points):
        apart = np.hypot(*(xy - xy[here]).T)
        nearest = np.argsort(apart, kind="stable")
        there = next(i for i in nearest if apart[i] >= metres and usual[i] != usual[here])
        moves.append((paced(point + points[there][:3]), usual[there]))

    columns = []
    for way in (single, tracked):
        fixes = [way(locator, paced(point)) for point in points]
        changes = sum(a.room != b.room for run in fixes for a, b in pairwise(run))
        right = [
            f.room == true_room(p[0]) for p, run in zip(points, fixes, strict=True) for f in run
        ]
        shown = [way(locator, scans)[-1].room == room for scans, room in moves]
        columns.append((changes, f"{np.mean(right):.0%}", f"{np.mean(shown):.0%}"))
    title = f"sod-hcxy, still, {metres} m rooms, a scan each {gap} s"
    names = ("room changes", "room right", "moves shown at the third scan")
    return [f"| {title}: {n} | {a} | {b} |" for n, a, b in zip(names, *columns, strict=True)]


def main() -> None:
    print("| | Single scans | Tracked |\n|---|---|---|")
    survey, test = load("mall")
    locator = radio_map(survey, Site())
    for every in (1, 5):
        print(walking(locator, test, every))
    survey, test = load("sod-hcxy")
    for metres in ROOM_METRES:
        site = grid(survey + test, metres)  # the drawing covers the building; it holds no signals
        locator = radio_map(survey, site)
        for gap in GAP_SECONDS:
            print(*still(locator, site, test, metres, gap), sep="\n")


if __name__ == "__main__":
    main()
