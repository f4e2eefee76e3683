import json
import subprocess
import sys

import pytest

from flocate.errors import FlocateError
from flocate.scans import ReadOptions, Scan, find3, read_scans
from flocate.scans.log import format_line, parse_line
from flocate.scans.names import canonical
from flocate.scans.quality import from_nmcli

A = "0a:bb:cc:00:11:22"
ENTRY = {"device": "pi", "time": 1700000000, "building": "1", "floor": 2, "x": 12.5, "y": 3}
ENTRY["rss"] = {A: -61}
SCAN = Scan({A: -61}, "1", 2, 12.5, 3, None, 1700000000, "pi")


@pytest.mark.parametrize(
    "name",
    [A.upper(), "0A-BB-CC-00-11-22", "0abb.cc00.1122", "0ABBCC001122", "a:bb:cc:0:11:22", f" {A}"],
)
def test_a_bssid_has_one_spelling(name):
    assert canonical(name) == A


@pytest.mark.parametrize("name", ["WAP001", "Beacon-7", "0a:bb:cc:00:11", "0a:bb-cc:00:11:22"])
def test_other_names_are_opaque(name):
    assert canonical(name) == name


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"battery": {"level": [80]}, "room": None, "walk": ""},
        {"building": 1, "floor": 2.0},
        {"floor": "2", "x": "12.5", "rss": {A: "-61"}},
        {"time": 1700000000000},
        {"time": "2023-11-14T22:13:20Z"},
        {"rss": {A: -61, "b": 100, "c": None, "d": 0, "e": float("nan")}},
        {"rss": {A.upper(): -61, A: -70, "": -50, "02:00:00:00:00:00": -50}},
    ],
)
def test_a_line_as_programs_write_it_gives_the_same_scan(change):
    assert parse_line(json.dumps(ENTRY | change)) == SCAN


def test_keys_in_capitals_are_not_lost():
    assert parse_line(json.dumps({key.upper(): value for key, value in ENTRY.items()})) == SCAN


def test_a_line_is_written_compactly():
    assert format_line(Scan({"a": -61.0}, floor=0)) == '{"floor":0,"rss":{"a":-61}}'


def test_control_characters_do_not_survive_in_labels():
    assert parse_line('{"rss":{},"room":"\\u001b[31mred\\nroom\\u0000\\ud800"}').room == "red room"


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('{"rss":{"a":-6', "not whole JSON"),
        ("[1]", "not an object"),
        ('{"room":"a"}', 'no "rss"'),
        ('{"rss":[-50]}', "not an object"),
        ('{"rss":{"a":[-50]}}', "not a number"),
        ('{"rss":{"a":true}}', "not a number"),
        ('{"rss":{"a":78}}', "--quality"),
        ('{"rss":{},"floor":1.5}', "floor 1.5"),
        ('{"rss":{},"x":1}', "only one of x and y"),
        ('{"rss":{},"x":1e999,"y":1}', "x inf"),
        ('{"rss":{},"time":-5}', "Unix seconds"),
        ('{"rss":{},"room":["a"]}', "room cannot be"),
        ('{"rss":{},"bands":[3]}', "bands"),
    ],
)
def test_a_bad_line_is_refused_by_number(refusal, line, words):
    message = refusal(f"{format_line(SCAN)}\n\n{line}\n")
    assert "line 3: " in message
    assert words in message


def test_a_logs_filler_and_degrees_are_noticed(read, refusal):
    log = '{"x":0,"y":0,"rss":{"a":-50,"b":-110}}\n{"x":5,"y":0,"rss":{"a":-110,"b":-60}}\n'
    assert [scan.rss for scan in read(log)] == [{"a": -50}, {"b": -60}]
    assert read(log, not_heard=())[0].rss["b"] == -110
    assert "--origin" in refusal(log.replace('"x":5', '"x":0.0001'))


def test_a_rare_weak_signal_is_a_signal(read):
    log = '{"rss":{"a":-50,"b":-108}}\n' + '{"rss":{"a":-50}}\n' * 9
    assert read(log)[0].rss["b"] == -108


def test_a_pipe_can_be_read():
    code = "from flocate.scans import read_scans; print(read_scans('/dev/stdin')[0].room)"
    result = subprocess.check_output([sys.executable, "-c", code], input=b"room,ap1\nlab,-50\n")
    assert result.strip() == b"lab"


def test_find3(read):
    entry = {"f": "home", "d": "pixel", "t": 1700000000500, "l": "kitchen", "gps": {"lat": 51.5}}
    entry["s"] = {"wifi": {A.upper(): -61}, "bluetooth": {"11:22:33:44:55:66": -70}}
    scan = Scan({A: -61}, room="kitchen", time=1700000000.5, device="pixel")
    assert read(json.dumps(entry)) == [find3.parse(entry)] == [scan]
    assert find3.parse(entry | {"t": 0, "l": ""}) == Scan({A: -61}, device="pixel")


def test_whereami(tmp_path):
    line = {f"My Net {A.upper()}": 78, "hidden ": 50, "shy_nomap 0a:bb:cc:00:11:23": 60}
    (tmp_path / "living room.txt").write_text(json.dumps(line) + "\n")
    (tmp_path / "current.loc.txt").write_text("living room")
    (tmp_path / "model.pkl").write_text("not to be loaded")
    with pytest.raises(FlocateError, match="--quality"):
        read_scans(tmp_path)
    for scale, dbm in {"macos": -61, "iwlist": -32, "nmcli": -54}.items():
        scans = read_scans(tmp_path, ReadOptions(quality=scale))
        assert scans == [Scan({A: dbm}, room="living room")]


def test_nmclis_scale_inverts_exactly():
    for dbm in range(-100, -39):
        assert from_nmcli(100 - 100 * (-40 - dbm) // 60) == dbm
