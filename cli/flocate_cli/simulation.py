"""A whole site in one process: the real coordinator and real agents, over a real broker."""

import json
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean
from typing import Any

from flocate.errors import FlocateError
from flocate.learning.recipe import Candidate, Recipe
from flocate.model.package import exportable
from flocate.protocol.identity import Identity
from flocate.records import to_plain
from flocate.scans.scan import Scan
from flocate.site import Site
from flocate.storage import write_whole
from flocate_agent.federation.membership import Membership
from flocate_agent.federation.participant import Participant
from flocate_broker.embedded import EmbeddedBroker
from flocate_broker.link import Endpoint
from flocate_cli.progress import Progress
from flocate_coordinator.coordinator import Coordinator
from flocate_coordinator.home import SiteHome
from flocate_coordinator.rounds.courier import model_name
from flocate_coordinator.rounds.port import BrokerPort
from flocate_coordinator.state import Release

MAX_DEVICES = 300  # each has two threads and a few sockets
CONNECT_SECONDS = 20
# Nobody drops out here, and a busy machine must not make it look so, or the seed would not hold.
PATIENCE_SECONDS = 600


@dataclass
class SimulatedDevice:
    """A `Host` that keeps everything in memory."""

    scans: Sequence[Scan]
    suffix: str = ".npz"
    frame: Site = field(default_factory=Site)
    installed: bytes | None = None
    first_model_at: float | None = None

    def survey(self) -> Sequence[Scan]:
        return self.scans

    def obstacle(self) -> str | None:
        return None

    def model(self) -> bytes | None:
        return self.installed

    def install(self, model: bytes) -> None:
        self.installed, self.first_model_at = model, self.first_model_at or time.monotonic()

    def site(self) -> Site:
        return self.frame

    def set_site(self, site: Site) -> None:
        self.frame = site

    def image(self, sha256: str) -> bytes | None:
        return None

    def put_image(self, image: bytes) -> None:
        """There is no page here to show a plan on."""


def simulate(
    surveys: Mapping[str, Sequence[Scan]],
    recipe: Recipe,
    out: Path,
    progress: Progress,
    began: float,
    seed: int = 0,
    broker: Endpoint | None = None,
    site: Site | None = None,
) -> dict[str, Any]:
    """Write the last release's models to `out`, and return the report on the run."""
    if len(surveys) > MAX_DEVICES:
        raise FlocateError(
            f"the survey names {len(surveys):,} devices, and at most {MAX_DEVICES} can be "
            "simulated. Give several the same `device`, or use `flocate train`."
        )
    devices = {name: SimulatedDevice(scans) for name, scans in surveys.items()}
    releases: list[dict[str, Any]] = []
    with _running(devices, recipe, seed, broker) as (coordinator, agents):
        board, state = coordinator.board, coordinator.board.state

        def traffic() -> dict[str, int]:
            return {
                "bytes_up_per_device": round(fmean(agent.bytes_up for agent in agents)),
                "bytes_down_per_device": round(fmean(agent.bytes_down for agent in agents)),
            }

        def note(candidate: Candidate, release: Release | None) -> None:
            _wait(coordinator, lambda: board.courier.idle, PATIENCE_SECONDS)
            seconds = round(time.monotonic() - began, 2)
            verdict = f"release {release.number}" if release else "no better, so not released"
            progress.say(f"{seconds:6.1f} s  {candidate.stage}: {verdict}")
            entry = {"stage": candidate.stage, "release": release and release.number}
            scored = {"held_back": to_plain(candidate.score), "costs": to_plain(candidate.costs)}
            releases.append(entry | {"seconds": seconds} | traffic() | scored)

        coordinator.on_candidate = note
        board.on_chores = lambda: progress(*coordinator.fleet.stage)
        state.set_site(site or Site())
        coordinator.poll()
        coordinator.train()
        current = state.current().release
        if current is None:
            reasons = {entry.remark for entry in board.roll.entries.values() if entry.remark}
            cause = min(reasons, default="nothing was learned")
            raise FlocateError(f"no model was made: {cause}. Check the survey and the recipe.")
        sizes = {}
        for name in map(model_name, exportable()):
            write_whole(out / name, state.file(current, name) or b"", mode=0o644)
            sizes[name] = len(state.compressed_file(current, name) or b"")
        first_model_at = max(device.first_model_at or 0 for device in devices.values())
        return {
            "devices": len(devices),
            "scans": sum(s.labelled and bool(s.rss) for own in surveys.values() for s in own),
            "seed": seed,
            "seconds": round(time.monotonic() - began, 2),
            "seconds_to_first_model": round(first_model_at - began, 2),
            **traffic(),
            "model_bytes_as_sent": sizes,
            "release": current,
            "candidates": releases,
        }


def write_report(out: Path, report: dict[str, Any]) -> None:
    write_whole(out / "report.json", json.dumps(report, indent=2).encode() + b"\n", mode=0o644)


def summary(report: dict[str, Any]) -> str:
    return (
        f"{report['devices']} devices learned from {report['scans']:,} scans in "
        f"{report['seconds']:.1f} s. Each sent {report['bytes_up_per_device'] / 1e6:.1f} MB and "
        f"received {report['bytes_down_per_device'] / 1e6:.1f} MB."
    )


@contextmanager
def _running(
    devices: Mapping[str, SimulatedDevice], recipe: Recipe, seed: int, broker: Endpoint | None
) -> Iterator[tuple[Coordinator, list[Participant]]]:
    with ExitStack() as stack:
        endpoint = broker or stack.enter_context(EmbeddedBroker()).endpoint
        home = SiteHome.create(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        port = stack.enter_context(BrokerPort.of_site(endpoint, home.topics))
        agents = []
        for name, device in devices.items():
            member = Membership(name, Identity(), home.identity.public, endpoint, recipe.consent)
            home.registry.add(name, member.identity.public)
            agents.append(Participant(member, None, device))
            agents[-1].start()
            stack.callback(agents[-1].close)
        coordinator = Coordinator(
            home.identity, home.registry, home.state, port, recipe, seed, PATIENCE_SECONDS
        )

        def all_here() -> bool:
            return len(coordinator.fleet.ready()) == len(agents)

        _wait(coordinator, lambda: all_here() or bool(port.link.problem), CONNECT_SECONDS)
        if not all_here():
            cause = port.link.problem or "the devices did not all get through the broker"
            raise FlocateError(f"{cause}. Check --broker, and that its login may use flocate/#.")
        yield coordinator, agents


def _wait(coordinator: Coordinator, until: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not until() and time.monotonic() < deadline:
        coordinator.board.wait()
