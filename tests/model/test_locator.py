"""What callers hand to `locate`."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flocate import Fix, FlocateError
from flocate.scans.scan import Scan
from tests.model.making import assert_same, locator_of


@pytest.fixture(scope="module")
def locator(model):
    return model.locator()


@pytest.mark.parametrize(
    "spell", [str.upper, lambda a: a.replace(":", "-"), lambda a: f" {a.replace(':', '')}\n"]
)
def test_any_spelling_of_a_bssid(locator, checks, spell):
    rss = checks[0].rss
    assert locator.locate({spell(a): v for a, v in rss.items()}) == locator.locate(rss)


def test_case_matters_only_where_it_tells_names_apart():
    assert locator_of([Scan({"WAP1": -50}, room="a")]).locate({"wap1": -50}).room == "a"
    locator = locator_of([Scan({"Hub": -50}, room="a"), Scan({"hub": -50}, room="b")])
    assert [locator.locate({name: -50}).room for name in ("Hub", "hub", "HUB")] == ["a", "b", None]


@pytest.mark.parametrize("rss", [{}, {"stranger": -40}])
def test_no_known_access_point_gives_no_position(locator, rss):
    assert locator.locate(rss, bands=(2, 5)) == Fix("unknown", release=7)


@pytest.mark.parametrize("silence", [100, 0, None, math.nan, -200, -math.inf, np.float32("nan")])
def test_the_usual_marks_for_not_heard(locator, checks, silence):
    silent = dict.fromkeys(locator.aps, silence)
    assert_same([locator.locate(silent | checks[0].rss)], [locator.locate(checks[0].rss)])
    assert locator.locate(silent).status == "unknown"


@pytest.mark.parametrize("value", ["-61", "strong", 61, math.inf, True, [-61], b"-61"])
def test_what_is_no_reading_is_refused(locator, value):
    with pytest.raises(FlocateError, match="negative number of dBm"):
        locator.locate({locator.aps[0]: value})


def test_a_name_must_be_text(locator):
    with pytest.raises(FlocateError, match="as text"):
        locator.locate({b"\x0c\0\0\0\0\1": -61})


@pytest.mark.parametrize("convert", [int, np.int8, np.float32, lambda dbm: dbm + 0.25])
def test_any_kind_of_number(locator, checks, convert):
    rss = checks[0].rss
    assert locator.locate({a: convert(v) for a, v in rss.items()}) == locator.locate(rss)


@given(st.dictionaries(st.integers(0, 39), st.floats(-127, -0.01), min_size=1))
def test_any_scan_gives_a_finite_fix_on_the_site(building, locator, readings):
    fix = locator.locate({locator.aps[ap]: dbm for ap, dbm in readings.items()})
    assert -3 < fix.x < building.width + 3 and -3 < fix.y < 21 and 0 < fix.radius < 200
