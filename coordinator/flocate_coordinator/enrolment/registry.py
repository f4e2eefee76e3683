"""The site's members and invites. Any thread of any process may use them."""

import itertools
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from flocate.errors import FlocateError
from flocate.invitation import Invitation, MemberRole
from flocate.protocol.identity import id_of
from flocate.storage import open_database

DEFAULT_SECONDS = 24 * 3600.0
MAX_SECONDS = 366 * 24 * 3600.0
MAX_COUNT = 10_000
MAX_NAME = 64

_SCHEMA = """
CREATE TABLE IF NOT EXISTS devices (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, public BLOB NOT NULL, role TEXT NOT NULL,
    revoked INTEGER NOT NULL, username TEXT
);
CREATE UNIQUE INDEX IF NOT EXISTS names ON devices (name) WHERE NOT revoked;
CREATE TABLE IF NOT EXISTS invites (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, role TEXT NOT NULL, count INTEGER NOT NULL,
    expires REAL NOT NULL, secret BLOB NOT NULL, username TEXT
);
CREATE TABLE IF NOT EXISTS admissions (
    invite TEXT NOT NULL, device TEXT NOT NULL, PRIMARY KEY (invite, device)
)
"""
_INVITES = "SELECT *, (SELECT count(*) FROM admissions WHERE invite = id) FROM invites"


@dataclass(frozen=True)
class Login:
    """What the administrator of an existing broker gives a device."""

    username: str
    password: str = field(repr=False)


@dataclass(frozen=True)
class Enrolled:
    id: str
    name: str
    public: bytes
    role: MemberRole
    revoked: bool
    username: str | None = None  # its login, at an existing broker


@dataclass(frozen=True)
class Invite:
    id: str
    name: str  # for a batch, what its devices' names start with
    role: MemberRole
    count: int
    expires: float  # Unix seconds, by the coordinator's clock alone
    secret: bytes = field(repr=False)
    username: str | None
    used: int

    def is_open(self, now: float) -> bool:
        return self.used < self.count and now < self.expires


@dataclass(frozen=True)
class Revoked:
    device: Enrolled | None
    invites: list[Invite]  # those that could still have let someone in


def check_name(name: str) -> None:
    if not (0 < len(name) <= MAX_NAME and name.isprintable() and name == name.strip()):
        raise FlocateError(
            f"{name[:MAX_NAME]!r} will not do as a name. Use 1 to {MAX_NAME} printable "
            "characters, with no space at either end."
        )


class Registry:
    """`draft` gives a new invitation to the site. With no path, nothing is kept on disk."""

    def __init__(
        self, path: Path | None, draft: Callable[[Login | None], Invitation] | None = None
    ) -> None:
        self._database = open_database(path, _SCHEMA, version=1)
        self._draft = draft
        self._lock = threading.RLock()
        self._seen: tuple[int, int] | None = None

    def changed(self) -> bool:
        """Whether anyone has written since the last call. The first call says yes."""
        with self._lock:
            others = self._database.execute("PRAGMA data_version").fetchone()[0]
            before, self._seen = self._seen, (others, self._database.total_changes)
            return before != self._seen

    def devices(self) -> list[Enrolled]:
        return self._devices("ORDER BY rowid")

    def get(self, device_id: str) -> Enrolled | None:
        return next(iter(self._devices("WHERE id = ?", device_id)), None)

    def invites(self) -> list[Invite]:
        """Used and recently expired ones too; revoked ones are gone."""
        return self._invites("ORDER BY rowid")

    def get_invite(self, invite_id: str) -> Invite | None:
        return next(iter(self._invites("WHERE id = ?", invite_id)), None)

    def add(self, name: str, public: bytes, role: MemberRole = "device") -> Enrolled:
        """Enrol a device whose keys are already known, with no invite."""
        with self._writing():
            if (holder := self._named(name)) and holder.public != public:
                raise FlocateError(f"{name!r} is a member already. Choose another name.")
            return self._put(Enrolled(id_of(public), name, public, role, revoked=False))

    def invite(
        self,
        name: str,
        role: MemberRole = "device",
        count: int = 1,
        seconds: float = DEFAULT_SECONDS,
        login: Login | None = None,
    ) -> str:
        """The invite's text. It replaces any earlier invite of that name."""
        assert self._draft, "only a site with a home can invite"
        check_name(name)
        if login:
            check_name(login.username)
        if not 1 <= count <= MAX_COUNT:
            raise FlocateError(f"an invite is for 1 to {MAX_COUNT:,} devices. Change the count.")
        if not 0 < seconds <= MAX_SECONDS:
            raise FlocateError("an invite must expire within a year. Give a time such as 24h.")
        invitation, now = replace(self._draft(login), role=role), time.time()
        with self._writing() as database:
            if count == 1 and self._named(name):
                raise FlocateError(
                    f"{name!r} is a member already. Choose another name, or revoke it first."
                )
            for old in self._invites("WHERE name = ? OR expires < ?", name, now - DEFAULT_SECONDS):
                self._forget(old)
            row = (invitation.id, name, role, count, now + seconds, invitation.secret)
            database.execute(
                "INSERT INTO invites VALUES (?, ?, ?, ?, ?, ?, ?)", (*row, invitation.username)
            )
        return invitation.to_text()

    def admit(self, invite_id: str, public: bytes) -> Enrolled:
        """Spend a place in the invite on these keys. Asking again changes nothing."""
        device_id = id_of(public)
        with self._writing() as database:
            invite, known = self.get_invite(invite_id), self.get(device_id)
            if not invite or time.time() >= invite.expires:
                raise FlocateError("this invite has expired or was revoked")
            if known and invite in self._invites_used_by(device_id):
                return known
            if invite.used >= invite.count:
                raise FlocateError("this invite has been used already")
            database.execute("INSERT INTO admissions VALUES (?, ?)", (invite_id, device_id))
            numbered = (f"{invite.name}-{number}" for number in itertools.count(invite.used + 1))
            names = itertools.chain([invite.name] if invite.count == 1 else [], numbered)
            name = next(name for name in names if self._named(name) in (None, known))
            return self._put(Enrolled(device_id, name, public, invite.role, False, invite.username))

    def revoke(self, name: str) -> Revoked:
        """Shut out the device of that name, and end the invite of that name.

        The invite that the device came by ends too, or it could come back with new keys.
        """
        with self._writing() as database:
            device, invites = self._named(name), self._invites("WHERE name = ?", name)
            if device:
                database.execute("UPDATE devices SET revoked = 1 WHERE id = ?", (device.id,))
                invites = list(dict.fromkeys(invites + self._invites_used_by(device.id)))
            elif not invites:
                raise FlocateError(
                    f"no member or invite is called {name!r}. `flocate status` lists them."
                )
            for invite in invites:
                self._forget(invite)
        return Revoked(device, [invite for invite in invites if invite.is_open(time.time())])

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield self._database

    def _put(self, device: Enrolled) -> Enrolled:
        self._database.execute(
            "INSERT OR REPLACE INTO devices VALUES (?, ?, ?, ?, ?, ?)", tuple(vars(device).values())
        )
        return device

    def _forget(self, invite: Invite) -> None:
        self._database.execute("DELETE FROM invites WHERE id = ?", (invite.id,))
        self._database.execute("DELETE FROM admissions WHERE invite = ?", (invite.id,))

    def _named(self, name: str) -> Enrolled | None:
        return next(iter(self._devices("WHERE name = ? AND NOT revoked", name)), None)

    def _invites_used_by(self, device_id: str) -> list[Invite]:
        clause = "WHERE id IN (SELECT invite FROM admissions WHERE device = ?)"
        return self._invites(clause, device_id)

    def _devices(self, clause: str, *values: object) -> list[Enrolled]:
        with self._lock:
            rows = self._database.execute(f"SELECT * FROM devices {clause}", values).fetchall()
        return [Enrolled(row[0], row[1], row[2], row[3], bool(row[4]), row[5]) for row in rows]

    def _invites(self, clause: str, *values: object) -> list[Invite]:
        with self._lock:
            return [Invite(*row) for row in self._database.execute(f"{_INVITES} {clause}", values)]
