import math
from dataclasses import replace

import numpy as np
import pytest

from flocate.errors import FlocateError
from flocate.learning import recipe
from flocate.learning.candidate import State
from flocate.learning.learner import Learner
from flocate.learning.local import LocalFleet
from flocate.learning.privacy import accountant, keys
from flocate.learning.privacy import questions as q
from flocate.learning.privacy.answers import Answers
from flocate.learning.questions import Privacy, Terms, question
from flocate.model.statistics import place_of
from flocate.protocol.consent import Consent
from flocate.protocol.fleet import RefusalError
from flocate.records import to_plain
from flocate.scans import Scan
from tests.learning.site import Recording, accuracy, fleet, short, survey

TERMS = Terms((), Privacy(8))
TAUGHT = [scan for scan in survey() if not place_of(scan).held_back][:200]


def device(scans, path=None, **consent):
    learner = Learner("pi", Consent(**consent), path)
    learner.update(scans)
    return learner


def ask(learner, kind=q.Sums, spend=1.0, terms=TERMS, quorum=1):
    layout = keys.read(device(TAUGHT).statistics(to_plain(terms)))
    asked = kind(terms, spend, *layout)
    return learner.answer(question(asked, asked.layout), quorum)[0] / q.UNITS


@pytest.fixture
def noiseless(monkeypatch):
    monkeypatch.setattr(Answers, "_noise", lambda self, like, spend: 0 * like)


@pytest.mark.parametrize(("epsilon", "delta"), [(0.5, 1e-6), (8, 1e-5)])
def test_the_accountant_agrees_with_the_definition_of_privacy(epsilon, delta):
    mu, x = math.sqrt(accountant.allowance(epsilon, delta)), np.arange(-20, 20, 1e-4)
    within, without = (np.exp(-((x - mean) ** 2) / 2) / math.sqrt(2 * math.pi) for mean in (mu, 0))
    excess = np.maximum(within - math.exp(epsilon) * without, 0).sum() * 1e-4
    assert excess == pytest.approx(delta, rel=1e-3)


@pytest.mark.parametrize("kind", [q.Votes, q.Sums])
def test_one_scan_or_one_device_moves_an_answer_by_no_more_than_one(noiseless, kind):
    loud = replace(TAUGHT[0], rss=dict.fromkeys(TAUGHT[0].rss, 0))
    moved = ask(device([*TAUGHT, loud]), kind) - ask(device(TAUGHT), kind)
    assert 0.9 < np.linalg.norm(moved) < 1.01
    whole = ask(device(TAUGHT), kind, terms=Terms((), Privacy(8, per="device")))
    assert 0.9 < np.linalg.norm(whole) < 1.01


def test_a_quorum_holds_all_the_noise_and_it_is_never_the_same():
    total = sum(
        np.concatenate([ask(device([]), spend=0.25, quorum=5) for _ in range(8)]) for _ in range(5)
    )
    assert total.std() == pytest.approx(2, rel=0.15)
    assert (ask(device([])) != ask(device([]))).any()


def test_every_resend_is_paid_for_across_restarts_and_new_scans_start_afresh(noiseless, tmp_path):
    def weight(scans):
        return np.abs(ask(device(scans, tmp_path / "budget.json"), spend=spend)).sum()

    spend, old = TERMS.privacy.allowance / 2, TAUGHT[:100]
    assert weight(old) == weight(old) > 0
    assert weight(old) == 0 == weight([replace(scan, y=scan.y + 0.01) for scan in old])
    assert weight(TAUGHT) == np.abs(ask(device(TAUGHT[100:]))).sum()
    with pytest.raises(RefusalError, match="kept per scan"):
        ask(device(old, tmp_path / "budget.json"), terms=Terms((), Privacy(8, per="device")))
    (tmp_path / "budget.json").write_text("{")
    with pytest.raises(RefusalError, match="damaged"):
        weight(old)


def test_an_owners_limit_binds():
    assert ask(device(TAUGHT, epsilon=8)).any()
    with pytest.raises(RefusalError, match="no more than ε = 2"):
        ask(device(TAUGHT, epsilon=2))


def test_the_statistics_tie_no_access_point_to_a_place():
    statistics = device(TAUGHT).statistics(to_plain(TERMS))
    assert statistics.possible() and not statistics.pair_sums[:, 1].any()
    assert {statistics.places[place].column for place in statistics.pairs[:, 0]} == {None}


def test_a_release_shows_nothing_of_a_lone_scan_and_a_rerun_keeps_what_was_paid_for():
    secret = Scan(
        {"secret-ap": -30}, None, 7, 501.0, 500.0, "secret room", device=survey()[0].device
    )
    assert not place_of(secret).held_back
    devices, chosen = fleet([*survey(), secret], Recording), short("private", rounds=0)
    *_, last = devices.run(chosen)
    assert {each.kind for each in devices.questions} == {"votes", "sums", "marks"}
    assert "secret" not in repr(last.model.about) and (None, 7) not in last.model.locator().levels
    assert accuracy(last.model).mean < 5

    *_, again = devices.run(chosen, previous=last.state)
    assert State.unpack(again.state).private == State.unpack(last.state).private
    with pytest.raises(FlocateError, match="budget is spent"):
        list(devices.run(chosen))


@pytest.mark.parametrize("per", ["scan", "device"])
def test_noisy_rounds_stay_within_the_budget(per):
    """Each of these devices has been to one point, and many have been to each."""
    points = [Scan({f"ap-{i}": -40, "far": -80}, x=20.0 * i + 1, y=1.0) for i in range(14)]
    scans = [replace(points[i % 14], time=i) for i in range(280)]
    privacy = {"epsilon": 100, "per": per}
    words = {"name": "stochastic", "bits": 32}
    chosen = recipe.load("private", privacy=privacy, rounds=2, rehearsals=20, compression=words)
    devices = Recording({str(i): [scan] for i, scan in enumerate(scans)})
    if per == "scan":
        devices = Recording({str(i): scans[i::4] for i in range(4)})
    else:
        chosen = replace(chosen, privacy=replace(chosen.privacy, delta=1e-3))
    *_, last = devices.run(chosen)
    rounds = [each.params["noise"]["spend"] for each in devices.asked("train")]
    others = [each.params["spend"] for each in devices.questions if each.kind in ("votes", "sums")]
    assert len(rounds) == 2 and sum(rounds + others) <= chosen.privacy.allowance * (1 + 1e-9)
    assert not devices.refusals and not devices.rejected and last.stage == "fused"
    # One point is held back, and the noise, which has no seed, spoils another once in twenty runs.
    locator = last.model.locator()
    assert sum(abs(locator.locate(point.rss).x - point.x) < 6 for point in points) >= 10


def test_too_few_devices_for_privacy_per_device_is_said_plainly():
    chosen = recipe.load("private", privacy={"epsilon": 8, "per": "device"})
    with pytest.raises(FlocateError, match="No place stands out"):
        list(LocalFleet({"one": survey()}).run(chosen))
