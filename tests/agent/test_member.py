"""A device that joins a site: its frame, its consent, its data budget, and the site's models."""

import json
import time
from dataclasses import replace

import pytest

from benchmarks.site import scenarios
from benchmarks.site.processes import SERVE, process_site
from flocate import FlocateError
from flocate.model.statistics import Statistics
from flocate.protocol.consent import Consent
from flocate.protocol.identity import Identity
from flocate.scans import Scan
from flocate.site import Level, Pin, Site
from flocate_agent import member, service
from flocate_agent.config import Config, Scanning, Training
from flocate_agent.federation.membership import Membership
from flocate_agent.home import frame_of
from flocate_agent.store import SurveyStore
from flocate_agent.surveying import frames
from flocate_broker.embedded import EmbeddedBroker
from flocate_broker.endpoint import Endpoint
from tests.agent.rig import agent_in
from tests.broker.brokers import installed, wait_until

SITE_KEY = Identity().public
NO_BROKER = Endpoint("mqtt://127.0.0.1")  # never dialled


def join(folder, endpoint=NO_BROKER, **consent):
    membership = Membership("pi", Identity(), SITE_KEY, endpoint, Consent(**consent))
    membership.save(folder)
    return membership


def at(x, y, floor=0):
    return Scan({"a": -50}, floor=floor, x=x, y=y)


def places(store):
    return [
        (s.floor, round(s.x, 2), round(s.y, 2)) for s in store.usable_scans() if s.x is not None
    ]


@pytest.fixture(scope="module")
def endpoint():
    with EmbeddedBroker() as broker:
        yield broker.endpoint


def test_positions_from_before_joining_wait_for_their_points(flocate, store):
    store.add([at(0, 0), at(5, 1), at(2, 2, floor=1), Scan({"a": -50}, room="hall")])
    join(store.folder)
    store.add([at(7, 7)])
    assert [(scan.room, scan.x) for scan in store.usable_scans()] == [("hall", None), (None, 7)]
    assert "3 scans were placed before" in flocate("survey", "--list").stdout

    turn = ("survey", "--align", "0,0=12,3", "10,0=12,13")
    assert "--floor" in flocate(*turn, ok=False).stderr
    assert "1 scans were placed before" in flocate(*turn, "--floor", 0, "--onto-floor", 2).stdout
    flocate("survey", "--align", "same")
    assert places(store) == [(2, 12, 3), (2, 11, 8), (1, 2, 2), (0, 7, 7)]
    flocate("survey", "--align", "0,0=-1,0", "-5,0=-6,0", "--visit", 2)
    assert places(store)[-1] == (0, 6, 7)


@pytest.mark.parametrize(
    "pairs",
    [[(0, 5)], [(0, 0), (10, 33)], [(0, 0), (10, 10), (10j, -10j)]],
    ids=["one point", "feet", "mirrored"],
)
def test_points_that_cannot_be_right_are_refused(pairs):
    with pytest.raises(FlocateError):
        frames.Transform(pairs)


def test_pins_align_a_level_by_themselves_and_the_sites_plans_are_read_only(store, plans):
    def pinned(x, y):
        return Level(None, 0, pins=(Pin(x, y, 51.5, 0), Pin(x, y + 100, 51.5009, 0)))

    plans.set_site(Site(levels=(pinned(0, 0),)))
    store.add([at(1, 2), at(3, 3, floor=1)])
    frame = frame_of(join(store.folder))
    assert plans.site() == Site()  # nobody may tap on the old plan, in the new frame
    assert frames.align_by_plans(store, plans) == 0
    plans.save(frame, Site(levels=(pinned(30, 40),)))
    assert frames.align_by_plans(store, plans) == 1
    assert places(store) == [(0, 31, 42)]
    with pytest.raises(FlocateError, match="operator"):
        plans.set_site(Site())


def test_unlabelled_scans_are_kept_only_while_the_owner_consents(
    store, house, endpoint, tmp_path, monkeypatch
):
    monkeypatch.setattr(service, "UNLABELLED_EVERY_SECONDS", 0)
    assert store.add([Scan({"a": -50})]).unlabelled == 1
    store.add([at(1, 1)])
    replay = Scanning("replay", interval=0.01, source=str(house.file(tmp_path / "s", "hall", 900)))
    join(store.folder, endpoint, unlabelled_scans=True)
    with service.Service(store.folder, Config(scanning=replay)):
        wait_until(lambda: len(store) > 1)
        join(store.folder, endpoint)
        wait_until(lambda: len(store) == 1)
    assert list(store.scans()) == [at(1, 1)]


def test_the_data_budget_outlives_a_restart_and_lasts_a_month(store, plans, endpoint, monkeypatch):
    config = Config(training=Training(0, 150, monthly_megabytes=0.0001))

    def started():
        return member.Member(join(store.folder, endpoint), config, store, plans)

    first = started()
    assert first.obstacle() is None
    first.start()
    wait_until(lambda: first.participant.bytes_up > 100)
    first.close()
    assert "MB of data are spent" in started().obstacle()
    monkeypatch.setattr(time, "strftime", lambda text: text.replace("%Y-%m", "next month"))
    assert started().obstacle() is None


def test_a_release_that_cannot_run_does_not_replace_the_last(store, plans, model_file):
    host = member.Member(join(store.folder), Config(), store, plans)
    host.install(model_file.read_bytes())
    with pytest.raises(FlocateError):
        host.install(b"damaged")
    assert host.model() == model_file.read_bytes()


@pytest.mark.skipif(not installed("mosquitto"), reason="no Mosquitto")
def test_a_running_agent_joins_aligns_withdraws_and_outlasts_the_site(house):
    scans = house.building.survey()
    shifted = [replace(scan, x=scan.x - 64) for scan in scans]
    with process_site(recipe=scenarios.recipe(2)) as site:
        home, state = site.folder / "pi", site.home.state
        site.survey("pi", shifted)
        with agent_in(home) as agent:

            def fix():
                now = time.time()
                agent.hear(json.dumps({"rss": house.scans("hall", 1)[0].rss, "time": now}) + "\n")
                return wait_until(lambda: (f := agent.client.get("api/fix"))["time"] == now and f)

            agent.says("release")
            site.join("pi", "--trust-coordinator")
            agent.says("held back")
            assert fix()["x"] < 0  # still its own model, whose dot has no place on the site's plan
            assert [fix["x"] for fix in agent.state()["fixes"].values()] == [None]
            assert state.committed().scans == 0

            site.command("pi", "survey", "--align", "0,0=64,0", "0,9=64,9", "--floor", 0)
            site.command("pi", "survey", "--align", "0,0=64,0", "0,9=64,9")
            site.wait(lambda: state.statistics() == Statistics.of(scans) and site.model_on("pi"))
            site.wait(lambda: fix()["x"] > 10)

            site.command("pi", "withdraw")
            site.wait(lambda: state.committed().scans == 0)
            site.command("pi", "withdraw", "--undo")
            site.wait(lambda: state.statistics() == Statistics.of(scans))

            site.kill_broker()
            site.kill(SERVE)
            agent.says("Not connected")
            assert fix()["x"] > 10


@pytest.mark.skipif(not installed("mosquitto"), reason="no Mosquitto")
def test_an_invite_on_the_disk_joins_at_first_boot(house):
    with process_site(recipe=scenarios.recipe(2)) as site:
        invite = site.folder / "pi/device/invite"
        site.command(SERVE, "invite", "pi", "--out", invite)
        with agent_in(site.folder / "pi") as agent:
            site.wait(lambda: [device for device in site.status().devices if device.online])
            assert not agent.state()["editable"]
            wait_until(lambda: not invite.exists())
        with SurveyStore(invite.parent) as store:
            assert store.frame == frame_of(Membership.load(invite.parent))
