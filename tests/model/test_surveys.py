"""What a model makes of the surveys that people really take."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flocate import FlocateError
from flocate.generated import RADIOS, WALKER, Building, Size
from flocate.model import radiomap
from flocate.model.evidence import BANDS
from flocate.scans.scan import Scan, band_of
from flocate.site import Level, Pin, Room, Site
from tests.model.making import MONTH, accuracy, assert_same, edited, fit, fixes_of, locator_of

HOTSPOT = "02:11:22:33:44:55"
NARROW = replace(WALKER, bands=(2,))


def by_name_only(scans):
    return [replace(scan, x=None, y=None, floor=None) for scan in scans]


def later(scans, months):
    return [replace(scan, time=scan.time + months * MONTH) for scan in scans]


def on_low_band(scans):
    kept = [{a: v for a, v in s.rss.items() if band_of(s.freq[a]) == 2} for s in scans]
    return [replace(s, rss=rss, bands=(2,)) for s, rss in zip(scans, kept, strict=True)]


@pytest.fixture(scope="module")
def plain(survey):
    return locator_of(survey)


def test_floor_room_and_position(plain, checks):
    result = accuracy(plain, checks)
    assert result.mean < 1.7 and result.floor_rate == 1 and result.room_rate > 0.8


def test_an_empty_survey_is_refused():
    with pytest.raises(FlocateError, match="survey is empty"):
        fit([Scan({"a": -50}), Scan({}, room="hall")])


ANY_SCAN = st.builds(
    lambda rss, xy, **labels: Scan(rss, x=xy[0], y=xy[1], freq={"a": 2412, "b": 5180}, **labels),
    st.dictionaries(st.sampled_from("abcde"), st.integers(-127, -1), min_size=1),
    st.just((None, None)) | st.tuples(st.floats(-300, 300), st.floats(-9, 9)),
    floor=st.sampled_from([None, 0, 1]),
    room=st.sampled_from(["hall", "lab"]),
    time=st.sampled_from([None, 1.0, 1.7e9, 1.8e9]),
    bands=st.sampled_from([None, (2,), (2, 5, 6)]),
)


@pytest.mark.filterwarnings("error")
@given(st.lists(ANY_SCAN, min_size=1), st.integers(1, 6))
def test_any_survey_gives_a_model_with_finite_fixes(scans, repeats):
    for fix in fixes_of(locator_of(scans * repeats), scans):
        assert fix.status == "unknown" or fix.room in ("hall", "lab")
        assert fix.x is None or (abs(fix.x) < 320 and 0 < fix.radius < 2000)


def test_a_level_whose_access_points_have_all_gone():
    old = [Scan({"old": -60}, floor=floor, x=1.0, y=1.0, time=1e9) for floor in (0, 1)]
    locator = locator_of(old + [Scan({"new": -60}, floor=0, x=1.0, y=1.0, time=2e9)] * 5)
    assert locator.aps == ["new"] and locator.locate({"new": -60}).floor == 0


def test_one_scan_of_one_room():
    fix = locator_of([Scan({"a": -50, "b": -70}, room="hall")]).locate({"a": -52, "b": -69})
    assert (fix.status, fix.room) == ("ok", "hall")
    assert (fix.building, fix.floor, fix.x, fix.y, fix.radius, fix.latitude) == (None,) * 6


def test_two_points():
    near, far = {"a": -40, "b": -80, "c": -60}, {"a": -80, "b": -40, "c": -60}
    locator = locator_of([Scan(near, x=0.3, y=0.3), Scan(far, x=20.0, y=0.3)])
    for rss, x in ((near, 0.3), (far, 20)):
        fix = locator.locate(rss)
        assert (fix.status, fix.room, fix.floor) == ("ok", None, None)
        assert math.hypot(fix.x - x, fix.y - 0.3) < 1


def test_rooms_that_share_no_access_point():
    scans = [Scan({f"{room}{i}": -45 for i in range(3)}, room=room) for room in "abc"]
    assert [fix.room for fix in fixes_of(locator_of(scans), scans)] == list("abc")


def test_rooms_without_coordinates(survey, checks):
    fixes = fixes_of(locator_of(by_name_only(survey)), checks)
    assert np.mean([fix.room == scan.room for fix, scan in zip(fixes, checks, strict=True)]) > 0.75
    assert {(fix.x, fix.radius, fix.floor) for fix in fixes} == {(None, None, None)}


def test_one_floor_by_position_and_one_by_name(survey, checks):
    mixed = [scan if scan.floor == 0 else by_name_only([scan])[0] for scan in survey]
    fixes = fixes_of(locator_of(mixed), checks)
    assert [fix.x is not None for fix in fixes] == [scan.floor == 0 for scan in checks]
    assert np.mean([fix.room == scan.room for fix, scan in zip(fixes, checks, strict=True)]) > 0.75


def test_rooms_surveyed_by_name_and_later_on_a_plan_have_positions(building, survey, checks):
    tapped = [replace(scan, room=None) for scan in survey[::40]]
    fixes = fixes_of(locator_of(by_name_only(survey) + tapped, building.site), checks)
    assert np.mean([fix.x is not None for fix in fixes]) > 0.95
    errors = [math.hypot(f.x - s.x, f.y - s.y) for f, s in zip(fixes, checks, strict=True) if f.x]
    assert np.mean(errors) < 3.5


def test_drawn_rooms_label_a_survey_that_names_none(building, survey, checks):
    unnamed = [replace(scan, room=None) for scan in survey]
    assert accuracy(locator_of(unnamed, building.site), checks).room_rate > 0.95
    assert {fix.room for fix in fixes_of(locator_of(unnamed), checks)} == {None}


def test_an_outline_overrules_the_labels_outside_it():
    near, far = {"a": -40, "b": -80}, {"a": -80, "b": -40}
    scans = [Scan(near, x=1.0, y=1.0, room="lab"), Scan(far, x=21.0, y=1.0, room="lab")]
    lab = Room("lab", ((-3, -3), (5, -3), (5, 5), (-3, 5)))
    locator = locator_of(scans, Site(levels=(Level(rooms=(lab,)),)))
    assert [fix.room for fix in fixes_of(locator, scans)] == ["lab", None]


def test_pins_give_latitude_and_longitude_on_their_level_alone(building, survey, checks):
    level = replace(building.site.levels[0], pins=(Pin(0, 0, 51, 7), Pin(0, 111.2, 51.001, 7)))
    for fix in fixes_of(locator_of(survey, building.site.with_level(level)), checks[::10]):
        if fix.floor == 0:
            assert fix.latitude == pytest.approx(51 + fix.y / 111_200, abs=1e-6)
            assert fix.longitude == pytest.approx(7 + fix.x / 70_170, abs=1e-6)
        else:
            assert fix.latitude is fix.longitude is None


def test_projected_coordinates_lose_nothing(plain, survey, checks):
    far = locator_of([replace(scan, x=scan.x - 7e6, y=scan.y + 4.9e6) for scan in survey])
    moved = [replace(scan, x=scan.x - 7e6, y=scan.y + 4.9e6) for scan in checks]
    assert accuracy(far, moved).mean == pytest.approx(accuracy(plain, checks).mean, abs=0.05)


def test_windows_leave_no_seams(plain, survey, checks, monkeypatch):
    monkeypatch.setattr(radiomap, "WINDOW_CELLS", 64)
    assert len(fit(survey).windows) > 20
    assert accuracy(locator_of(survey), checks).mean < 1.05 * accuracy(plain, checks).mean


def test_a_thin_new_survey_outweighs_a_thick_old_one(building, survey, checks):
    swapped = dict(zip(building.aps, np.roll(building.aps, 6).tolist(), strict=True))
    old = [replace(s, rss={swapped[a]: v for a, v in s.rss.items()}, freq=None) for s in survey]
    fresh = survey[::4]
    alone = accuracy(locator_of(fresh), checks).mean
    assert accuracy(locator_of(later(old, -12) + fresh), checks).mean < 1.15 * alone
    assert accuracy(locator_of(old + fresh), checks).mean > 1.5 * alone


def test_a_floor_surveyed_earlier_loses_nothing(plain, survey, checks):
    staggered = [scan if scan.floor else later([scan], -24)[0] for scan in survey]
    locator = locator_of(staggered)
    assert sorted(locator.aps) == sorted(plain.aps)
    assert accuracy(locator, checks).mean == pytest.approx(accuracy(plain, checks).mean, abs=0.02)


def test_access_points_that_have_gone_stop_counting(building, survey):
    gone = set(building.aps[:8:2])  # on floor 0
    again = edited([s for s in survey if s.floor == 0], lambda a, v: None if a in gone else v)
    assert set(building.aps) - set(fit(survey + later(again, 6)).aps) == gone


def test_a_later_survey_on_one_band_retires_nothing_on_the_other(building, survey):
    assert set(fit(survey + later(on_low_band(survey), 6)).aps) == set(building.aps)


def test_a_surveyors_hotspot_does_not_pull_fixes_to_where_it_was(plain, survey, checks):
    def carrying(scan):
        return replace(scan, rss={**scan.rss, HOTSPOT: -35})

    locator = locator_of([carrying(s) if s.floor == 0 and s.x < 12 else s for s in survey])
    assert fixes_of(locator, map(carrying, checks)) == fixes_of(plain, checks)


def four_spots(located):
    """Far apart, and alike but for what a test adds."""
    labels = [{"x": 20.0 * i + dx, "y": 1.0} for i in range(4) for dx in (1, 3)]
    return [
        Scan({"a": -75, "b": -80, "c": -85}, room=str(i // 2), **(xy if located else {}))
        for i, xy in enumerate(labels)
    ]


def hearing(scans, rooms_of):
    return [
        replace(s, rss=s.rss | {ap: -45 for ap, rooms in rooms_of.items() if s.room in rooms})
        for s in scans
    ]


@pytest.mark.parametrize("located", [False, True])
def test_a_beacon_in_each_room_is_not_taken_for_a_hotspot(located):
    scans = hearing(four_spots(located), {f"beacon {room}": room for room in "0123"})
    assert [fix.room for fix in fixes_of(locator_of(scans), scans)] == [s.room for s in scans]


@pytest.mark.parametrize("located", [False, True])
@pytest.mark.parametrize(
    ("rooms_of", "kept"),
    [
        ({"phone": "0"}, []),
        ({"phone": "0", "tablet": "0"}, []),
        ({"phone": "01", "tablet": "23"}, []),
        ({"phone": "01", "beacon": "2", "tag": "3"}, ["beacon", "tag"]),
    ],
)
def test_what_is_close_or_absent_is_a_hotspot_if_it_moves_or_is_alone(located, rooms_of, kept):
    scans = [replace(s, rss=s.rss | {"d": -70}) for s in hearing(four_spots(located), rooms_of)]
    assert sorted(set(fit(scans).aps) & set(rooms_of)) == kept


def test_passing_hotspots_do_little_harm(plain, survey, checks):
    rng = np.random.default_rng(0)

    def crowded(scans):
        return [
            replace(
                s, rss={**s.rss, **{f"phone {i}": rng.uniform(-90, -50) for i in rng.choice(30, 3)}}
            )
            for s in scans
        ]

    result = accuracy(locator_of(crowded(survey)), crowded(checks))
    assert result.mean < 1.2 * accuracy(plain, checks).mean


def test_a_device_on_one_band_does_as_well_as_on_a_model_of_that_band(building, plain, survey):
    checks = building.spot_checks(300, NARROW)
    assert (
        accuracy(plain, checks).mean < 1.1 * accuracy(locator_of(on_low_band(survey)), checks).mean
    )
    unstated = [replace(scan, bands=None) for scan in checks]
    assert_same(fixes_of(plain, unstated), fixes_of(plain, checks))
    assert np.mean([fix.status == "ok" for fix in fixes_of(plain, checks)]) > 0.95


def test_a_band_listened_on_in_vain_counts_against_places_that_have_it():
    low, high = {"a": -60, "b": -70}, {"c": -60, "d": -60}
    freq = {"a": 2412, "b": 2437, "c": 5180, "d": 5200}
    rooms = {"both": low | high, "low": {"a": -62, "b": -68}}
    scans = [Scan(rss, room=room, freq=freq, bands=(2, 5)) for room, rss in rooms.items()]
    locator = locator_of(scans)
    assert locator.locate(low, bands=(2,)).room == "both"
    assert locator.locate(low, bands=(2, 5)).room == "low"


def test_an_area_surveyed_on_one_band_is_not_shunned(survey, checks):
    patchy = [on_low_band([s])[0] if s.x < 18 else s for s in survey]
    there = [scan for scan in checks if scan.x < 18]
    best = accuracy(locator_of(on_low_band(survey)), there).mean
    assert accuracy(locator_of(patchy), there).mean < 1.2 * best


def test_scans_drawn_where_a_band_was_not_surveyed_still_hear_it(survey):
    radio_map = fit([on_low_band([s])[0] if s.x < 18 else s for s in survey])
    cells, signal_dbm = radio_map.sample(np.random.default_rng(0), 200)
    high = signal_dbm[cells.xy[:, 0] < 10][:, radio_map.band == BANDS.index(5)]
    assert np.isfinite(high).any(axis=1).all()


def test_surveying_one_room_heavily_does_not_harm_the_rest(building, plain, survey, checks):
    heavy = [building.scan_at(3 + i % 3, 3, 0, RADIOS[0]) for i in range(1500)]
    heavy = [replace(scan, time=survey[0].time) for scan in heavy]
    assert accuracy(locator_of(survey + heavy), checks).mean < 1.02 * accuracy(plain, checks).mean


def test_losing_half_the_access_points_degrades_gently_and_shows(building, plain, checks):
    dead = set(building.aps[::4] + building.aps[1::4])
    halved = edited(checks, lambda a, v: None if a in dead else v)
    before, after = accuracy(plain, checks), accuracy(plain, halved)
    assert after.mean < 1.7 * before.mean and after.floor_rate > 0.97 and after.radius_rate > 0.9
    radii = [np.mean([fix.radius for fix in fixes_of(plain, s)]) for s in (checks, halved)]
    assert radii[1] > 1.1 * radii[0]


def test_a_floor_that_was_not_surveyed_is_uncertain():
    tower = Building(1, Size(floors=3, aps=45))
    locator = locator_of([scan for scan in tower.survey() if scan.floor < 2])
    checks = tower.spot_checks(300)
    ok = np.array([fix.status == "ok" for fix in fixes_of(locator, checks)])
    outside = np.array([scan.floor == 2 for scan in checks])
    assert ok[outside].mean() < 0.2 and ok[~outside].mean() > 0.95


def test_scans_drawn_from_the_map_are_located_where_they_were_drawn(plain, survey):
    radio_map = fit(survey)
    cells, signal_dbm = radio_map.sample(np.random.default_rng(0), 100)
    fixes = [plain.locate(dict(zip(radio_map.aps, row, strict=True))) for row in signal_dbm]
    assert np.hypot(*(np.array([(fix.x, fix.y) for fix in fixes]) - cells.xy).T).mean() < 2
