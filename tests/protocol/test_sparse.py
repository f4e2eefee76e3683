import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.site.schedules import random_scans
from flocate import wire
from flocate.model.statistics import Statistics
from flocate.protocol import iblt, sparse
from flocate.protocol.fleet import Total, wrap
from flocate.scans.scan import Scan

NOTHING = Statistics.of([])
PASS = b"12345678"


class PlainFleet:
    """Sums in the clear. `absent` maps a kind of question to the devices that miss it."""

    def __init__(self, differences, absent=None):
        self.differences, self.absent, self.rejected = differences, absent or {}, []

    def ask(self, question, names=None):
        question.params.update(wire.unpack(wire.pack(question.params)))
        answers = [
            wrap(difference.answer(question)[0], question.layout)
            for i, difference in enumerate(self.differences)
            if i not in self.absent.get(question.kind, ())
        ]
        vector = [np.sum(parts, axis=0) for parts in zip(*answers, strict=True)]
        return [Total(tuple(map(str, range(len(answers)))), wrap(vector, question.layout))]

    def reject(self, total, reason):
        self.rejected.append(reason)

    def sizes(self):
        return self.ask(sparse.sizes_question(PASS, None))[0]

    def change(self):
        question = sparse.values_question(self, PASS, self.sizes())
        return sparse.read_change(question, self.ask(question)[0])


@given(st.integers(0, 10**6), st.integers(1, 20))
def test_the_sum_of_differences_is_exact(seed, devices):
    chance = random.Random(seed)
    pairs = []
    for _ in range(devices):
        scans = random_scans(chance, chance.randint(2, 12))
        pairs.append((Statistics.of(scans[1:] * chance.choice([1, 40])), Statistics.of(scans[:2])))
    change = PlainFleet([sparse.Difference(now, before) for now, before in pairs]).change()
    assert change.statistics == Statistics.total(now - before for now, before in pairs)
    assert not change.withdrawal


def test_a_wide_site_uses_a_table_for_its_pairs():
    scans = [Scan({f"ap{i}": -50}, x=20.0 * i, y=0.0) for i in range(400)]
    parts = [Statistics.of(scans[:250]), Statistics.of(scans[200:])]
    fleet = PlainFleet([sparse.Difference(part, NOTHING) for part in parts])
    sizes = []
    ask = fleet.ask
    fleet.ask = lambda question, names=None: sizes.append(question.layout) or ask(question)
    assert fleet.change().statistics == Statistics.total(parts)
    assert sizes[2][0][0] * sizes[2][0][1] < 400 * 400 / 10


def test_no_news_is_all_zeros_and_a_withdrawal_is_flagged():
    some = Statistics.of(random_scans(random.Random(0), 5))
    assert not sparse.has_news(PlainFleet([sparse.Difference(some, some)]).sizes())
    change = PlainFleet([sparse.Difference(NOTHING, some)]).change()
    assert (some + change.statistics, change.removals, change.withdrawal) == (NOTHING, True, True)


@pytest.mark.parametrize("step", [sparse.KEYS, sparse.PAIRS])
def test_a_device_that_missed_a_step_sends_zeros(step):
    parts = [Statistics.of([Scan({f"ap{i}": -50}, x=50.0 * i, y=0.0)]) for i in range(3)]
    fleet = PlainFleet([sparse.Difference(part, NOTHING) for part in parts], {step: [0]})
    assert fleet.change().statistics == parts[1] + parts[2]


def test_a_large_survey_goes_over_several_passes(monkeypatch):
    monkeypatch.setattr(sparse, "MAX_PAIRS_PER_PASS", 60)
    now, committed, passes = Statistics.of(random_scans(random.Random(1), 60)), NOTHING, 0
    while committed != now and passes < 20:
        committed += PlainFleet([sparse.Difference(now, committed)]).change().statistics
        passes += 1
        assert committed.possible()
    assert committed == now
    assert passes > 2


@pytest.mark.parametrize("claim", [-1, 2**30])
def test_impossible_sizes_are_rejected(claim):
    fleet = PlainFleet([sparse.Difference(NOTHING, NOTHING)])
    sizes = fleet.sizes()
    sizes.vector[0][0] = claim
    assert sparse.values_question(fleet, PASS, sizes) is None
    assert fleet.rejected == ["its sizes are impossible"]


@given(st.lists(st.sets(st.binary(min_size=14, max_size=14), max_size=40), min_size=1, max_size=9))
def test_tables_peel_into_their_union(sets):
    sets = [*sets, sets[0]]
    size = iblt.shape(sum(map(len, sets)), 14)
    total = sum(iblt.insert(keys, size, PASS) for keys in sets)
    assert iblt.peel(total, PASS) == sorted(set().union(*sets))


@given(st.integers(0, 1000))
def test_a_damaged_table_does_not_peel(seed):
    rng = np.random.default_rng(seed)
    table = iblt.insert([rng.bytes(7) for _ in range(50)], iblt.shape(50, 7), PASS)
    table[rng.integers(len(table)), rng.integers(2)] += rng.integers(1, 2**40)
    assert iblt.peel(table, PASS) is None
