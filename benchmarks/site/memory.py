"""The real coordinator and devices, on a network and a clock that exist only in memory."""

import heapq
import itertools
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from flocate.learning import recipe
from flocate.model.statistics import Statistics
from flocate.protocol import messages
from flocate.protocol.consent import Consent
from flocate.protocol.identity import Identity
from flocate.scans.scan import Scan
from flocate_agent.federation.membership import Membership
from flocate_agent.federation.peer import Peer
from flocate_broker.link import Endpoint
from flocate_cli.simulation import SimulatedDevice
from flocate_coordinator.coordinator import Coordinator
from flocate_coordinator.home import SiteHome
from flocate_coordinator.rounds.port import CONNECTED

LATENCY_SECONDS = 0.001


class CrashError(Exception):
    """The coordinator's process has died."""


@dataclass(frozen=True)
class Faults:
    """Chances, for each message."""

    drop: float = 0
    repeat: float = 0
    delay: float = 0
    device_crash: float = 0
    coordinator_crash: float = 0


class MemorySite:
    """It is the coordinator's `Port`. `tamper(sender, receiver, data)` stands for the broker."""

    def __init__(
        self,
        folder: Path,
        surveys: Mapping[str, Sequence[Scan]],
        consent: Consent | None = None,
        seed: int = 0,
    ) -> None:
        self.folder, self.home = folder, SiteHome.create(folder / "site")
        self.state, self.recipe = self.home.state, recipe.load(rounds=8, rehearsals=30)
        self.faults, self.random = Faults(), random.Random(seed)
        self.tamper: Callable[[str, str, bytes], bytes | None] = lambda _, __, data: data
        self.hosts: dict[str, SimulatedDevice] = {}
        self.members: dict[str, Membership] = {}
        self.peers: dict[str, Peer] = {}  # those that are running
        self._names: dict[str, str] = {}
        self._clock, self._order = 0.0, itertools.count()
        self._in_flight: list[tuple[float, int, str, str, bytes]] = []
        self.start_coordinator()
        for name, scans in surveys.items():
            self.join(name, scans, consent or Consent())
        self.run(0.5)

    def join(self, name: str, scans: Sequence[Scan], consent: Consent) -> None:
        nowhere = Endpoint("mqtt://localhost")
        member = Membership(name, Identity(), self.home.identity.public, nowhere, consent)
        self.home.registry.add(name, member.identity.public)
        self.members[name], self.hosts[name] = member, SimulatedDevice(scans)
        self._names[member.identity.id] = name
        self.start(name)

    def start(self, name: str) -> None:
        self.peers[name] = Peer(self.members[name], self.folder / name, self.hosts[name])
        self._post(messages.SITE, name, messages.CALL)

    def stop(self, name: str) -> None:
        self.peers.pop(name).contributor.close()
        self._post(name, messages.SITE, messages.GONE)

    def resurvey(self, name: str, scans: Sequence[Scan]) -> None:
        self.hosts[name].scans = scans
        if name in self.peers:
            self.peers[name].contributor.stale = True

    def start_coordinator(self) -> None:
        own = SiteHome.open(self.home.path)
        self.coordinator = Coordinator(own.identity, own.registry, own.state, self, self.recipe)
        self._connecting = True

    def run(self, seconds: float) -> None:
        """Let messages flow, with no new tasks."""
        until = self._clock + seconds
        while self._clock < until:
            self.coordinator.board.wait()

    def release(self) -> None:
        """One turn of the coordinator's life, with time for deliveries."""
        self.run(0.5)
        self.coordinator.poll()
        self.coordinator.train()
        self.run(0.5)

    def true_sum(self) -> Statistics:
        return Statistics.total(Statistics.of(host.scans) for host in self.hosts.values())

    def now(self) -> float:
        return self._clock

    def traffic(self) -> tuple[int, int]:
        return 0, 0

    def call(self) -> None:
        self.send(list(self._names), messages.CALL)

    def send(self, receivers: Sequence[str], data: bytes, all_members: bool = False) -> None:
        for receiver in receivers:
            self._maybe_crash()
            self._post(messages.SITE, self._names[receiver], data)

    def receive(self, seconds: float) -> tuple[str, bytes] | None:
        if self._connecting:
            self._connecting = False
            return CONNECTED
        until = self._clock + max(seconds, 0)
        while self._in_flight and self._in_flight[0][0] <= until:
            self._clock, _, sender, receiver, data = heapq.heappop(self._in_flight)
            if receiver == messages.SITE:
                self._maybe_crash()
                return self.members[sender].identity.id, data
            if receiver in self.peers:
                self._hand_to(receiver, data)
        self._clock = until
        return None

    def _hand_to(self, name: str, data: bytes) -> None:
        reply = self.peers[name].receive(data)
        crash = self._happens(self.faults.device_crash)
        if reply and not (crash and self._happens(0.5)):  # it may die between saving and sending
            self._post(name, messages.SITE, reply[1])
        if crash:
            self.stop(name)
            self.start(name)

    def _post(self, sender: str, receiver: str, data: bytes) -> None:
        passed = self.tamper(sender, receiver, data)
        if passed is None or self._happens(self.faults.drop):
            return
        for _ in range(1 + self._happens(self.faults.repeat)):
            late = self.random.expovariate(1 / 15) if self._happens(self.faults.delay) else 0
            due = self._clock + LATENCY_SECONDS + late
            heapq.heappush(self._in_flight, (due, next(self._order), sender, receiver, passed))

    def _maybe_crash(self) -> None:
        if self._happens(self.faults.coordinator_crash):
            raise CrashError

    def _happens(self, chance: float) -> bool:
        return self.random.random() < chance
