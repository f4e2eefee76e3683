"""Who is here, who can be relied on, and who is under suspicion."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from flocate.protocol.fleet import Device
from flocate.protocol.messages import MAX_TURN, Hello
from flocate_coordinator.enrolment.registry import Enrolled

SILENCE_SECONDS = 150  # two missed hellos

# A device that says hello and yet misses deadlines holds its group up, so from its second miss in
# a row it sits out, for twice as long each time.
FIRST_BENCH_SECONDS = 10
LONGEST_BENCH_SECONDS = 1800

STRIKES_TO_REGROUP = 2  # one can be chance: about one honest table in 3,000 does not peel
STRIKES_TO_BAR = 5
STRIKE_SECONDS = 600
BAR_SECONDS = 3600


@dataclass
class Entry:
    enrolled: Enrolled
    hello: Hello | None = None
    online: bool = False
    heard: float | None = None
    turn: int = 0
    misses: int = 0
    benched_until: float = float("-inf")
    barred_until: float = float("-inf")
    strikes: dict[str, int] = field(default_factory=dict)  # bad totals in a row, by question kind
    struck: float = 0
    remark: str | None = None  # why it last declined, or cannot be understood
    bytes_per_second: float | None = None

    @property
    def most_strikes(self) -> int:
        return max(self.strikes.values(), default=0)

    def next_turn(self) -> int:
        self.turn += 1
        return self.turn

    def as_device(self) -> Device:
        assert self.hello
        return Device(
            self.enrolled.name, self.hello.min_group, self.hello.device_type, self.bytes_per_second
        )


class Roll:
    def __init__(self, now: float) -> None:
        self.entries: dict[str, Entry] = {}  # by id
        self.last_arrival = now  # of a device that can train

    def enrol(self, enrolled: Iterable[Enrolled]) -> list[str]:
        """Bring the roll in line with the registry, and return the ids that have left it."""
        before = self.entries
        listed = sorted((each for each in enrolled if not each.revoked), key=lambda e: e.name)
        self.entries = {each.id: before.get(each.id) or Entry(each) for each in listed}
        for each in listed:
            self.entries[each.id].enrolled = each  # it may have joined again under another name
        return [device for device in before if device not in self.entries]

    def greet(self, entry: Entry, hello: Hello, now: float) -> None:
        was = entry.hello
        restarted = not was or was.boot != hello.boot
        if not hello.obstacle and (restarted or (was and was.obstacle) or not entry.online):
            self.last_arrival = now
        entry.turn = max(0 if restarted else entry.turn, min(hello.turn, MAX_TURN))
        entry.hello, entry.online = hello, True

    def present(self, role: str = "device") -> list[Entry]:
        return [e for e in self.entries.values() if e.online and e.enrolled.role == role]

    def ready(self, now: float, role: str = "device") -> list[Entry]:
        """Those that can be given a task, in order of name."""
        return [
            entry
            for entry in self.present(role)
            if entry.hello
            and not entry.hello.obstacle
            and now >= max(entry.benched_until, entry.barred_until)
        ]

    def expire(self, now: float) -> None:
        for entry in self.entries.values():
            if entry.heard is not None and now - entry.heard > SILENCE_SECONDS:
                entry.online = False
            if now - entry.struck > STRIKE_SECONDS:
                entry.strikes.clear()

    def missed(self, entry: Entry, now: float) -> None:
        entry.online, entry.misses = False, entry.misses + 1
        if entry.misses > 1:
            seconds = FIRST_BENCH_SECONDS << min(entry.misses - 2, 20)
            entry.benched_until = now + min(seconds, LONGEST_BENCH_SECONDS)

    def strike(self, before: dict[str, int], kind: str, now: float) -> Entry | None:
        """Count a bad total against its members, and bar one that has outdone the rest."""
        members = [self.entries[device] for device in before if device in self.entries]
        for entry in members:
            entry.strikes[kind], entry.struck = before[entry.enrolled.id] + 1, now
        most = max((entry.strikes[kind] for entry in members), default=0)
        worst = [entry for entry in members if entry.strikes[kind] == most]
        if most < STRIKES_TO_BAR or len(worst) > 1:
            return None
        for entry in self.entries.values():
            entry.strikes.clear()
        worst[0].barred_until = now + BAR_SECONDS
        return worst[0]
