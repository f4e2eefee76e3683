from dataclasses import replace

import numpy as np
import pytest

from flocate.model.calibration import SCAN_NORM, TALLY_WORDS, Calibration, Score, tally
from flocate.model.package import Model
from flocate.model.statistics import place_of
from flocate.scans.scan import Scan
from tests.model.making import accuracy, fit, fixes_of, locator_of


@pytest.fixture(scope="module")
def twin(survey):
    return locator_of([scan for scan in survey if not place_of(scan).held_back])


def test_tallies_add_up_to_the_score(twin, checks):
    floors = [[scan for scan in checks if scan.floor == floor] for floor in (0, 1)]
    total = tally(twin, floors[0]) + tally(twin, floors[1])
    assert total.shape == (TALLY_WORDS,) and np.abs(total - tally(twin, checks)).max() <= 1
    score, wanted = Score.from_tally(total), accuracy(twin, checks)
    assert score.scans == len(checks)
    assert (score.mean_error, score.level_rate, score.room_rate) == pytest.approx(
        (wanted.mean, wanted.floor_rate, wanted.room_rate), abs=1e-3
    )


def test_held_back_places_give_an_honest_radius(twin, survey, checks):
    held_back = [scan for scan in survey if place_of(scan).held_back]
    calibration = Calibration.from_tally(tally(twin, held_back))
    assert calibration.radius_factor != Calibration().radius_factor
    locator = Model.build(fit(survey), calibration=calibration).locator()
    assert 0.85 <= accuracy(locator, checks).radius_rate <= 0.97
    assert np.mean([fix.status == "ok" for fix in fixes_of(locator, checks)]) > 0.95


def test_too_little_held_back_leaves_the_defaults(twin, checks):
    assert Calibration.from_tally(tally(twin, checks[:10])) == Calibration()
    assert Calibration.from_tally(tally(twin, checks[:1] * 500)) == Calibration()
    assert Score.from_tally(tally(twin, [])) == Score(0, None, None, None)


def test_a_room_that_the_twin_never_saw_is_not_scored(twin, checks):
    assert Score.from_tally(tally(twin, [replace(checks[0], room="attic")])).room_rate is None


def test_noise_leaves_a_usable_calibration(twin, checks):
    assert max(np.linalg.norm(tally(twin, [replace(s, x=1e6)])) for s in checks[:9]) <= SCAN_NORM
    total = tally(twin, checks)
    noisy = total + np.random.default_rng(0).normal(0, SCAN_NORM / 3, TALLY_WORDS).astype(int)
    assert noisy.min() < 0 and 0 <= Score.from_tally(noisy).level_rate <= 1
    factors = [Calibration.from_tally(each).radius_factor for each in (total, noisy)]
    assert factors[1] == pytest.approx(factors[0], rel=0.5)


def test_a_walk_is_held_back_in_stretches_and_a_bare_room_scan_by_scan():
    walks = [
        {place_of(Scan({"a": -50}, x=x + 0.5, y=1.0, walk=f"w{walk}")).held_back for x in range(30)}
        for walk in range(100)
    ]
    assert all(len(walk) == 1 for walk in walks) and 3 < walks.count({True}) < 20
    bare = [place_of(Scan({"a": -dbm}, room="hall")).held_back for dbm in range(20, 120)]
    assert 3 < sum(bare) < 20
