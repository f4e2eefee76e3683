"""The dashboard in Chromium, over a real coordinator."""

import re
import shutil
import time
from dataclasses import replace

import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.site.memory import MemorySite
from benchmarks.site.processes import SERVE, process_site
from flocate.fix import Fix
from flocate.generated import Building, Size
from flocate.learning.surveyors import split
from flocate.scans.log import write_scans
from flocate_coordinator import status
from flocate_coordinator.dashboard import Dashboard
from flocate_coordinator.home import SiteHome
from flocate_coordinator.reporter import Reporter
from flocate_web import plans
from tests.web.browser import (
    DESKTOP,
    PHONE,
    answer,
    colour_at,
    on_screen,
    plan_of,
    press,
    upload,
)
from tests.web.client import call

BUILDING = Building(0, Size(floors=2, rooms_per_side=5, aps=20, scans=1200, surveyors=3))
MARKUP = "<img src=x onerror=alert(1)>"


def metrics(url):
    families = text_string_to_metric_families(call(url + "metrics").body.decode())
    return {sample.name: sample.value for family in families for sample in family.samples}


def test_an_operator_watches_and_steers_a_site(tmp_path, visit, shoot, until):
    surveys = dict(zip(["pi-1", "pi-2", MARKUP], split(BUILDING.survey()).values(), strict=True))
    site = MemorySite(tmp_path, surveys)
    state = site.state
    state.set_site(replace(BUILDING.site, frame=state.site().frame))
    for level in BUILDING.site.levels:
        plans.set_plan(state, level.building, level.floor, *plan_of(level))
    fixes = {
        "pi-1": (Fix("ok", None, 1, "kitchen 1.6", 15, 14, 3), time.time()),
        "pi-2": (Fix("uncertain", None, 0, None, 20, 9, 5), time.time() - 3600),
        MARKUP: (Fix("ok", None, 0, MARKUP, 4, 4, 2), time.time()),
    }
    with Reporter(site.coordinator), Dashboard(site.home, fixes.copy, port=0) as dashboard:
        site.release()
        site.resurvey("pi-1", surveys["pi-1"] + BUILDING.spot_checks(40))
        site.release()
        site.run(2)
        latest = state.releases()[-1]
        page = visit(dashboard.url, DESKTOP)

        expect(page.locator("#figures")).to_contain_text(f"{latest.score['mean_error']:.1f} m")
        expect(page.locator("#figures")).to_contain_text("1,240")
        expect(page.locator("#accuracy circle")).to_have_count(len(state.releases()))
        expect(page.locator("#devices tbody tr")).to_have_count(3)
        expect(page.locator("#live li", has_text="pi-2")).to_contain_text("60 min ago")
        assert page.locator("main img:not(.plan)").count() == 0
        shoot(page, "dashboard")

        page.locator("#find-live").fill("KITCHEN")
        expect(page.locator("#live li")).to_have_count(1)
        page.locator("#live button").click()
        expect(page.get_by_label("Floor", exact=True)).to_have_value("Floor 1")
        until(lambda: colour_at(page, 15, 14) == [37, 99, 235, 255])
        page.locator("#find-live").fill("nobody")
        press(page, "Show the whole floor")
        press(page, "Error")
        area = next(area for area in status.held_back_errors(state) if area["floor"] == 1)
        assert (area["x"], area["y"]) == (8, 8)
        opacity = 130 if area["mean_error"] < 3 else 160
        until(lambda: opacity in [colour_at(page, x, 1)[3] for x in (1, 3, 5)])
        shoot(page, "errors")

        press(page, "Roll back to release 1")
        answer(page, "Roll back")
        assert state.current().release == metrics(dashboard.url)["flocate_release"] == 1
        press(page, f"Revoke {MARKUP}")
        answer(page, "Revoke")
        assert [one.name for one in site.home.registry.devices() if one.revoked] == [MARKUP]
        page.locator("#find-live").fill("")
        expect(page.locator("#live li")).to_have_count(2)
        press(page, "Rebuild")
        answer(page, "Rebuild")
        assert state.committed().scans == 0
        page.set_viewport_size(PHONE["viewport"])
        shoot(page, "narrow")


@pytest.mark.skipif(not shutil.which("mosquitto"), reason="there is no mosquitto on PATH")
def test_a_site_is_run_from_its_first_plan_to_a_live_dot(visit, shoot, until):
    def link(name):
        return until(lambda: re.search(r"http://\S+/", site.log(name)))[0]

    with process_site() as site:
        page = visit(link(SERVE), DESKTOP)
        expect(page.locator(".notice")).to_contain_text("Waiting for a device to join")
        shoot(page, "new-site")
        press(page, "Set it up")
        press(page, "Add a floor")
        answer(page, "Add", floor=0)
        picture, description = plan_of(BUILDING.site.levels[0])
        upload(page, "Upload a plan", {"map.png": picture, "map.yaml": description.encode()})
        press(page, "Draw room")
        for corner in [(0, 0), (6, 7)]:
            page.mouse.click(*on_screen(page, *corner))
        press(page, "Done")
        answer(page, "Save", name="Lab")
        shoot(page, "editing")

        press(page, "Invite")
        answer(page, "Create", name="pi-1")
        command = page.locator("dialog textarea").input_value().split()
        assert page.locator(".qr").evaluate("code => code.decode().then(() => code.width)") > 200
        shoot(page, "invite")
        press(page, "Close")
        expect(page.locator("#invites")).to_contain_text("pi-1")
        site.command("pi-1", *command[1:])
        settings = "{name: pi-1, publish: {site: true}, scanning: {interval: 0.5}}"
        (site.folder / "pi-1/device/agent.yaml").write_text(settings)
        write_scans(site.folder / "walk.jsonl", [BUILDING.scan_at(3, 3) for _ in range(500)])
        replay = ["--from", str(site.folder / "walk.jsonl")]
        site.start("pi-1", ["-m", "flocate_cli", "agent", "--port", "0", *replay])
        expect(page.locator("#devices")).to_contain_text("Online")
        expect(page.locator("#invites")).to_be_hidden()
        expect(page.locator(".notice")).to_contain_text("--trust-coordinator")

        phone = visit(link("pi-1"), PHONE)
        expect(phone.locator("img.plan")).to_be_visible()
        assert on_screen(phone, 0, 0) < on_screen(phone, 6, 0)
        expect(phone.locator("nav button")).to_have_text(["Locate", "Survey", "History"])
        press(phone, "Room")
        expect(phone.locator(".tile")).to_contain_text("Lab")
        press(phone, "Locate")
        expect(phone.locator("#locate")).to_contain_text("--trust-coordinator")
        shoot(phone, "waiting")

        site.command("pi-1", "join", "--trust-coordinator")
        site.survey("pi-1", [replace(scan, room=None) for scan in BUILDING.survey()[::2]])
        expect(phone.locator("#locate h2")).to_contain_text("Lab")
        expect(page.locator("#live")).to_contain_text("Lab · Floor 0 · ±")
        expect(page.locator("#traffic polyline")).to_have_count(2)
        press(page, "Coverage")
        shoot(page, "serving")


def test_prometheus_has_a_token_that_opens_nothing_else(tmp_path):
    home = SiteHome.create(tmp_path)
    home.registry.invite("pi-1")
    with Dashboard(home, port=0) as dashboard:
        assert dashboard.url.startswith("http://127.0.0.1:")
        url = dashboard.url.replace(dashboard.token, (tmp_path / "metrics.token").read_text())
        found = metrics(url)
        assert (found["flocate_running"], found["flocate_received_bytes_total"]) == (0, 0)
        assert "flocate_error_meters" not in found
        assert call(url + "api/status").status == 404
        (invite,) = call(dashboard.url + "api/status").data["invites"]
        assert set(invite) == {"name", "left", "expires"}
