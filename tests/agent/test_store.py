"""The survey store keeps each scan once, for its owner alone, whatever happens to the process."""

import random
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flocate import FlocateError
from flocate.scans import Scan
from flocate_agent.store import SurveyStore
from tests.agent.rig import started
from tests.broker.brokers import wait_until

NAMES = st.text(st.characters(codec="utf-8"), min_size=1, max_size=8)
METRES = st.floats(-1e7, 1e7)
SCANS = st.builds(
    Scan,
    rss=st.dictionaries(NAMES, st.floats(-127, 0), max_size=4),
    building=st.none() | NAMES | st.just("007"),
    floor=st.none() | st.integers(-5, 100),
    x=METRES,
    y=METRES,
    room=st.none() | NAMES | st.just("'); DROP TABLE scans; --"),
    time=st.none() | st.floats(0, 2e9),
    device=st.none() | NAMES,
    freq=st.none() | st.just({"a": 2412}),
    bands=st.none() | st.just((2, 5)),
)


@given(scans=st.lists(SCANS, max_size=6))
def test_scans_come_back_as_they_went_in_and_only_once(tmp_path_factory, scans):
    with SurveyStore(tmp_path_factory.mktemp("device")) as store:
        assert store.add(scans).added == len(scans)
        assert store.add(reversed(scans)).duplicates == len(scans)
        assert list(store.scans()) == scans == store.usable_scans()


def test_repeats_within_a_file_count_and_a_rename_does_not_let_them_in_again(store):
    scan = Scan({"a": -50}, room="kitchen")
    assert store.add([scan] * 3).added == 3
    assert store.add([scan] * 4).added == 1
    assert store.add([replace(scan, room="hall")]).added == 1
    store.rename("kitchen", "pantry")
    revision = store.revision
    assert store.add([scan] * 4).added == store.add(list(store.scans())).added == 0
    assert store.revision == revision


def test_a_failed_import_leaves_nothing(store):
    def scans():
        yield Scan({"a": -50}, room="kitchen")
        raise FlocateError("line 2 is bad")

    with pytest.raises(FlocateError):
        store.add(scans())
    assert (len(store), store.visits(), store.revision) == (0, [], 0)


def test_undo_takes_back_visits_in_turn(store):
    store.add([Scan({"a": -50}, room="kitchen")], "first")
    store.add([Scan({"a": -60}, room="hall"), Scan({"a": -61}, room="hall")], "second")
    assert [(v.label, v.scans) for v in (store.undo(), store.undo())] == [
        ("second", 2),
        ("first", 1),
    ]
    with pytest.raises(FlocateError, match="nothing to undo"):
        store.undo()


def test_only_the_owner_can_read_the_device_folder(flocate, home, house, store):
    flocate("survey", "--room", "kitchen", "--scanner", "stdin", input=house.lines("kitchen", 10))
    paths = [home / "device", *(home / "device").rglob("*")]
    assert {"survey.db", "survey.db-wal", "own.npz"} <= {path.name for path in paths}
    assert [path for path in paths if path.stat().st_mode & 0o077] == []


def test_every_counted_scan_outlives_kill_9(home, house, store):
    chance = random.Random(0)
    for turn in range(3):
        before = len(store)
        with started(home, "survey", "--room", turn, "--scans", 9000, "--scanner", "stdin") as run:
            run.stdin.write(house.lines("kitchen", 80))
            run.stdin.flush()
            counted = wait_until(lambda before=before: len(store) > before and len(store))
            time.sleep(chance.uniform(0, 0.01))
            run.kill()
        assert len(store) >= counted
    with closing(sqlite3.connect(home / "device/survey.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert sum(visit.scans for visit in store.visits()) == len(list(store.scans()))


def test_a_full_disk_loses_nothing_and_stops_no_fixes(tmp_path, house):
    """On a real file system of 2 MB, mounted where only this test can see it."""
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    mount = "mkdir -p disk && mount -t tmpfs -o size=2m flocate disk"
    if not shutil.which("unshare") or subprocess.run([*private, mount], cwd=tmp_path).returncode:
        pytest.skip("a small file system cannot be mounted here")
    for room, count in (("kitchen", 10), ("hall", 2000)):
        house.file(tmp_path / f"{room}.jsonl", room, count)
    script = f"""{mount}; export FLOCATE_HOME=disk/home
        flocate() {{ {sys.executable} -m flocate_cli "$@"; }}
        flocate survey --room kitchen --from kitchen.jsonl
        head -c 1500000 /dev/zero > disk/ballast
        flocate survey --room hall --scans 2000 --from hall.jsonl > filling 2>&1
        cat /dev/zero >> disk/ballast
        flocate locate --replay kitchen.jsonl > fixes
        rm disk/ballast
        flocate survey --list > list"""
    run = subprocess.run([*private, script], cwd=tmp_path, capture_output=True, text=True)
    filling = (tmp_path / "filling").read_text()
    assert run.returncode == 0 and "Traceback" not in run.stderr + filling, run.stderr + filling
    assert "disk is full. Make room" in filling
    saved = int(filling.split()[1])
    assert 0 < saved < 2000
    assert f" {saved} scans  hall\n      10 scans  kitchen" in (tmp_path / "list").read_text()
    assert (tmp_path / "fixes").read_text().count("kitchen") == 10
