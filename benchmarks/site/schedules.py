"""Seeded fault schedules: messages dropped, repeated and reordered, and either side crashing.

Meanwhile surveys grow, shrink and are withdrawn, and the coordinator is restored from backups.
"""

import random
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.site.memory import CrashError, Faults, MemorySite
from flocate.model.statistics import Statistics
from flocate.protocol.consent import Consent
from flocate.scans.scan import Scan
from flocate_agent.federation.ledger import Ledger

SCHEDULES = 200
TURNS = 6


def random_scans(chance: random.Random, count: int) -> list[Scan]:
    def one() -> Scan:
        rss = {f"ap{chance.randrange(30)}": chance.randint(-95, -30) for _ in range(5)}
        if chance.random() < 0.2:
            return Scan(rss, room=chance.choice(["kitchen", "hall", "Büro " * 9]))
        return Scan(rss, floor=chance.randrange(2), x=chance.uniform(-20, 20), y=chance.random())

    return [one() for _ in range(count)]


def run(seed: int, folder: Path) -> tuple[bool, int]:
    """Whether the sums were exact throughout and at the end; and how many commits met faults."""
    chance = random.Random(seed)
    surveys = {f"d{i}": random_scans(chance, 8) for i in range(chance.randint(3, 7))}
    site = MemorySite(folder, surveys, Consent(min_group=chance.choice([1, 3, 3])), seed)
    site.faults = Faults(*(chance.uniform(0, most) for most in (0.1, 0.2, 0.08, 0.02, 0.01)))
    exact, commits = True, 0
    with (
        closing(sqlite3.connect(":memory:")) as backup,
        closing(sqlite3.connect(site.home.path / "state.db")) as live,
    ):
        live.backup(backup)
        for _ in range(TURNS):
            name = chance.choice(list(surveys))
            kept = site.hosts[name].scans[: chance.choice([0, 4, 99, 99])]
            site.resurvey(name, [*kept, *random_scans(chance, chance.choice([0, 5]))])
            revision = site.state.committed().revision
            try:
                site.call()
                site.run(2)
                site.coordinator.poll()
            except CrashError:
                site.start_coordinator()
            commits += site.state.committed().revision - revision
            exact &= site.state.statistics() == _according_to_devices(site)
            if (draw := chance.random()) < 0.2:
                live.backup(backup)
            elif draw < 0.35:
                backup.backup(live)
                site.start_coordinator()
    site.faults = Faults()
    site.run(300)  # what was delayed still arrives
    site.start_coordinator()
    site.run(1)
    site.coordinator.poll()
    site.run(1)
    site.coordinator.poll()
    return exact and site.state.statistics() == site.true_sum(), commits


def _according_to_devices(site: MemorySite) -> Statistics:
    parts = []
    for name, member in site.members.items():
        with closing(Ledger(site.folder / name / "ledger.db")) as ledger:
            parts.append(ledger.committed(site.state.baseline(member.identity.id)))
    return Statistics.total(parts)


def measure(schedules: int = SCHEDULES) -> str:
    results = []
    for seed in range(schedules):
        with tempfile.TemporaryDirectory() as folder:
            results.append(run(seed, Path(folder)))
    exact, commits = map(sum, zip(*results, strict=True))
    return f"{exact} of {schedules} exact; {commits} commits made under faults"
