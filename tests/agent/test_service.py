"""`flocate agent` as a process, with the other commands and FIND3 phones attached."""

import json
import signal
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from flocate import FlocateError
from flocate.scans import Scan
from flocate_agent import running
from flocate_agent.positioning.feed import Feed
from flocate_agent.positioning.positioner import Positioner
from tests.agent.rig import agent_in, end, started
from tests.broker.brokers import wait_until


def send(url, body=None):
    request = Request(url, body and json.dumps(body).encode())
    with build_opener(ProxyHandler({})).open(request) as response:
        return json.load(response)


def rooms(house, *names):
    return [Scan(scan.rss, room=name) for name in names for scan in house.scans(name, 10)]


def test_survey_and_locate_attach_and_no_fix_is_missed_while_the_model_changes(
    flocate, home, house, store
):
    with agent_in(home) as agent:
        assert "nothing is surveyed" in flocate("locate", ok=False).stderr  # anyplace#229
        for room in ("kitchen", "hall"):
            with started(home, "survey", "--room", room) as survey:
                agent.recording()
                agent.hear(house.lines(room, 10))
                assert "model is up to date" in survey.communicate()[0]
        with started(home, "locate", "--json") as locate:
            agent.hear(house.lines("hall", 1))
            assert json.loads(locate.stdout.readline())["room"] == "hall"
            store.add(rooms(house, "study"))
            seen = []

            def in_the_study():
                agent.hear(house.lines("study", 1, time=len(seen) + 1))
                seen.append(json.loads(locate.stdout.readline()))
                return seen[-1]["room"] == "study"

            wait_until(in_the_study, 90)
            assert [fix["time"] for fix in seen] == list(range(1, len(seen) + 1))
            assert agent.client.get("api/fix") == seen[-1]
            assert end(agent.process, signal.SIGINT)[0] == 0
            assert "agent has stopped" in locate.communicate()[1]


def test_positioning_writes_nothing(flocate, home, house, model_file):
    def files():
        return {path: path.stat().st_mtime_ns for path in home.rglob("*")}

    (home / "device/models").mkdir(parents=True)
    (home / "device/models/own.npz").write_bytes(model_file.read_bytes())
    with agent_in(home) as agent:
        before = files()
        agent.hear(house.lines("kitchen", 50) + house.lines("kitchen", 1, time=7))
        wait_until(lambda: agent.client.get("api/fix")["time"] == 7)
        assert files() == before
        assert "kitchen" in flocate("locate", "--no-track", "--count", 1).stdout


def test_a_folder_has_one_agent_and_a_killed_one_leaves_no_claim(flocate, home):
    with agent_in(home) as agent:
        assert agent.client.url in flocate("agent").stdout
        assert "Stop that one" in flocate("agent", "--port", 0, ok=False).stderr
        agent.process.kill()
        agent.process.wait()
    assert running.attach(home / "device") is None
    with agent_in(home) as again:
        assert again.client.url.split("/")[3] == agent.client.url.split("/")[3]  # the token


def test_it_keeps_running_with_no_scanner_and_says_so_once(flocate, home, tmp_path):
    env = {"PATH": str(tmp_path), "JOURNAL_STREAM": "8:1"}
    with started(home, "agent", "--port", 0, env=env) as process:
        assert "No WiFi tool" in process.stderr.readline()
        assert "No WiFi tool" in flocate("survey", "--room", "hall", ok=False).stderr
        status, said = end(process)
    assert status == 0 and "No WiFi tool" not in said
    assert (home / "device/token").read_text() not in said


def test_find3_phones_are_surveyed_and_tracked_separately(home, house, store):
    with agent_in(home, "--scanner", "find3") as agent:
        url = agent.state()["find3_url"].lower()  # as the Android app does

        def post(phone, scan, label=""):
            sensors = {"wifi": scan.rss, "bluetooth": {}}
            return send(f"{url}/data", {"f": "home", "d": phone, "l": label, "t": 1, "s": sensors})

        for scan in house.scans("kitchen", 10):
            assert post("pixel", scan, "kitchen")["success"]
        cached = post("pixel", scan, "kitchen")  # termux-api#678
        assert not cached["success"] and "throttling" in agent.state()["problems"]["pixel"]
        assert not post("moto", Scan({"02:00:00:00:00:00": -50}))["success"]  # termux-api#812
        agent.client.post("api/survey/stand", {"room": "hall", "scans": 10, "device": "moto"})
        for hall, study in zip(house.scans("hall", 12), house.scans("study", 12), strict=True):
            post("moto", hall)
            post("pixel", study)
        assert [(visit.label, visit.scans) for visit in store.visits()] == [
            ("hall", 10),
            ("kitchen", 10),
        ]
        assert {(s.room, s.device) for s in store.scans()} == {
            ("kitchen", "pixel"),
            ("hall", "moto"),
        }

        wait_until(lambda: agent.state()["model_is_current"], 90)
        for hall, kitchen in zip(house.scans("hall", 3), house.scans("kitchen", 3), strict=True):
            post("moto", hall)
            post("pixel", kitchen)
        fixes = agent.state()["fixes"]
        assert {name: fix["room"] for name, fix in fixes.items()} == {
            "pixel": "kitchen",
            "moto": "hall",
        }
        assert send(f"{url}/now") > 1e12
        assert not send(f"{url}/data", ["no fingerprint"])["success"]
        with pytest.raises(HTTPError):
            send(f"{url}/api/state")


def test_the_api_edits_the_survey_and_refuses_slips(home, house, store):
    store.add(rooms(house, "kitchen", "hall"), "rooms")
    store.add([Scan({"a": -50}, floor=2, x=-1, y=3)], "point")
    with agent_in(home) as agent:
        get, post = agent.client.get, agent.client.post
        assert get("api/coverage?floor=2")["squares"] == [[-1, 3, 1]]
        assert post("api/survey/rename", {"room": "hall", "to": "<b>"}) == {"renamed": 10}
        assert post("api/survey/delete", {"room": "kitchen"}) == {"deleted": 10}
        post("api/survey/stand", {"room": "den"})
        assert post("api/survey/undo", {}) == {"deleted": 0, "label": "den"}
        assert post("api/survey/undo", {}) == {"deleted": 1, "label": "point"}
        for action, body, remedy in [
            ("delete", {}, "Say what"),
            ("stand", {"rooom": "den"}, "unknown key 'rooom'"),
            ("stand", {"x": 1}, "both x and y"),
            ("stand", {"room": "den", "device": "ghost"}, "No scans have come from ghost"),
            ("rename", {"room": "<b>", "to": " "}, "Choose another"),
            ("back", {}, "No walk"),
        ]:
            with pytest.raises(FlocateError, match=remedy):
                post(f"api/survey/{action}", body)
        assert get("api/survey")["rooms"] == [{"name": "<b>", "scans": 10}]
        assert post("api/survey/delete", {"level": {}}) == {"deleted": 10}


def test_an_old_fix_is_not_passed_off_as_the_present(house):
    scan = house.scans("hall", 1)[0]
    for lifetime, devices in ((300, [scan.device]), (0, [])):
        feed = Feed(lifetime)
        feed.put(scan, Positioner().fix(scan))
        assert list(feed.latest()) == devices
