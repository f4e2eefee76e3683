"""What a site must survive, with separate processes and real brokers.

Each raises unless the site ends with exactly the true sum, and its release on every device.
"""

import random
import shutil
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

from benchmarks.site import crowd
from benchmarks.site.processes import SERVE, ProcessSite, process_site
from flocate.scans import Scan
from tests.broker.brokers import nats_cluster

Surveys = Mapping[str, Sequence[Scan]]


def recipe(rounds: int) -> str:
    return f"based_on: default\nrehearsals: 30\nrounds: {rounds}\n"


def _new_point(site: ProcessSite, name: str, number: int = 1) -> None:
    """Five scans like one of the device's own, a few steps from where that was taken."""
    like = next(scan for scan in site.surveys[name] if scan.x is not None and scan.rss)
    moved = replace(like, x=like.x + 2.0 * (1 + number % 3))
    site.survey(name, [replace(moved, time=(like.time or 0) + 5 * number + i) for i in range(5)])


def undisturbed(surveys: Surveys, test: Sequence[Scan], recipe: str | None = None) -> list[float]:
    """The error; an agent's megabytes at most; seconds from a new point to a model everywhere."""
    with process_site(recipe=recipe) as site:
        site.add_devices(surveys)
        site.settle(600)
        error, megabytes = site.error(test), max(map(site.megabytes, surveys))
        before = {name: site.model_on(name).stat().st_mtime_ns for name in surveys}
        began = time.monotonic()
        _new_point(site, next(iter(surveys)))
        site.wait(lambda: all(site.model_on(n).stat().st_mtime_ns != t for n, t in before.items()))
        return [error, megabytes, time.monotonic() - began]


def killed(surveys: Surveys, test: Sequence[Scan], kills: int, recipe: str | None = None) -> float:
    """The error after kill -9 of agents, coordinator and broker, while surveys are coming in."""
    chance = random.Random(0)
    with process_site(recipe=recipe) as site:
        site.add_devices({name: scans[::2] for name, scans in surveys.items()})
        site.wait(lambda: any(device.online for device in site.status().devices))
        late = list(surveys)
        for number in range(kills):
            while late and len(late) > len(surveys) * (1 - 2 * (number + 1) / kills):
                site.survey(name := late.pop(), surveys[name][1::2])
            time.sleep(chance.uniform(0.3, 3))
            victim = [chance.choice(list(surveys)), SERVE, None][number % 3]
            if victim:
                site.kill(victim)
                site.start(victim)
            else:
                site.kill_broker()
        site.settle(900)
        return site.error(test)


def dropouts(surveys: Surveys, test: Sequence[Scan], recipe: str | None = None) -> float:
    """The error when each device vanishes from 30% of tasks, before or after making its offer."""
    with process_site(recipe=recipe) as site:
        crowd.start(site, surveys, dropout=0.3)
        site.settle(900)
        return site.error(test)


def crowded(surveys: Surveys, recipe: str) -> tuple[dict[str, float], float, float]:
    """A device's bytes for each kind of task; the coordinator's peak megabytes; the seconds."""
    with process_site(recipe=recipe) as site:
        crowd.start(site, surveys)
        began = time.monotonic()
        site.wait(lambda: sum(d.online for d in site.status().devices) == len(surveys), 900)
        site.settle(900)
        seconds = time.monotonic() - began
        time.sleep(1)  # for the crowds' last counts
        return crowd.bytes_per_task(site), site.peak_megabytes(SERVE), seconds


def restored(surveys: Surveys, recipe: str | None = None) -> int:
    """The scans that the coordinator got back after it was restored from an older backup."""
    with process_site(recipe=recipe) as site:
        site.add_devices({name: scans[::2] for name, scans in surveys.items()})
        site.settle()
        site.kill(SERVE)
        backup = shutil.copytree(site.folder / SERVE, site.folder / "backup")
        site.start(SERVE)
        for name, scans in surveys.items():
            site.survey(name, scans[1::2])
        site.settle()
        site.kill(SERVE)
        shutil.rmtree(site.folder / SERVE)
        backup.rename(site.folder / SERVE)
        before = site.home.state.committed().scans
        site.start(SERVE)
        site.settle()
        return site.home.state.committed().scans - before


def clustered(surveys: Surveys, recipe: str | None = None) -> float:
    """The seconds that a run through two edges takes to end, once a broker node is killed."""
    with nats_cluster() as cluster, process_site(cluster.url, recipe) as site:
        for edge in ("edge-1", "edge-2"):
            site.join(edge, edge=True)
            site.start(edge)
        site.wait(lambda: sum(device.online for device in site.status().devices) == 2)
        site.add_devices(surveys)
        site.wait(lambda: site.status().releases)
        max(cluster.nodes, key=lambda node: site.connections_to(node.port)).kill()
        began = time.monotonic()
        _new_point(site, next(iter(surveys)))
        site.settle(600)
        seconds = time.monotonic() - began
        site.running["edge-1"].terminate()
        site.running.pop("edge-1").wait()
        assert "Ran 0 " not in site.log("edge-1") and "Ran " in site.log("edge-1")
        return seconds


def enduring(surveys: Surveys, runs: int, recipe: str) -> list[list[float]]:
    """After each run: the megabytes resident and on disk, of the coordinator and of an agent."""
    agent, samples = next(iter(surveys)), []
    with process_site(recipe=recipe) as site:
        site.add_devices(surveys)
        for number in range(runs):
            site.settle()
            samples.append(
                [use(n) for n in (SERVE, agent) for use in (site.megabytes, site.on_disk)]
            )
            _new_point(site, agent, number)
    return samples
