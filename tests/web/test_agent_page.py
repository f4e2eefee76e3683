"""The agent's page in Chromium, on a phone, against the real service. A FIND3 phone scans."""

import io
import math
from contextlib import ExitStack

import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from flocate.generated import Building, Size
from flocate_agent import api
from flocate_agent.config import Config, Page, Scanning
from flocate_agent.service import Service
from flocate_web import plans
from tests.web.browser import PHONE, answer, colour_at, on_screen, plan_of, press, settle, upload
from tests.web.client import call

SIZE = Size(floors=2, rooms_per_side=3, aps=20, scans=600, surveyors=3)
MARKUP = '<img src=x onerror=alert(1)> & "Zoë\'s"'


class Agent:
    def __init__(self, folder, stack):
        config = Config("pi", page=Page(port=0), scanning=Scanning("find3"))
        self.building = Building(0, SIZE)
        self.service = stack.enter_context(Service(folder, config))
        self.server = stack.enter_context(api.serve(self.service))
        self.url, self.store, self.plans = self.server.url, self.service.store, self.service.plans
        self._find3 = call(self.url + "api/state").data["find3_url"]
        self.hear(1, 1)

    def hear(self, x, y, level=0, times=1, phone="pixel"):
        for _ in range(times):
            self.post(self.building.scan_at(x, y, level).rss, phone)

    def post(self, rss, phone="pixel"):
        call(self._find3 + "/data", "POST", {"f": "home", "d": phone, "s": {"wifi": rss}})

    def record(self, x, y, **options):
        """Scan at a position until the recording is complete."""
        for _ in range(30):
            self.hear(x, y, **options)
        assert not any(one.active for one in self.service.recorder.progress().values())

    def await_model(self, until):
        until(lambda: self.service.model_is_current or self.service.trainer.problem)
        assert not self.service.trainer.problem

    def furnish(self):
        self.plans.set_site(self.building.site)
        for level in self.building.site.levels:
            plans.set_plan(self.plans, level.building, level.floor, *plan_of(level))


@pytest.fixture
def agent(tmp_path):
    with ExitStack() as stack:
        yield Agent(tmp_path, stack)


def tap(page, x, y):
    page.touchscreen.tap(*on_screen(page, x, y))


def test_with_no_plan_two_named_rooms_are_told_apart(agent, visit, shoot, until):
    page = visit(agent.url, PHONE)
    expect(page.get_by_text("Which room are you in?")).to_be_visible()
    shoot(page, "first")
    for name, x in {"Kitchen": 2, MARKUP: 16}.items():
        press(page, "New room")
        answer(page, "Start scanning", room=name)
        agent.hear(x, 3, times=4)
        expect(page.locator("#progress")).to_contain_text("of 10 scans")
        shoot(page, "room")
        agent.record(x, 3)
        expect(page.locator("#progress")).to_contain_text("Saved 10 scans")

    press(page, "Locate")
    agent.await_model(until)
    agent.hear(2, 3, times=5)
    expect(page.locator("#locate h2")).to_have_text("Kitchen")
    expect(page.locator(".tile.on")).to_contain_text("Kitchen")
    shoot(page, "room-fix")
    agent.post({"02:00:00:00:00:01": -50, "02:00:00:00:00:02": -60})
    expect(page.locator("#locate h2")).to_have_text("Somewhere unknown")

    press(page, "History")
    press(page, "Rename Kitchen")
    answer(page, "Rename", to="Galley")
    shoot(page, "history")
    page.get_by_role("button", name=f"Delete {MARKUP}").last.click()
    answer(page, "Delete")
    assert [scan.room for scan in agent.store.scans()] == ["Galley"] * 10
    assert page.locator("img:not(.plan)").count() == 0


def test_a_floor_is_set_up_from_a_picture(agent, visit, shoot, until):
    page = visit(agent.url, PHONE)
    press(page, "Use a plan")
    press(page, "Add a floor")
    answer(page, "Add", floor=-1)
    shoot(page, "no-plan")
    upload(page, "Upload a plan", {"notes.png": b"not a picture"})
    expect(page.locator(".toast")).to_contain_text("not a PNG")
    upload(page, "Upload a plan", {"plan.png": plan_of(agent.building.site.levels[0])[0]})
    expect(page.get_by_text("Set the plan's scale")).to_be_visible()

    press(page, "Survey")  # a plan with no scale cannot be surveyed on
    expect(page.locator("#map")).to_be_hidden()
    press(page, "Floors")
    press(page, "Mark a length")
    tap(page, 0, 0)
    tap(page, 18, 0)
    page.wait_for_selector("dialog[open]")
    shoot(page, "length")
    answer(page, "Set the scale", metres=18)

    press(page, "Draw room")
    tap(page, 0, 0)
    tap(page, 6, 7)
    shoot(page, "draw")
    press(page, "Done")
    answer(page, "Save", name="Lab")

    press(page, "Pin to globe")
    tap(page, 0, 0)
    tap(page, 18, 0)
    page.locator("[name=first]").fill("45, -7")
    page.locator("[name=second]").fill("-7, 45")
    press(page, "Pin")
    expect(page.locator("dialog .problem")).to_contain_text("apart")
    answer(page, "Pin", second="45° N, 6.999772° W")
    tap(page, 3, 3)
    answer(page, "Rename", to="Workshop")
    shoot(page, "floors")

    (level,) = agent.plans.site().levels
    assert level.floor == -1
    assert level.plan.metres_per_pixel == pytest.approx(1 / 40, rel=0.01)
    # The picture's corner is the origin, and its walls start a metre in.
    assert level.rooms[0].bounds == pytest.approx((1, 1, 7, 8), abs=0.2)
    assert level.room_at(4, 4) == "Workshop"
    assert level.to_globe(1, 1) == pytest.approx((45, -7), abs=2e-6)


def test_a_tap_lands_where_the_finger_is_after_a_pinch_and_a_pan(agent, visit, shoot, until):
    agent.furnish()
    page = visit(agent.url, PHONE)
    page.get_by_label("Floor", exact=True).select_option("Floor 1")
    (x, y), before = on_screen(page, 9, 9), on_screen(page, 10, 9)[0]
    fingers = page.context.new_cdp_session(page)

    def gesture(*moves):
        for kind, points in zip(["Start", "Move", "Move", "End"], [*moves, []], strict=True):
            points = [{"x": x + across, "y": y + down} for across, down in points]
            fingers.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
            )

    gesture(*([(-gap, 0), (gap, 0)] for gap in (40, 60, 80)))
    gesture([(0, 0)], [(20, 10)], [(-30, 40)])
    assert on_screen(page, 10, 9) == pytest.approx((x + 2 * (before - x) - 30, y + 40), abs=2)
    assert not agent.service.recorder.progress()

    tap(page, 7, 11.3)
    expect(page.locator("#progress")).to_contain_text("Stay where you are")
    agent.hear(7, 11.3, level=1, times=3)
    expect(page.locator("#progress")).to_contain_text("of 5 scans")
    shoot(page, "stand")
    agent.record(7, 11.3, level=1)
    expect(page.locator("#progress")).to_contain_text("Saved 5 scans")
    scans = list(agent.store.scans())
    assert {(scan.floor, scan.device) for scan in scans} == {(1, "pixel")}
    assert math.dist((scans[0].x, scans[0].y), (7, 11.3)) < 0.1
    until(lambda: colour_at(page, 6.5, 10.4)[3])

    agent.store.add(agent.building.survey()[:9])  # an import meanwhile is not what Undo means
    press(page, "Undo")
    expect(page.locator(".toast")).to_have_text("Deleted 5 scans.")
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()
    assert len(agent.store) == 9


def test_a_new_plan_is_lined_up_and_moves_no_scans(agent, visit, shoot):
    agent.plans.set_site(agent.building.site)
    agent.store.add(agent.building.survey()[:50])
    before, page = list(agent.store.scans()), visit(agent.url, PHONE)
    press(page, "Floors")
    upload(page, "Upload a plan", {"plan.png": plan_of(agent.building.site.levels[0])[0]})
    expect(page.get_by_text("Does the picture fit")).to_be_visible()
    shoot(page, "line-up")
    press(page, "Line up")
    shrunk = 18 / 20  # the picture, 20 m wide with its margins, starts over the 18 m of rooms
    for corner in (0, 18):
        tap(page, corner, corner)
        tap(page, *[corner / shrunk - 1] * 2)
    expect(page.get_by_role("button", name="Draw room")).to_be_visible()
    plan = agent.plans.site().levels[0].plan
    assert plan.pixel == pytest.approx(1 / 40, rel=0.02)
    assert plan.origin == pytest.approx((-1, -1), abs=0.2)
    assert list(agent.store.scans()) == before


def test_a_photo_taken_sideways_is_shown_upright(agent, visit):
    photo, exif, file = Image.new("L", (60, 40)), Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    photo.save(file, "JPEG", exif=exif)
    plan = plans.set_plan(agent.plans, None, 0, file.getvalue()).levels[0].plan
    page = visit(agent.url, PHONE)
    press(page, "Floors")
    size = "image => image.decode().then(() => [image.naturalWidth, image.naturalHeight])"
    assert page.locator("img.plan[src]").evaluate(size) == [plan.width, plan.height] == [40, 60]


def test_a_walk_places_scans_between_its_taps(agent, visit, shoot):
    agent.furnish()
    page = visit(agent.url, PHONE)
    press(page, "Walk")
    status = page.locator("#progress")
    tap(page, 1, 9)
    expect(status).to_contain_text("0 scans saved")
    agent.hear(5, 9, times=3)
    tap(page, 9, 2)  # a slip of the thumb
    expect(status).to_contain_text("3 scans saved")
    press(page, "Undo tap")
    expect(status).to_contain_text("0 scans saved")
    tap(page, 15, 9)
    expect(status).to_contain_text("3 scans saved")

    page.reload()
    expect(status).to_contain_text("3 scans saved")
    assert colour_at(page, 12, 9)[3] == 255
    shoot(page, "walk")
    press(page, "Finish")
    expect(status).to_contain_text("Saved 3 scans")
    assert all(1 < scan.x < 15 and abs(scan.y - 9) < 0.1 for scan in agent.store.scans())


def test_the_dot_follows_each_phone_and_trouble_is_told(agent, visit, shoot, until):
    agent.furnish()
    agent.store.add(agent.building.survey())
    agent.await_model(until)
    agent.hear(15, 14, level=1, times=3)
    agent.hear(3, 3, times=3, phone=MARKUP)
    page = visit(agent.url, PHONE)
    for phone, floor in {MARKUP: 0, "pixel": 1}.items():
        page.get_by_label("Scans from").select_option(label=phone)
        fix = agent.service.feed.latest()[phone][0]
        expect(page.locator("#locate")).to_contain_text(f"Floor {floor} · within")
        expect(page.locator("#locate h2")).to_contain_text(fix.room)
        until(lambda fix=fix: colour_at(page, fix.x, fix.y) == [37, 99, 235, 255])
        assert colour_at(page, fix.x - 0.7 * fix.radius, fix.y)[3]
    shoot(page, "fix")

    press(page, "Survey")
    cached = agent.building.scan_at(15, 14, 1).rss
    agent.post(cached)
    agent.post(cached)
    expect(page.locator(".notice")).to_have_text(agent.service.problems()["pixel"])
    shoot(page, "coverage")
    page.set_viewport_size({"width": 800, "height": 380})
    settle(page)
    shoot(page, "sideways")
    agent.server.close()
    expect(page.locator(".notice")).to_contain_text("does not answer")
