import io
from dataclasses import replace
from urllib.parse import urlencode

import pytest
from PIL import Image

from flocate_coordinator.state import SiteState
from flocate_web import plans
from flocate_web.server import Server
from tests.web.client import call

HALL = {"name": "hall", "outline": [[0, 0], [6, 0], [6, 3], [0, 3]]}
ROS_MAP = "image: map.pgm\r\nresolution: 5e-2\r\norigin: [-10, -2.5, 1.5707963]\r\nnegate: 0\r\n"


def png(width, height):
    file = io.BytesIO()
    Image.new("L", (width, height)).save(file, "PNG")
    return file.getvalue()


class Floor:
    """Floor 2 of building A, edited through the routes."""

    def __init__(self, url, state):
        self.url, self.state = url, state

    def send(self, route, body=None, method="POST", **query):
        query = urlencode({"building": "A", "floor": 2, **query})
        return call(f"{self.url}api/level{route}?{query}", method, body)

    def edit(self, *args, **options):
        reply = self.send(*args, **options)
        assert reply.status == 200, reply.body
        return self.state.site().level("A", 2)


@pytest.fixture
def floor():
    state = SiteState(None)
    with Server(plans.routes(state)) as server:
        yield Floor(server.url, state)


def measured(floor):
    floor.edit("/plan", png(300, 100))
    return floor.edit("/length", {"ends": [[0, 0], [3, 4]], "metres": 10})


def test_a_new_plan_has_no_scale_until_a_length_is_marked(floor):
    plan = floor.edit("/plan", png(300, 100)).plan
    assert not plan.measured
    assert call(f"{floor.url}api/images/{plan.image}").body == png(300, 100)
    assert floor.state.site().frame
    scaled = measured(floor).plan
    assert scaled.measured
    assert scaled.metres_per_pixel == pytest.approx(2 * plan.metres_per_pixel)


def test_a_first_plan_starts_over_a_survey_that_is_far_from_the_origin(floor):
    plan = floor.edit("/plan", png(300, 100), over=[-7600, 4864800, -7500, 4864900]).plan
    assert (plan.origin, plan.metres_per_pixel, plan.measured) == ((-7600, 4864800), 1, False)


def test_replacing_a_plan_moves_nothing_else(floor):
    old = measured(floor).plan
    before, frame = floor.edit("/room", HALL), floor.state.site().frame
    sharper = floor.edit("/plan", png(600, 200))
    assert (sharper.rooms, floor.state.site().frame) == (before.rooms, frame)
    assert not sharper.plan.measured
    assert sharper.plan.metres_per_pixel == pytest.approx(old.metres_per_pixel / 2)
    assert floor.edit("/line-up", []).plan == replace(sharper.plan, measured=True)


@pytest.mark.parametrize(("with_rooms", "area"), [(False, 18), (True, 72)])
def test_rooms_follow_a_new_scale_only_when_asked(floor, with_rooms, area):
    measured(floor)
    floor.edit("/room", HALL)
    level = floor.edit("/length", {"ends": [[0, 0], [1, 0]], "metres": 2, "with_rooms": with_rooms})
    assert level.rooms[0].area == pytest.approx(area)


def test_lining_up_slides_or_also_turns_and_scales(floor):
    first = floor.edit("/plan", png(300, 100)).plan
    slid = floor.edit("/line-up", [[[1, 1], [3, 4]]]).plan
    assert (slid.origin, slid.pixel) == ((2, 3), first.pixel)
    turned = floor.edit("/line-up", [[[3, 3], [0, 2]], [[4, 3], [0, 4]]]).plan
    assert turned.origin == pytest.approx((0, 0))
    assert turned.pixel == pytest.approx(2j * first.pixel)
    assert turned.measured


def test_a_ros_map_lands_where_its_yaml_says(floor):
    plan = floor.edit("/plan", b"P5 2 1 255 \0\xff", ros=ROS_MAP).plan
    assert (plan.origin, plan.measured) == ((-10, -2.5), True)
    assert plan.pixel == pytest.approx(0.05j, abs=1e-6)


def test_rooms_are_renamed_and_deleted_and_so_are_levels(floor):
    floor.edit("/room", HALL)
    assert floor.edit("/room", {"name": "hall", "to": "<b>"}, "PATCH").room_at(1, 1) == "<b>"
    assert floor.edit("").rooms  # adding a floor that is there changes nothing
    assert floor.edit("/room", {"name": "<b>"}, "PATCH").rooms == ()
    floor.edit("", method="DELETE")
    assert floor.state.site().levels == ()


@pytest.mark.parametrize(
    ("route", "body", "query", "complaint"),
    [
        ("/plan", b"GIF89a", {}, "not a PNG"),
        ("/plan", png(2, 2), {"floor": "two"}, "whole number"),
        ("/plan", png(2, 2), {"ros": "resolution: 1"}, "ROS map"),
        ("/plan", png(2, 2), {"ros": "resolution: 0\norigin: [0, 0, 0]"}, "scale"),
        ("/length", {"ends": [[1, 1], [1, 1]], "metres": 3}, {}, "two separate points"),
        ("/length", {"ends": [[0, 0], [1, 1]], "metres": -3}, {}, "above 0"),
        ("/length", {"ends": [[0, 0], [1, 1]], "metres": 1e300}, {}, "scale"),
        ("/length", {"ends": [[0, 0], [1, 1]], "metres": 3}, {"floor": 9}, "no plan"),
        ("/line-up", [[[0, 0], [1, 1]], [[0, 0], [2, 2]]], {}, "same point"),
        ("/room", {**HALL, "name": " "}, {}, "name"),
        ("/room", {**HALL, "outline": [[0, 0], [1, 1], [2, 2]]}, {}, "encloses nothing"),
        ("/pins", [{"x": 0, "y": 0, "latitude": 51, "longitude": 0}], {}, "two pins"),
    ],
    ids=range(12),
)
def test_a_bad_edit_is_refused_and_changes_nothing(floor, route, body, query, complaint):
    measured(floor)
    before = floor.state.site()
    reply = floor.send(route, body, **query)
    assert (reply.status, floor.state.site()) == (400, before)
    assert complaint in reply.data["error"]
    assert len(floor.state.query("SELECT * FROM images")) == 1
