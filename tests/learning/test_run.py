from dataclasses import replace

import numpy as np
import pytest

from flocate.errors import FlocateError
from flocate.learning import local, recipe
from flocate.learning.candidate import State
from flocate.learning.scoring import Comparison
from flocate.model.network import Network, features
from flocate.model.statistics import place_of
from flocate.protocol.consent import Consent
from flocate.scans import Scan
from flocate.site import Site
from tests.learning.site import Recording, accuracy, building, checks, fleet, short, survey


def network_floor_rate(candidate, floor):
    """Of the twin's network alone, which the map would otherwise cover for."""
    frame, weights = State.unpack(candidate.state).network
    scans = [scan for scan in checks() if scan.floor == floor]
    signal = np.array([[scan.rss.get(ap, np.nan) for ap in frame.aps] for scan in scans])
    best = Network(frame.aps, frame.cells, *weights).logits(features(signal)).argmax(axis=1)
    return np.mean([frame.cells.layers[layer].floor == floor for layer in frame.cells.layer[best]])


def test_the_map_comes_first_and_then_the_fused_model():
    devices = fleet(kind=Recording, consent=Consent())
    run = devices.run(short())
    first = next(run)
    assert (first.stage, [q.kind for q in devices.questions]) == ("radio map", ["test"])
    (fused,) = run
    assert fused.stage == "fused" and not first.worse
    for candidate in (first, fused):
        assert candidate.score.mean_error < 4 > accuracy(candidate.model).mean
        assert sum(area.scans for area in candidate.errors) > 0
    assert fused.costs.transmission_load > first.costs.transmission_load == 0
    assert not devices.rejected and not devices.refusals


def test_a_seed_gives_the_same_model():
    a, b, c = ([*fleet().run(short(), seed=seed)][-1].model.to_bytes() for seed in (1, 1, 2))
    assert a == b != c


def test_the_twin_learns_nothing_from_held_back_scans():
    spoilt = [
        replace(scan, rss={name: dbm - 9 for name, dbm in scan.rss.items()})
        if place_of(scan).held_back
        else scan
        for scan in survey()
    ]
    clean, other = ([*fleet(scans).run(short())][-1] for scans in (survey(), spoilt))
    assert State.unpack(clean.state).twin == State.unpack(other.state).twin
    assert clean.model.tables["hidden_bias"].tolist() != other.model.tables["hidden_bias"].tolist()


def test_devices_alone_can_teach_the_network():
    *_, fused = fleet().run(short(rehearsals=0, stand_in=None, rounds=30))
    assert min(network_floor_rate(fused, floor) for floor in (0, 1)) > 0.9


@pytest.mark.parametrize(("stand_in", "remembered"), [(0.25, True), (None, False)])
def test_the_map_stands_in_for_a_floor_whose_surveyors_are_offline(stand_in, remembered):
    chosen = short(rehearsals=0, rounds=30, stand_in=stand_in)
    online = fleet([scan for scan in survey() if scan.floor == 0])
    *_, fused = chosen.run(online, fleet().statistics(chosen), Site(), 0)
    assert (network_floor_rate(fused, 1) > 0.9) == remembered


def test_dropouts_cost_little():
    whole, patchy = ([*fleet(dropout=share).run(short())][-1].model for share in (0, 0.3))
    assert accuracy(patchy).mean < 1.05 * accuracy(whole).mean


def test_with_nobody_online_the_default_still_gives_models_and_fedloc_says_why_not():
    candidates = list(fleet(dropout=1).run(short()))
    assert [(c.score, c.worse) for c in candidates] == [(None, False)] * 2
    assert accuracy(candidates[-1].model).mean < 4
    with pytest.raises(FlocateError, match="No device's update arrived"):
        list(fleet(dropout=1).run(short("fedloc")))


def test_impossible_totals_are_rejected_and_survived():
    devices, rng = fleet(kind=Recording), np.random.default_rng(0)

    def garble(question, total):
        for segment in total.vector:
            segment[:] = np.frombuffer(rng.bytes(segment.nbytes), segment.dtype)

    devices.tamper = garble
    *_, fused = devices.run(short())
    assert len(devices.rejected) >= len(devices.asked("train")) + len(devices.asked("test"))
    assert fused.score is None and accuracy(fused.model).mean < 4


def test_a_new_floor_and_its_access_points_extend_the_last_network_before_any_round():
    ground = [scan for scan in survey() if scan.floor == 0]
    known = set(building().aps[::2])
    ground = [replace(s, rss={ap: v for ap, v in s.rss.items() if ap in known}) for s in ground]
    *_, before = fleet(ground).run(short())
    devices = fleet(kind=Recording)
    first = next(devices.run(short(), previous=before.state))
    assert not first.worse and not devices.asked("train")
    assert min(network_floor_rate(first, floor) for floor in (0, 1)) > 0.9
    old, new = (State.unpack(each.state).network[1][1] for each in (before, first))
    assert np.corrcoef(old, new)[0, 1] > 0.5  # the same hidden units, trained on


def test_one_new_point_is_not_held_up_but_a_spoilt_survey_is():
    *_, before = fleet().run(short())
    grown = [*survey(), *(building().scan_at(3, 3) for _ in range(5))]
    assert not next(fleet(grown).run(short(), previous=before.state)).worse
    mirrored = [replace(s, x=18 - s.x) for s in survey()]
    lies = [scan for scan in mirrored if not place_of(scan).held_back]
    assert all(each.worse for each in fleet(survey() + lies).run(short(), previous=before.state))


def test_noise_alone_is_seldom_called_worse_and_a_real_loss_nearly_always_is():
    rng = np.random.default_rng(0)

    def called_worse(shift):
        excess = np.rint(rng.normal(shift, 150, (1000, 40))).astype(int)
        return np.mean([Comparison(40, 40 * 500, e.sum(), (e**2).sum()).worse for e in excess])

    assert called_worse(0) < 0.05 and called_worse(100) > 0.95
    assert not Comparison(2, 100, 5000, 12_500_000).worse  # two places prove nothing


KITCHEN, HALL = {"a": -40, "b": -80}, {"a": -80, "b": -40}


@pytest.mark.parametrize(
    "scans",
    [
        [Scan(KITCHEN, room="kitchen")],
        [Scan(KITCHEN, room="kitchen"), Scan(HALL, room="hall")] * 10,
        [Scan(KITCHEN, x=0, y=0, room="kitchen"), Scan(HALL, x=9, y=0, room="hall")],
    ],
)
def test_a_tiny_survey_gives_the_map_at_once(scans):
    (candidate,) = local.train(scans)
    assert candidate.model.locator().locate(KITCHEN).room == "kitchen"


def test_a_site_too_large_for_the_network_gets_the_map_and_trains_nothing():
    devices = fleet(kind=Recording)
    assert [each.stage for each in devices.run(short(most_weights=1000))] == ["radio map"]
    assert not devices.asked("train")


def test_rooms_without_coordinates_train_a_network_too():
    scans = [replace(s, x=None, y=None, walk=str(i // 20)) for i, s in enumerate(survey())]
    *_, fused = fleet(scans).run(short())
    assert fused.stage == "fused" and fused.score.mean_error is None
    assert accuracy(fused.model).room_rate > 0.6
    with pytest.raises(FlocateError, match="learns coordinates"):
        list(fleet(scans).run(recipe.load("fedloc")))


def test_a_survey_newer_than_the_statistics_does_no_harm():
    stale = fleet([scan for scan in survey() if scan.floor == 0 and scan.x < 12]).statistics(
        short()
    )
    devices = fleet()
    *_, fused = short().run(devices, stale, Site(), 0)
    assert not devices.refusals and not devices.rejected and fused.stage == "fused"
