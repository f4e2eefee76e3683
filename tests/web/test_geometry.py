import cmath
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flocate.alignment import align
from flocate.errors import FlocateError
from flocate.scans.scan import Scan
from flocate.site import Level, Pin, Plan, Room, Site

ELL = Room("ell", ((0, 0), (10, 0), (10, 4), (4, 4), (4, 10), (0, 10)))
KIOSK = Room("kiosk", ((1, 1), (1, 2), (2, 2), (2, 1)))
PLAN = Plan("a" * 64, 200, 100, 0.1)
# At 45° on WGS 84, a degree is 111,132 m northwards and 78,847 m eastwards.
EASTWARDS = (Pin(0, 0, 45, 7), Pin(78.847, 0, 45, 7.001))


@pytest.mark.parametrize(
    ("x", "y", "room"), [(8, 2, "ell"), (2, 4, "ell"), (8, 8, None), (1.5, 1.5, "kiosk")]
)
def test_a_position_is_in_the_smallest_room_that_holds_it(x, y, room):
    assert Level(rooms=(ELL, KIOSK)).room_at(x, y) == room
    assert ELL.holds(np.array([x]), np.array([y])).tolist() == [room is not None]


def test_a_shared_wall_belongs_to_one_room():
    beside = Room("beside", ((2, 1), (3, 1), (3, 2), (2, 2)))
    assert KIOSK.holds(2, 1.5) != beside.holds(2, 1.5)


def test_two_pins_place_a_level_on_the_globe():
    assert Level(pins=EASTWARDS).to_globe(0, 111.132) == pytest.approx((45.001, 7), abs=1e-7)
    turned = Level(pins=(Pin(0, 0, 45, 7), Pin(111.132, 0, 45.001, 7)))  # x points north
    assert turned.to_globe(0, 78.847) == pytest.approx((45, 6.999), abs=1e-7)
    assert Level().to_globe(0, 0) is None


def test_a_level_may_straddle_the_date_line():
    level = Level(pins=(Pin(0, 0, -45, 179.9995), Pin(78.847, 0, -45, -179.9995)))
    level.check()
    assert level.to_globe(2 * 78.847, 0) == pytest.approx((-45, -179.9985), abs=1e-7)


@given(st.floats(-500, 500), st.floats(-500, 500), st.floats(-80, 80), st.floats(0, 6.3))
def test_the_globe_gives_back_the_position(x, y, latitude, bearing):
    first = Pin(3, 4, latitude, 179.999)
    level = Level(pins=(first, Pin(53, 4, *first.moved_by(cmath.rect(50, bearing)))))
    level.check()
    assert level.from_globe(*level.to_globe(x, y)) == pytest.approx((x, y), abs=1e-5)


@pytest.mark.parametrize(
    ("level", "complaint"),
    [
        (Level(pins=(EASTWARDS[0], Pin(78.847, 0, 7.001, 45))), "apart"),  # swapped
        (Level(pins=(EASTWARDS[0], EASTWARDS[0])), "apart"),
        (Level(pins=(EASTWARDS[0], Pin(1, 1, 91, 0))), "not on the globe"),
        (Level(rooms=(replace(KIOSK, name="a\nb"),)), "one line"),
        (Level(rooms=(Room("a", ((0, 0), (1, 0), (float("nan"), 1))),)), "no position"),
        (Level(plan=replace(PLAN, image="../key")), "no image"),
        (Level(floor=10**30), "no floor"),
    ],
)
def test_an_impossible_level_is_refused(level, complaint):
    with pytest.raises(FlocateError, match=complaint):
        Site(levels=(level,)).check()


def test_a_level_is_listed_once():
    site = Site().with_level(Level("A", 1)).with_level(Level("A", 1, PLAN))
    assert site.levels == (Level("A", 1, PLAN),)
    with pytest.raises(FlocateError, match="twice"):
        Site(levels=site.levels * 2).check()


def carried(ours, *theirs):
    scan = Scan({"a": -50}, floor=ours.floor, x=10, y=5)
    (scan,) = align([scan], Site("ours", "", (ours,)), Site("theirs", "", theirs))
    return scan.floor, pytest.approx(scan.x, abs=1e-3), pytest.approx(scan.y, abs=1e-3)


def test_the_same_picture_aligns_two_frames():
    theirs = replace(PLAN, metres_per_pixel=0.2, origin=(100, 0), rotation=90)
    assert carried(Level(None, 0, PLAN), Level(None, 3, theirs)) == (3, 90, 20)


def test_a_picture_that_floors_share_aligns_only_namesakes():
    floors = Level(None, 1, PLAN), Level(None, 2, PLAN)
    assert carried(Level(None, 2, PLAN), *floors) == (2, 10, 5)
    with pytest.raises(FlocateError, match="floor 0"):
        carried(Level(None, 0, PLAN), *floors)


def test_pins_align_two_frames():
    shifted = tuple(replace(pin, x=pin.x + 7) for pin in EASTWARDS)
    assert carried(Level(pins=EASTWARDS), Level(pins=shifted)) == (None, 17, 5)


@pytest.mark.parametrize(
    "theirs",
    [Level(), Level(plan=replace(PLAN, image="b" * 64)), Level(plan=replace(PLAN, measured=False))],
)
def test_frames_with_nothing_in_common_are_refused(theirs):
    with pytest.raises(FlocateError, match="another frame"):
        carried(Level(plan=PLAN, pins=EASTWARDS), theirs)


def test_rooms_need_no_frame():
    scans = [Scan({"a": -50}, room="kitchen")]
    assert align(scans, Site("ours"), Site("theirs")) == scans


def test_a_picture_not_yet_lined_up_aligns_nothing():
    with pytest.raises(FlocateError, match="another frame"):
        carried(Level(plan=replace(PLAN, measured=False)), Level(plan=PLAN))
