"""`survey` and `locate` with no agent running."""

import json
import signal
from dataclasses import replace

import pytest

from flocate import Fix
from flocate.scans import Scan
from flocate.scans.log import write_scans
from flocate_agent.positioning.lines import readable_line
from tests.agent.rig import end, log_of, started
from tests.broker.brokers import wait_until
from tests.scanners.standins import StandIns


def fixes_of(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_replay_gives_one_fix_a_scan_in_order_and_touches_no_home(
    flocate, home, house, locator, model_file, tmp_path
):
    scans = [*house.building.spot_checks(30), Scan({}), Scan({"stranger": -40}, time=5.0)]
    write_scans(tmp_path / "scans.jsonl", scans)
    options = ("--model", model_file, "--replay", "scans.jsonl", "--no-track", "--json")
    expected = [
        replace(locator.locate(s.rss, s.bands), time=s.time, device=s.device) for s in scans
    ]
    assert [Fix(**fix) for fix in fixes_of(flocate("locate", *options))] == expected
    assert expected[-1].status == "unknown"
    assert not home.exists()


def test_locate_follows_imports_and_deletions(flocate, house, store, tmp_path):
    """anyplace#229: with no model, it says what is missing. find3#223: no made-up coordinates."""
    replay = ("locate", "--replay", house.file(tmp_path / "here.jsonl", "hall", 1), "--json")
    assert "flocate survey --room" in flocate(*replay, ok=False).stderr
    store.add(Scan(s.rss, room=room) for room in ("kitchen", "hall") for s in house.scans(room, 10))
    (fix,) = fixes_of(flocate(*replay))
    assert (fix["status"], fix["room"]) == ("ok", "hall")
    assert [fix[key] for key in ("x", "y", "radius", "latitude", "floor")] == [None] * 5
    store.undo()
    assert "no model yet" in flocate(*replay, ok=False).stderr


def test_a_running_locate_takes_up_each_good_model(flocate, home, house, store):
    store.add(Scan(scan.rss, room="kitchen") for scan in house.scans("kitchen", 10))
    with started(home, "locate", "--scanner", "stdin", "--json") as locate:

        def room():
            print(house.lines("kitchen", 1), file=locate.stdin, flush=True)
            return json.loads(locate.stdout.readline())["room"]

        assert room() == "kitchen"
        flocate("survey", "--room", "kitchen", "--rename", "pantry")
        assert room() == "pantry"
        (home / "device/models/own.npz").write_bytes(b"damaged")
        assert room() == room() == "pantry"
        status, said = end(locate, signal.SIGINT)
    assert (status, said.count("The last model stays in use")) == (130, 1)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_survey_keeps_its_scans_and_retrains(home, house, store, how):
    with started(home, "survey", "--at", "-3,4", "--floor", -1, "--scanner", "stdin") as survey:
        print(house.lines("kitchen", 2), file=survey.stdin, flush=True)
        wait_until(lambda: len(store) == 2)
        status, said = end(survey, how)
    assert status == 0 and "Saved 2 scans" in said and "model is up to date" in said
    assert {(scan.x, scan.y, scan.floor) for scan in store.scans()} == {(-3, 4, -1)}


def test_a_scanner_that_cannot_work_ends_the_survey_with_its_reason(flocate, store, tmp_path):
    """termux-packages#1694."""
    tools = StandIns(tmp_path / "bin")
    tools.replies("termux-wifi-scaninfo", '{"API_ERROR": "Location needs to be enabled"}')
    result = flocate("survey", "--room", "kitchen", env={"PATH": str(tools.folder)}, ok=False)
    assert result.stderr.count("Settings > Location") == 1
    assert len(store) == 0


def test_a_recorded_drive_is_joined_and_then_relabelled(flocate, house, store, tmp_path):
    store.add([Scan({"a": -50}, x=7, y=7, time=1002.0)])  # not the robot's
    heard = zip(house.scans("hall", 4), (1001.5, 1004.0, 1008.5, 1030.0), strict=True)
    scans = log_of(replace(scan, time=time) for scan, time in heard)
    (tmp_path / "poses").write_text("".join(f"{1000 + t} {t} 0\n" for t in (1, 2, 8, 9)))
    (tmp_path / "better").write_text("".join(f"{1000 + t} {t} 5\n" for t in (2, 1, 9)))
    drive = ("survey", "--poses", "poses", "--floor", 1, "--scanner", "stdin")
    assert "Saved 2 scans along a drive. 1 more fell" in flocate(*drive, input=scans).stdout
    assert "1 fell in its gaps" in flocate("survey", "--relabel", "better").stdout
    places = [(scan.floor, scan.x, scan.y) for scan in store.scans()]
    assert places == [(None, 7, 7), (1, 1.5, 5), (1, 8.5, 0)]
    assert "clock" in flocate(*drive, input=house.lines("hall", 2), ok=False).stderr


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("survey --at 3", "Write X,Y"),
        ("survey --at nan,1", "in metres"),
        ("survey --floor 2", "--room NAME"),
        ("survey --room a --scans 0", "Ask for 1 to"),
        ("survey --room a --device pixel", "flocate agent"),
        ("survey --delete", "Say what to delete"),
        ("survey --delete --floor 0", "--list"),
        (f"survey --delete --visit {10**30}", "too large"),
        ("survey --undo --room a", "--delete"),
        ("survey --align 1,2", "X,Y=X,Y"),
        ("withdraw", "joined no site"),
    ],
)
def test_a_slip_gets_one_line_with_its_remedy(flocate, arguments, remedy):
    (line,) = flocate(*arguments.split(), ok=False).stderr.splitlines()
    assert remedy in line


def test_a_name_cannot_steer_the_terminal():
    fix = Fix("uncertain", floor=0, room="a\x1b[2J\nb", x=0.0, y=1.26, radius=3.0)
    assert readable_line(fix) == "uncertain: perhaps a?[2J?b, floor 0, at 0.0,1.3 within 3.0 m"
