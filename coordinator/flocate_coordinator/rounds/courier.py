"""Bringing each device what its hello shows it to lack: the model, the frame, a plan, a note."""

from flocate.protocol.identity import Identity
from flocate.protocol.messages import Delivery, encode, site_digest
from flocate.protocol.summer import SLOW_BYTES_PER_SECOND
from flocate_coordinator.rounds.port import Port
from flocate_coordinator.rounds.roll import Entry, Roll
from flocate_coordinator.state import SiteState

# A release to a thousand devices must not sit in memory, here or in the broker, all at once.
MAX_BYTES_UNDER_WAY = 30_000_000
RETRY_SECONDS = 10


def model_name(suffix: str, device_type: str | None = None) -> str:
    return f"model{suffix}" if device_type is None else f"model{suffix} {device_type}"


class Courier:
    def __init__(self, identity: Identity, state: SiteState, roll: Roll, port: Port) -> None:
        self._identity, self._state, self._roll, self._port = identity, state, roll, port
        self._notes: dict[str, str] = {}
        self._owed: dict[str, None] = {}  # in order
        self._under_way: dict[str, tuple[int, float, int]] = {}  # turn, deadline, bytes
        self.refresh()

    @property
    def idle(self) -> bool:
        return not self._owed and not self._under_way

    def refresh(self) -> None:
        """The release or the frame may have changed."""
        self._release = self._state.current().release
        self._digests = self._state.digests(self._release)
        self._site = self._state.site()
        self._site_digest = site_digest(self._site)
        self._owed = dict.fromkeys(entry.enrolled.id for entry in self._roll.present())

    def set_notes(self, notes: dict[str, str]) -> None:
        self._owed |= {device: None for device, _ in notes.items() ^ self._notes.items()}
        self._notes = notes

    def greeted(self, entry: Entry) -> None:
        assert entry.hello
        device = entry.enrolled.id
        turn = self._under_way.get(device, (0,))[0]
        if entry.hello.turn >= turn or entry.hello.note is None:
            self._under_way.pop(device, None)
        self._owed[device] = None

    def work(self, now: float) -> None:
        for device, (_, deadline, _) in list(self._under_way.items()):
            if now > deadline or not self._reachable(device):
                del self._under_way[device]
                self._owed[device] = None
        room = MAX_BYTES_UNDER_WAY - sum(size for _, _, size in self._under_way.values())
        for device in [device for device in self._owed if device not in self._under_way]:
            if room <= 0:
                return
            del self._owed[device]
            if self._reachable(device) and (delivery := self._due(self._roll.entries[device])):
                data = encode(delivery, self._identity)
                deadline = now + RETRY_SECONDS + len(data) / SLOW_BYTES_PER_SECOND
                self._under_way[device] = (delivery.turn, deadline, len(data))
                self._port.send([device], data)
                room -= len(data)

    def _reachable(self, device: str) -> bool:
        entry = self._roll.entries.get(device)
        return bool(entry and entry.online and entry.enrolled.role == "device")

    def _due(self, entry: Entry) -> Delivery | None:
        hello, note = entry.hello, self._notes.get(entry.enrolled.id, "")
        assert hello
        name = model_name(hello.suffix, hello.device_type)
        name = name if name in self._digests else model_name(hello.suffix)
        model = image = None
        if self._digests.get(name, hello.model) != hello.model:
            model = self._state.compressed_file(self._release, name)
        site = self._site if hello.site != self._site_digest else None
        if hello.wanted_image and not site:
            image = self._state.image(hello.wanted_image)
        if not (model or site or image or note != hello.note):
            return None
        return Delivery(hello.boot, entry.next_turn(), note, model, site, image)
