"""Short forms of the benchmarks' long runs: separate processes, and real brokers."""

import json
from dataclasses import replace

import pytest

from benchmarks.site import scenarios
from benchmarks.site.processes import SERVE, process_site
from flocate import Locator
from flocate.generated import TINY, Building
from tests.broker.brokers import installed

pytestmark = pytest.mark.skipif(not installed("mosquitto"), reason="Mosquitto is not installed")

BUILDING = Building(0, replace(TINY, rooms_per_side=3, scans=600))
CHECKS = BUILDING.spot_checks(100)
RECIPE = scenarios.recipe(6)
GOOD_METRES = 3  # the building is 16 m by 18 m, and a guess at its middle is off by over 6


def surveys(devices):
    scans = BUILDING.survey()
    return {f"d{i:02}": scans[i::devices] for i in range(devices)}


def test_one_phone_and_one_coordinator_are_a_site():
    with process_site(recipe=RECIPE) as site:
        site.add_devices({"phone": BUILDING.survey()})
        site.wait(lambda: "--trust-coordinator" in site.command(SERVE, "status"))
        site.command("phone", "join", "--trust-coordinator")
        site.settle()
        assert Locator.open(site.model_on("phone")).locate(CHECKS[0].rss).x is not None

        site.command(SERVE, "rebuild")
        first = site.status().current
        site.wait(lambda: site.status().current > first)
        site.settle()
        site.command(SERVE, "rollback", 1)
        site.wait(lambda: Locator.open(site.model_on("phone")).release == 1)
        status = json.loads(site.command(SERVE, "status", "--json"))
        assert (status["current"], status["scans"]) == (1, 600)

        site.command("phone", "withdraw")
        site.wait(lambda: site.status().scans == 0 and site.status().current is None)
        site.running[SERVE].terminate()
        assert site.running.pop(SERVE).wait(30) == 0
        assert "not running" in site.command(SERVE, "status")


def test_a_new_point_reaches_every_device():
    assert scenarios.undisturbed(surveys(3), CHECKS, RECIPE)[0] < GOOD_METRES


def test_kills_lose_no_scan_and_count_none_twice():
    assert scenarios.killed(surveys(4), CHECKS, kills=6, recipe=RECIPE) < GOOD_METRES


def test_dropouts_do_not_stop_a_run():
    assert scenarios.dropouts(surveys(12), CHECKS, RECIPE) < GOOD_METRES


def test_a_devices_bytes_do_not_grow_with_the_site():
    few, many = (scenarios.crowded(surveys(n), scenarios.recipe(2))[0] for n in (20, 60))
    assert few.keys() == many.keys()
    assert many["sizes"] <= 1.02 * few["sizes"]
    assert many["train"] <= 1.02 * few["train"]


def test_a_restored_coordinator_gets_the_newer_scans_again():
    assert scenarios.restored(surveys(3), RECIPE) == 300


@pytest.mark.skipif(not installed("nats-server"), reason="NATS is not installed")
def test_edges_finish_a_run_when_a_node_of_the_cluster_is_killed():
    assert scenarios.clustered(surveys(3), RECIPE) > 0


def test_memory_and_disk_do_not_follow_the_rounds():
    *_, before, after = scenarios.enduring(surveys(3), 3, scenarios.recipe(30))
    assert all(now - then < 8 for then, now in zip(before, after, strict=True))


@pytest.mark.parametrize(
    ("recipe", "consent"),
    [
        ("based_on: fedloc-3d\nrounds: 40", []),
        ("based_on: frugal\nrounds: 8", []),
        (
            "based_on: h-fedtlloc\nrounds: 40\nrefinement: {name: device-types, rounds: 3}",
            ["--share-device-type"],
        ),
        ("based_on: robust\nrounds: 4\nrehearsals: 30", ["--trust-coordinator"]),
        ("based_on: private\nrehearsals: 30", ["--epsilon", "8"]),
    ],
    ids=["fedloc-3d", "frugal", "h-fedtlloc", "robust", "private"],
)
def test_a_recipe_runs_on_a_real_site(recipe, consent):
    with process_site(recipe=recipe) as site:
        site.add_devices(surveys(3), *consent)
        site.wait(site.all_hold_current)
        assert site.error(CHECKS) < 2 * GOOD_METRES - 0.5
