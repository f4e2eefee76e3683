"""From surveys to models on devices, on a site in memory."""

import zlib
from dataclasses import replace

import pytest

from benchmarks.site.memory import CrashError, MemorySite
from flocate import Locator, wire
from flocate.errors import FlocateError
from flocate.evaluation import measure
from flocate.generated import TINY, Building
from flocate.protocol import messages
from flocate.protocol.consent import Consent
from flocate.protocol.identity import Identity
from flocate.site import Level, Plan, Site
from flocate_coordinator.coordinator import Run


@pytest.fixture(scope="module")
def surveys():
    scans = Building(0, replace(TINY, rooms_per_side=3, scans=360)).survey()
    return {f"d{i}": scans[i::3] for i in range(3)}


@pytest.fixture
def site(tmp_path, surveys):
    return released_twice(MemorySite(tmp_path, surveys))


def released_twice(site):
    site.release()
    site.resurvey("d2", site.hosts["d2"].scans[1:])  # a removal is always released
    site.release()
    return site


def locator(site, name="d0"):
    return Locator.from_bytes(site.hosts[name].installed, site.hosts[name].suffix)


def releases_held(site):
    return {locator(site, name).release for name in site.hosts}


def test_the_map_is_released_first_and_every_device_gets_the_last_release(site):
    releases = site.state.releases()
    assert "map" in releases[0].stage
    assert releases_held(site) == {releases[-1].number}


def test_a_late_joiner_gets_only_the_kind_of_model_that_it_runs(site):
    site.join("late", [], Consent(download_only=True))
    site.stop("late")
    site.hosts["late"].suffix = ".onnx"
    site.start("late")
    site.run(1)
    assert site.hosts["late"].installed == site.state.file(
        site.state.current().release, "model.onnx"
    )


def test_a_new_room_reaches_the_model(site, surveys):
    scan = replace(surveys["d1"][0], rss={"new": -40}, x=None, y=None, room="annex")
    site.resurvey("d1", [*surveys["d1"], scan, scan])
    site.release()
    assert locator(site).locate({"new": -42}).room == "annex"


def test_a_worse_candidate_is_not_released_unless_scans_were_taken_back(site, surveys, monkeypatch):
    run, before = type(site.recipe).run, site.state.current().release

    def disappointing(self, fleet, statistics, frame, seed, previous):
        for candidate in run(self, fleet, statistics, frame, seed, previous):
            yield replace(candidate, worse=previous is not None)

    monkeypatch.setattr(type(site.recipe), "run", disappointing)
    site.resurvey("d1", [*surveys["d1"], surveys["d0"][0]])
    site.release()
    assert releases_held(site) == {before}
    assert "not released" in site.state.get(Run).outcome
    site.resurvey("d1", surveys["d1"][5:])
    site.release()
    assert min(releases_held(site)) > before


def test_a_withdrawal_is_released_and_cannot_be_rolled_back(site, surveys):
    secret = replace(surveys["d1"][0], rss={"private": -65})
    site.resurvey("d1", [*surveys["d1"], secret, secret])
    site.release()
    before = site.state.current().release
    assert locator(site).locate(secret.rss).status != "unknown"
    site.resurvey("d1", [])
    site.release()
    assert locator(site).locate(secret.rss).status == "unknown"
    with pytest.raises(FlocateError, match="no release"):
        site.state.rollback(before)


def test_a_rollback_reaches_every_device_and_stays(site):
    site.state.rollback(1)
    site.release()
    assert releases_held(site) == {1}


def test_a_restart_resumes_a_run_and_ends_in_the_same_model(surveys, tmp_path):
    site = MemorySite(tmp_path / "calm", surveys)
    site.release()
    other, tasks = MemorySite(tmp_path / "other", surveys), []

    def count(sender, receiver, data):
        if receiver == "d0" and b'["Task"' in data[:20]:
            tasks.append(messages.decode(data, other.home.identity.public).question)
            if len(tasks) == 10:
                raise CrashError
        return data

    other.tamper = count
    with pytest.raises(CrashError):
        other.release()
    other.start_coordinator()
    other.release()
    assert other.hosts["d0"].installed == site.hosts["d0"].installed
    assert other.state.get(Run) == site.state.get(Run)
    asked = [wire.pack(q.params) for q in tasks if q.kind != "sizes"]
    assert len(asked) - len(set(asked)) <= 1


def test_forged_and_replayed_models_are_refused(tmp_path, surveys):
    site, recorded = MemorySite(tmp_path, surveys), []
    site.tamper = lambda _, to, data: (to == "d0" and recorded.append(data)) or data
    released_twice(site).state.rollback(1)
    site.release()
    peer, held = site.peers["d0"], site.hosts["d0"].installed
    forged = messages.Delivery(peer.state.boot, 10**9, "", zlib.compress(b"forged"))
    assert peer.receive(messages.encode(forged, Identity())) is None
    assert sum(b'["Delivery"' in data[:20] and len(data) > 1000 for data in recorded) >= 3
    for _ in range(2):  # as it runs, and after a restart
        for data in recorded[:-3]:
            reply = site.peers["d0"].receive(data)
            assert site.hosts["d0"].installed == held
            assert not reply or b'["Offer"' not in reply[1][:20]
        site.stop("d0")
        site.start("d0")


def test_an_agent_too_old_for_a_release_keeps_its_model_and_says_so(site):
    def install(model):
        raise FlocateError("this model needs a newer flocate")

    held, site.hosts["d0"].install = site.hosts["d0"].installed, install
    site.state.rollback(1)
    site.release()
    assert site.hosts["d0"].installed == held
    entry = site.coordinator.board.roll.entries[site.members["d0"].identity.id]
    assert "newer flocate" in entry.hello.problem
    assert site.coordinator.board.courier.idle


def test_plans_reach_every_device_without_a_new_release(site):
    images = {}
    host, before = site.hosts["d0"], site.state.releases()
    host.image = images.get
    host.put_image = lambda image: images.update({messages.digest(image): image})
    plans = [Plan(site.state.put_image(bytes([i]) * 999), 10, 10, 0.1) for i in range(2)]
    frame = Site("frame", "site", tuple(Level(None, i, plan) for i, plan in enumerate(plans)))
    site.state.set_site(frame)
    site.release()
    assert host.site() == frame
    assert set(images) == {plan.image for plan in plans}
    assert site.state.releases() == before


def test_surveyors_who_are_never_online_together_all_reach_the_model(tmp_path):
    building = Building(1, replace(TINY, floors=3))
    scans = building.survey()
    site = MemorySite(tmp_path, {})
    for floor in range(3):
        site.join(f"d{floor}", [s for s in scans if s.floor == floor], Consent(min_group=1))
        site.release()
        site.stop(f"d{floor}")
    checks, model = building.spot_checks(150), locator(site, "d2")
    assert {scan.floor for scan in checks} == {0, 1, 2}
    assert measure(checks, [model.locate(scan.rss) for scan in checks]).floor_rate > 0.9
