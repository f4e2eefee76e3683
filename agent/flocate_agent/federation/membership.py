"""A device's place in a site: its keys, the site's key, the way there, and its owner's consent."""

from dataclasses import dataclass
from pathlib import Path

from flocate import records, wire
from flocate.errors import FlocateError
from flocate.invitation import MemberRole
from flocate.protocol.consent import Consent
from flocate.protocol.identity import Identity, id_of
from flocate.storage import write_whole
from flocate_broker.endpoint import Endpoint
from flocate_broker.topics import Topics

FILE = "membership"
VERSION = 1


@dataclass(frozen=True)
class _Saved:
    version: int
    name: str
    secret: bytes
    site_public: bytes
    endpoint: Endpoint
    consent: Consent
    role: MemberRole
    site_name: str


@dataclass(frozen=True)
class Membership:
    name: str
    identity: Identity
    site_public: bytes
    endpoint: Endpoint
    consent: Consent
    role: MemberRole = "device"
    site_name: str = ""

    @property
    def topics(self) -> Topics:
        return Topics(id_of(self.site_public))

    @staticmethod
    def load(folder: Path) -> "Membership | None":
        path = folder / FILE
        try:
            data = wire.unpack(path.read_bytes())
            newer = isinstance(data, dict) and data.get("version", VERSION) != VERSION
            saved = None if newer else records.from_plain(data, _Saved, FILE)
        except FileNotFoundError:
            return None
        except FlocateError:
            raise FlocateError(
                f"{path} is damaged. Delete it, and run `flocate join` with a new invite."
            ) from None
        if saved is None:
            raise FlocateError(f"{path} was written by a newer flocate. Upgrade flocate.")
        fields = vars(saved).copy()
        del fields["version"]
        return Membership(identity=Identity(fields.pop("secret")), **fields)

    def save(self, folder: Path) -> None:
        fields = vars(self).copy()
        saved = _Saved(version=VERSION, secret=fields.pop("identity").secret, **fields)
        write_whole(folder / FILE, wire.pack(records.to_plain(saved)))
