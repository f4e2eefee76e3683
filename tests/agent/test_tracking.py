"""Tracking keeps a still device still, and lets a real move through."""

import math
from dataclasses import replace
from itertools import pairwise, product

import pytest

from flocate import Locator
from flocate.learning.local import train
from flocate.scans import Scan
from flocate.site import Pin
from flocate.tracking import Tracker


def follow(locator, scans, gaps=(3,)):
    tracker, time, fixes = Tracker(), 0.0, []
    for turn, scan in enumerate(scans):
        time += gaps[turn % len(gaps)]
        fixes.append(tracker.update(locator, replace(scan, time=time)))
    return fixes


def changes(fixes):
    return sum(a.room != b.room for a, b in pairwise(fixes))


def error(fixes, scans):
    pairs = zip(fixes, scans, strict=True)
    return sum(math.hypot(fix.x - scan.x, fix.y - scan.y) for fix, scan in pairs)


@pytest.mark.parametrize("gaps", [(3,), (2, 2, 2, 114)], ids=["steady", "four in two minutes"])
def test_a_still_phone_does_not_flip_between_rooms(house, locator, gaps):
    """bermuda#790, and find3-android-scanner#24."""
    single = tracked = 0
    for x, y in product((6, 12), (1, 3, 5, 13, 15, 17)):  # against the walls between rooms
        scans = [house.building.scan_at(x, y) for _ in range(60)]
        single += changes([locator.locate(scan.rss) for scan in scans])
        tracked += changes(follow(locator, scans, gaps))
    assert single > 30
    assert tracked <= single / 3


def test_a_move_shows_within_three_scans_and_at_once_after_a_long_gap(house, locator):
    kitchen, hall = ([house.building.scan_at(*at) for _ in range(8)] for at in [(3, 3), (15, 15)])
    assert follow(locator, kitchen + hall[:1])[-1].room == kitchen[0].room
    assert follow(locator, kitchen + hall[:3])[-1].room == hall[0].room
    assert follow(locator, kitchen + hall[:1], gaps=(60,))[-1].room == hall[0].room


def test_one_stray_scan_changes_neither_floor_nor_position(house, locator):
    down, up = house.scans("kitchen", 4), house.scans("hall", 3, level=1)
    fixes = follow(locator, [*down, up[0], *down, *up])
    assert [fix.floor for fix in fixes[:9]] == [0] * 9
    assert (fixes[4].x, fixes[4].y, fixes[4].time) == (fixes[3].x, fixes[3].y, 15)
    assert (fixes[-1].floor, fixes[-1].x > 10) == (1, True)


def test_a_walk_loses_no_accuracy(house, locator):
    scans = house.building.walk()
    single = [locator.locate(scan.rss) for scan in scans]
    assert error(follow(locator, scans, gaps=(2,)), scans) <= 1.02 * error(single, scans)


def test_a_slow_robot_changes_room_in_the_end(house, locator):
    start, end = (house.building.scan_at(*at).rss for at in [(3, 3), (15, 15)])
    shares = [min(step / 100, 1) for step in range(200)]
    drift = [Scan({a: v + s * (end[a] - v) for a, v in start.items() if a in end}) for s in shares]
    fixes = follow(locator, drift)
    assert fixes[0].room != fixes[-1].room == locator.locate(drift[-1].rss).room


def test_a_scan_of_nothing_known_is_unknown_and_forgets_nothing(house, locator):
    kitchen = house.scans("kitchen", 3)
    fixes = follow(locator, [*kitchen, Scan({"stranger": -40}), *house.scans("hall", 1)])
    assert (fixes[3].status, fixes[3].room, fixes[3].x) == ("unknown", None, None)
    assert fixes[4].room == fixes[2].room


def test_the_place_on_the_globe_follows_the_smoothed_position(house):
    level = house.building.site.levels[0]
    pinned = replace(level, pins=(Pin(0, 0, 51.5, 0), Pin(0, 111.26, 51.501, 0)))
    model = next(train(house.building.survey(), house.building.site.with_level(pinned))).model
    locator = Locator.from_bytes(model.to_bytes(".npz"), ".npz")
    for fix in follow(locator, house.scans("kitchen", 5), gaps=(1,)):
        assert (fix.latitude, fix.longitude) == pytest.approx(
            pinned.to_globe(fix.x, fix.y), abs=1e-6
        )
