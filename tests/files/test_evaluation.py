from xml.etree import ElementTree

import pytest

from benchmarks.knn import SparseKnn
from flocate.evaluation import errors_of, measure, measure_by, plots
from flocate.fix import Fix
from flocate.generated import DEMO, TINY, Building, Size
from flocate.scans import Scan, read_scans


def at(x, floor=0, room=None, building="A"):
    return Scan({}, building, floor, x, 0, room)


def test_figures_cover_every_scan():
    scans = [at(0, room="lab"), at(0, room="lab"), at(0), at(0, floor=1)]
    fixes = [
        Fix("ok", "A", 0, "lab", 3, 4, radius=5),
        Fix("ok", "B", 0, "hall", 0, 1, radius=0.5),
        Fix("uncertain", "A", 0, "hall", 0, 2, radius=9),
        Fix("ok", "A", 0, None, 0, 0, radius=1),
    ]
    figures = measure(scans, fixes)
    assert (figures.mean, figures.median, figures.p75) == (2, 1.5, 2.75)
    assert (figures.floor_rate, figures.room_rate, figures.radius_rate) == (0.5, 0.5, 0.75)
    assert measure_by(lambda scan: scan.floor, scans, fixes)[1].floor_rate == 0


def test_giving_no_position_never_pays():
    scans = [at(0), at(10), at(20), at(90)]
    fixes = [Fix("ok", "A", 0, x=x, y=0, radius=99) for x in (1, 50)] + [Fix("unknown")] * 2
    assert errors_of(scans, fixes) == [1, 40, 40, 60]
    figures = measure(scans, fixes)
    assert (figures.unplaced, figures.floor_rate, figures.radius_rate) == (2, 0.5, 0.5)


def test_labels_that_are_absent_are_not_scored():
    figures = measure([Scan({}, room="lab")], [Fix("ok", room="lab")])
    assert (figures.mean, figures.floor_rate, figures.radius_rate) == (None, None, None)
    assert figures.summary() == "1 scans: room right 100.0%"


@pytest.mark.parametrize("error", [0, 3])
def test_plots_keep_names_as_text(error):
    name = "<script>&\x01"
    scans, fixes = [at(0, building=name)], [Fix("ok", x=error, y=0)]
    for svg in (plots.error_map(scans, fixes), plots.error_cdf({name: [error]})):
        assert "<script>&?" in "".join(ElementTree.fromstring(svg).itertext())


def test_a_seed_fixes_a_generated_building():
    assert Building(1, TINY).survey() == Building(1, TINY).survey() != Building(2, TINY).survey()


def test_generated_labels_agree_with_the_site():
    building = Building(0, Size(buildings=2, scans=402))
    survey = building.survey()
    assert len(survey) == 402
    scans = survey + building.walk() + [building.scan_at(80, 3, level=3)]
    agree = [building.site.level(s.building, s.floor).room_at(s.x, s.y) == s.room for s in scans]
    assert sum(agree) > 0.99 * len(scans)  # rounding can move a point onto a wall


def test_one_generated_device_hears_only_the_low_band():
    survey = Building().survey()
    highest = {}
    for scan in survey:
        highest[scan.bands] = max(highest.get(scan.bands, 0), *scan.freq.values())
    assert highest[(2,)] < 2500 < highest[(2, 5)]


def test_a_generated_walker_can_be_located():
    building = Building(0, DEMO)
    peer, walk = SparseKnn(building.survey(), 9), building.walk()
    figures = measure(walk, [peer.locate(scan.rss) for scan in walk])
    assert 0.5 < figures.mean < 3
    assert figures.floor_rate > 0.95


def test_the_peer_gives_its_known_figure(shared):
    train, test = (read_scans(shared / f"data/dsi1/{part}.jsonl.gz") for part in ("train", "test"))
    peer = SparseKnn(train, 25)
    figures = measure(test, [peer.locate(scan.rss) for scan in test])
    assert figures.mean == pytest.approx(3.72, abs=0.01)
