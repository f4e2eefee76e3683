from collections import Counter
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flocate.learning import parts, surveyors
from flocate.learning.costs import Costs
from flocate.learning.examples import Examples
from flocate.learning.frame import Frame
from flocate.learning.networks import perceptron
from flocate.learning.packing import Packing
from flocate.learning.tuners import Effort
from flocate.learning.uplink import Uplink, WirelessFleet
from flocate.learning.weightings.hull import hull_area
from flocate.model import radiomap
from flocate.model.statistics import Statistics
from flocate.protocol.fleet import Device, Question, wrap
from flocate.scans import Scan
from tests.learning.site import Recording, fleet, short, survey

SHAPES = [(40, 25), (25,)]


@pytest.fixture(scope="module")
def frame():
    return Frame.of(radiomap.fit(Statistics.of(survey())))


def summed(packer, updates):
    answers = [wrap(packer.encode(u, 1, name), packer.layout) for name, u in updates.items()]
    total = wrap([np.sum(words, axis=0) for words in zip(*answers, strict=True)], packer.layout)
    return packer.decode(total, list(updates))


@given(st.sampled_from(["stochastic", "lattice"]), st.sampled_from([4, 8, 16, 32]), st.integers(0))
def test_a_sum_is_unbiased_even_when_single_updates_wrap(name, bits, seed):
    rng = np.random.default_rng(seed)
    packer = Packing(parts.build("compression", {"name": name, "bits": bits}), SHAPES, [1, 1], seed)
    loud = [rng.uniform(-5, 5, shape) * (bits < 32) for shape in SHAPES]
    wanted = [rng.uniform(-0.3, 0.3, shape) for shape in SHAPES]
    rest = [small - large for small, large in zip(wanted, loud, strict=True)]
    update, wrapped = summed(packer, {"a": loud, "b": rest})
    error, step = update[0] - wanted[0], max(packer.steps[0], 1e-6)
    assert not wrapped.any() and np.abs(error).max() < 2.1 * step and abs(error.mean()) < 0.1 * step


@pytest.mark.parametrize("bits", [4, 8])
def test_a_total_that_wraps_is_noticed(bits):
    packer = Packing(
        parts.build("compression", {"name": "stochastic", "bits": bits}), SHAPES, [1, 1], 0
    )
    update = [np.zeros(SHAPES[0]), np.full(SHAPES[1], 0.8)]
    assert summed(packer, {"a": update, "b": update})[1].tolist() == [False, True]


def test_the_lattice_errs_less_than_rounding_by_chance():
    update, errors = [np.random.default_rng(0).uniform(-0.5, 0.5, s) for s in SHAPES], []
    for name in ("lattice", "stochastic"):
        packer = Packing(parts.build("compression", name), SHAPES, [1, 1], 0)
        errors.append(np.var((summed(packer, {"a": update})[0][0] - update[0]) / packer.steps[0]))
    assert errors == pytest.approx([0.0802, 1 / 6], rel=0.1)  # each one's known second moment


def test_backpropagation_matches_finite_differences():
    rng = np.random.default_rng(0)
    weights = [rng.normal(size=shape) for shape in perceptron.shapes(4, 5, 3, 2)]
    inputs = rng.normal(size=(6, 4))
    slopes = perceptron.gradient(weights, inputs, lambda output: output, None, 6)
    for layer, slope in zip(weights, slopes, strict=True):
        losses = []
        for nudge in (1e-6, -2e-6):
            layer.flat[1] += nudge
            losses.append((perceptron.forward(weights, inputs)[-1] ** 2).sum() / 12)
        assert slope.flat[1] == pytest.approx((losses[0] - losses[1]) / 2e-6, rel=1e-3, abs=1e-4)


@pytest.mark.parametrize(
    "network", ["cells", "regression", {"name": "floors", "classifier": "fedova"}]
)
def test_one_scan_moves_a_clipped_gradient_by_no_more_than_the_clip(frame, network):
    network, examples = parts.build("network", network), Examples.of(survey(), frame)
    weights = network.start(frame, np.random.default_rng(0), None)
    without, within = (
        network.gradient(weights, frame, examples.batch(np.arange(n)), 0.1) for n in (9, 10)
    )
    length = np.sqrt(
        sum(((10 * a - 9 * b) ** 2).sum() for a, b in zip(within, without, strict=True))
    )
    assert 0.05 < length < 0.1001


def test_fedprox_stays_nearer_the_start_and_fednova_counts_each_step_once():
    def update(solver, steps):
        solver = parts.build("solver", solver)
        return solver.update([np.zeros(1)], lambda _: [np.ones(1)], steps)[0][0] / solver.divisor(
            steps
        )

    assert update("sgd", 10) < update({"name": "fedprox", "mu": 1}, 10) < 0
    assert update("fednova", 10) == pytest.approx(update("fednova", 1))


def test_optimisers_follow_their_rules():
    def steps(part):
        optimiser = parts.build("optimiser", part)
        return [optimiser.step([np.array([3.0])])[0][0] for _ in range(4)]

    assert steps("fedavg") == [3] * 4
    assert steps({"name": "fedadam", "rate": 0.1}) == pytest.approx([0.1] * 4, rel=1e-3)
    assert steps({"name": "fedadagrad", "rate": 1}) == pytest.approx(
        np.arange(1, 5) ** -0.5, rel=1e-3
    )


@pytest.mark.parametrize(
    ("name", "robust"), [("mean", False), ("median", True), ("trimmed-mean", True)]
)
def test_robust_aggregation_ignores_a_loud_minority(name, robust):
    updates, shares = np.array([[1.0], [2], [3], [2], [-1000]]), np.array([1.0, 1, 1, 1, 9])
    assert (1 <= parts.build("aggregation", name).combine(updates, shares)[0] <= 3) == robust


def test_weightings(frame):
    def square(left, side, repeats):
        corners = [(left + dx, 1 + dy) for dx in (0, side) for dy in (0, side)]
        return Examples.of(
            [Scan(survey()[0].rss, None, 0, x, y) for x, y in corners * repeats], frame
        )

    def shares(name):
        weighting = parts.build("weighting", name)
        tallies = [weighting.tally(e) for e in (square(1, 3, 6), square(1, 3, 1), square(9, 7, 1))]
        return [weighting.share(tally, sum(tallies)) for tally in tallies]

    assert shares("scans") == pytest.approx([6 / 8, 1 / 8, 1 / 8])
    assert shares("equal") == pytest.approx([1 / 3] * 3)
    assert shares("hull") == pytest.approx([1 / 7, 1 / 7, 5 / 7])
    assert shares("coverage") == pytest.approx([1 / 4, 1 / 4, 1 / 2])
    assert hull_area(np.array([[0, 0], [4, 0], [1, 1], [0, 3]])) == 6


def turns(name, rounds, rate=lambda device, round_: 1.0, deaf=()):
    scheduler, rng, heard, asked = parts.build("scheduler", name), np.random.default_rng(0), [], []
    for round_ in range(rounds):
        devices = [Device(str(i), 1, None, rate(i, round_)) for i in range(6)]
        asked.append({device.name for device in scheduler.choose(devices, 2, heard, rng)})
        heard = asked[-1] - set(deaf)
    return asked


def test_schedulers():
    def counts(asked):
        return Counter(name for names in asked for name in names)

    assert len(set(counts(turns("random", 30)).values())) > 1
    assert set(counts(turns("round-robin", 30, deaf="0")).values()) == {10}
    assert set(counts(turns("age", 30)).values()) == {10}
    assert 5 < counts(turns("age", 30, deaf="0"))["0"] < 15  # not dropped, and not every round
    # Device 0 is always the slowest by far, and at its own best in every third round.
    fair = turns("proportional-fair", 33, lambda i, r: 100.0 if i else 1.0 if r % 3 else 5.0)
    assert [r for r in range(3, 33) if "0" in fair[r]] == list(range(3, 33, 3))


def test_a_higher_threshold_loses_more_updates():
    surveys = {str(i): [] for i in range(200)}
    fleets = [WirelessFleet(surveys, Uplink(db)) for db in (-25, 0, 20)]
    low, middle, high = (len(each.reach(Question("train", ()), list(surveys))) for each in fleets)
    assert 200 >= low > 190 > middle > 30 > high > 0


@pytest.mark.parametrize(
    ("cost", "directions"),
    [(0, (1, -1)), (1, (1, 1)), (2, (-1, -1)), (3, (-1, 1))],
)
def test_fedtune_moves_as_its_one_preference_favours(cost, directions):
    wishes = dict(zip(vars(Costs()), np.eye(4)[cost].tolist(), strict=True))
    tuner, effort = parts.build("tuner", {"name": "fedtune", **wishes}), Effort(20, 20)
    for round_ in range(1, 6):
        m, e = effort
        effort = tuner.adjust(effort, Costs(e, 1, m * e, m), 1 - 0.7**round_)
    assert all((now - 20) * sign >= 0 for now, sign in zip(effort, directions, strict=True))
    assert effort != (20, 20)


def test_frugal_cuts_what_is_minded_and_adds_devices_on_a_plateau():
    def efforts(*minded):
        wishes = {name: float(name in minded) for name in vars(Costs())}
        tuner = parts.build("tuner", {"name": "frugal", **wishes})
        return [tuner.adjust(Effort(20, 20), Costs(), 0.5) for _ in range(25)]

    assert efforts("computation_time")[0] == (20, 1)
    assert efforts("computation_load")[0] == (5, 1)
    first, *_, last = efforts("transmission_time", "transmission_load")
    assert first.participants < last.participants < 20


def test_the_four_costs_follow_the_work_and_the_slowest_device():
    def costs(steps, speed=1.0):
        devices = fleet()
        next(iter(devices.learners.values())).speed = speed
        chosen = short("fedloc", rehearsals=0, rounds=2, work={"steps": steps, "batch": 16})
        return np.array(astuple(next(devices.run(chosen)).costs))

    assert costs(4) / costs(2) == pytest.approx([2, 1, 2, 1])
    assert costs(2, speed=0.25) / costs(2) == pytest.approx([4, 1, 1, 1])


def test_a_tuner_never_goes_below_the_owners_minimum_group():
    chosen = short(
        "frugal",
        rehearsals=0,
        rounds=3,
        tuner={"name": "frugal", "transmission_time": 0, "fewest": 1},
    )
    devices, sizes = Recording(surveyors.by_area(survey(), 12), chosen.consent), []
    devices.tamper = lambda q, total: q.kind == "train" and sizes.append(len(total.members))
    list(devices.run(chosen))
    assert sizes[0] == 12 and 3 <= sizes[-1] < 12 and len(sizes) == 3
