"""Scans land where they were heard, or nowhere."""

import json
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flocate import FlocateError
from flocate.scans import Scan
from flocate.site import Level, Room, Site
from flocate_agent.surveying.coverage import Coverage
from flocate_agent.surveying.recorder import Poses, Recorder, Stand, Waypoint
from flocate_agent.surveying.trajectory import Pose, Spot, read_poses


class Surveyor:
    """A recorder, on a clock that the test turns."""

    def __init__(self, store, monkeypatch):
        self.now, self.store, self.recorder = 0.0, store, Recorder(store, "pi")
        for clock in ("time", "monotonic"):
            monkeypatch.setattr(time, clock, lambda: self.now)

    def hears(self, *moments, device="pi", took=1):
        for self.now in moments:
            self.recorder.heard(Scan({"a": -50}, time=self.now, device=device), self.now - took)

    def passes(self, moment, x, y, floor=0):
        self.now = moment
        return self.recorder.waypoint(Waypoint(floor=floor, x=x, y=y))

    def places(self):
        return [(scan.x, scan.y) for scan in self.store.scans()]


@pytest.fixture
def me(store, monkeypatch):
    return Surveyor(store, monkeypatch)


def test_a_stand_takes_only_its_own_devices_scans_that_began_after_it(me):
    me.now = 10
    me.recorder.stand(Stand(room="kitchen", scans=2))
    me.hears(12, took=3)
    me.hears(14, device="pixel")
    me.hears(15, 16, 17)
    assert [(scan.time, scan.room) for scan in me.store.scans()] == [
        (15, "kitchen"),
        (16, "kitchen"),
    ]


def test_four_scans_in_two_minutes_are_waited_for_but_a_quarter_of_an_hour_is_not(me):
    """find3-android-scanner#24 and termux-api#678."""
    me.recorder.stand(Stand(room="kitchen", scans=9))
    me.hears(2, 4, 6, 8, 122, 124, 1024)
    progress = me.recorder.progress()["pi"]
    assert (progress.saved, progress.active) == (6, False)
    assert "No fresh scan" in progress.error


def test_a_walk_places_scans_by_time_and_leaves_out_what_it_cannot_place(me):
    me.passes(0, 0, 0)
    me.hears(2, 5)
    assert me.places() == []
    me.passes(10, 10, 0)
    me.hears(15)
    me.passes(20, 10, 20)
    me.hears(25)  # on the stairs
    me.passes(30, 10, 20, floor=1)
    me.hears(100, 200)  # over a coffee
    progress = me.passes(300, 0, 0, floor=1)
    me.hears(301)  # after the last waypoint
    me.recorder.stop()
    assert me.places() == [(2, 0), (5, 0), (10, 10)]
    assert (progress.saved, progress.skipped, len(me.store.visits())) == (3, 3, 1)


def test_a_wrong_waypoint_can_be_taken_back(me):
    me.passes(0, 0, 0)
    me.hears(5)
    me.passes(10, 10, 0)
    me.hears(15)
    me.passes(20, 99, 99)
    progress = me.recorder.back()
    assert (progress.saved, progress.waiting, progress.skipped) == (1, 1, 0)
    assert progress.waypoints == ((0, 0), (10, 0))
    me.passes(20, 10, 10)
    assert me.places() == [(5, 0), (10, 5)]


def test_a_robots_gaps_losses_and_jumps_are_skipped(me):
    path = {0: 0, 1: 1, 5: 5, 6: 6, 7: None, 8: 8, 9: 40, 10: 41}
    poses = [Pose(x=x, y=x and 0, time=time) for time, x in path.items()]
    me.recorder.poses(Poses(tuple(poses[:2])))
    me.hears(0.5, 3, 5.25, 6.5, 7.5, 8.5, 9.5, 11)
    progress = me.recorder.poses(Poses(tuple(poses[2:]), last=True))
    assert me.places() == [(0.5, 0), (5.25, 0), (40.5, 0)]
    assert (progress.skipped, progress.active) == (4, False)


@pytest.mark.parametrize(
    "text",
    [
        "# timestamp tx ty tz qx qy qz qw\n12.5 3.25 -4 0 0 0 0 1\n",
        "time,x,y\r\n12.5,3.25,-4\r\n\r\n",
        "Time;X;Y\n12,5;3,25;-4\n",
        json.dumps({"time": 12.5, "x": 3.25, "y": -4, "yaw": 1}),
    ],
)
def test_poses_are_read_as_people_save_them(text):
    poses = list(read_poses(text.splitlines(), Spot(floor=1), "poses"))
    assert poses == [Pose(None, 1, 3.25, -4, None, 12.5)]


JSON = st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=3), st.lists)
KEYS = dict.fromkeys(("time", "x", "y"), JSON)
LABELS = dict.fromkeys(("floor", "room", "building"), JSON)


@given(
    st.text("0123456789 ,;.-naife{") | st.fixed_dictionaries(KEYS, optional=LABELS).map(json.dumps)
)
def test_any_line_is_a_sound_pose_or_a_clear_error(line):
    try:
        poses = list(read_poses([line], Spot(), "poses"))
    except FlocateError as error:
        assert str(error).startswith("poses, line 1:")
    else:
        assert all(0 <= pose.time < 1e11 and abs(pose.x or 0) <= 1e8 for pose in poses)


def test_the_next_place_is_an_empty_room_and_then_a_hole(store):
    def survey(*spots):
        store.add(Scan({"a": -50 - i}, floor=0, x=x, y=y) for x, y in spots for i in range(2))

    def box(name, left, right):
        return Room(name, ((left, 0), (right, 0), (right, 4), (left, 4)))

    site = Site(levels=(Level(None, 0, rooms=(box("hall", 0, 20), box("den", 20, 24))),))
    survey((1, 1), (3, 1), (17, 1))
    assert Coverage(store, site).next_on((None, 0)).room == "den"
    survey((22, 2))
    for drawn in (site, Site()):
        assert 8 <= Coverage(store, drawn).next_on((None, 0)).x <= 12
    survey((10, 1))
    assert Coverage(store, site).advice() is None
    assert (1, 1, 2) in Coverage(store, site).squares((None, 0))
