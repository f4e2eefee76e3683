"""All that the coordinator must not forget, in one SQLite file that any process may open."""

import json
import sqlite3
import threading
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from flocate import wire
from flocate.errors import FlocateError
from flocate.model.statistics import Statistics
from flocate.protocol.messages import NO_BASELINE, digest
from flocate.protocol.sparse import Change
from flocate.records import from_plain, to_plain
from flocate.site import Site
from flocate.storage import open_database

MODELS_KEPT = 20  # releases that can be rolled back to
RELEASES_LISTED = 500

# A release's files, beside its models.
RUN_STATE = "state"  # what the next run builds on
ERRORS = "errors"  # held-back error by level and area

_VERSION = 1
_SCHEMA = """
CREATE TABLE IF NOT EXISTS records (name TEXT PRIMARY KEY, value BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS baselines (device TEXT PRIMARY KEY, task BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS journal (step INTEGER PRIMARY KEY, key TEXT, value BLOB);
CREATE TABLE IF NOT EXISTS images (sha256 TEXT PRIMARY KEY, image BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS releases (number INTEGER PRIMARY KEY AUTOINCREMENT, summary TEXT);
CREATE TABLE IF NOT EXISTS files (
    release INTEGER, name TEXT, sha256 TEXT, content BLOB, PRIMARY KEY (release, name)
)
"""

T = TypeVar("T")


@dataclass(frozen=True)
class Committed:
    """What is known of the statistics without reading them."""

    revision: int = 0
    scans: int = 0
    removals: bool = False  # since the last release: the next must not build on it
    withdrawal: bool = False  # since the last release: the next one ends the older ones


@dataclass(frozen=True)
class Current:
    """The release that devices should have."""

    release: int | None = None
    rollbacks: int = 0  # counted, so that a run under way notices one


@dataclass(frozen=True)
class Release:
    number: int
    time: float
    stage: str
    scans: int
    score: dict[str, Any] | None  # on held-back places
    bytes_up: int  # through the coordinator's link since the site began, from devices
    bytes_down: int
    recipe: str  # digests of what it was made with
    frame: str
    kept: bool = True  # its models are still here


class SiteState:
    def __init__(self, path: Path | None) -> None:
        self._database = open_database(path, _SCHEMA, _VERSION)
        self._database.isolation_level = None
        self._lock = threading.RLock()
        self._data_version = -1

    def close(self) -> None:
        self._database.close()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock:
            if self._database.in_transaction:
                yield self._database
                return
            with self._database as database:
                database.execute("BEGIN IMMEDIATE")
                yield database

    def query(self, sql: str, *values: Any) -> list[Any]:
        with self._lock:
            return self._database.execute(sql, values).fetchall()

    def changed(self) -> bool:
        """Whether anyone else has written since this was last asked."""
        before, self._data_version = self._data_version, self.query("PRAGMA data_version")[0][0]
        return bool(before != self._data_version)

    # Single records, one of each kind.

    def get(self, kind: type[T]) -> T | None:
        packed = self._value(kind.__name__)
        return from_plain(wire.unpack(packed), kind, "the site's state") if packed else None

    def put(self, record: object) -> None:
        self._set_value(type(record).__name__, wire.pack(to_plain(record)))

    def drop(self, kind: type) -> None:
        self.query("DELETE FROM records WHERE name = ?", kind.__name__)

    def _value(self, name: str) -> bytes | None:
        rows = self.query("SELECT value FROM records WHERE name = ?", name)
        return rows[0][0] if rows else None

    def _set_value(self, name: str, value: bytes) -> None:
        self.query("INSERT OR REPLACE INTO records VALUES (?, ?)", name, value)

    # The frame.

    def site(self) -> Site:
        return self.get(Site) or Site()

    def site_revision(self) -> int:
        """Changes when the site does, and is cheaper to get."""
        return zlib.crc32(self._value(Site.__name__) or b"")

    def set_site(self, site: Site) -> None:
        """Also drops the plans that this change has replaced."""
        with self.transaction():
            before, after = (
                {level.plan.image for level in each.levels if level.plan}
                for each in (self.site(), site)
            )
            for image in before - after:
                self.query("DELETE FROM images WHERE sha256 = ?", image)
            self.put(site)

    def put_image(self, image: bytes) -> str:
        self.query("INSERT OR IGNORE INTO images VALUES (?, ?)", digest(image), image)
        return digest(image)

    def image(self, sha256: str) -> bytes | None:
        rows = self.query("SELECT image FROM images WHERE sha256 = ?", sha256)
        return rows[0][0] if rows else None

    # The statistics, and which task each device's part of them ends at.

    def committed(self) -> Committed:
        return self.get(Committed) or Committed()

    def statistics(self) -> Statistics:
        packed = self._value("statistics")
        return Statistics.from_bytes(packed) if packed else Statistics.total([])

    def baseline(self, device: str) -> bytes:
        rows = self.query("SELECT task FROM baselines WHERE device = ?", device)
        return rows[0][0] if rows else NO_BASELINE

    def commit(self, task: bytes, baselines: Mapping[str, bytes], change: Change) -> None:
        """Add a total that was taken from these baselines, unless they have since moved.

        Raises FlocateError, and changes nothing, if no real scans could give the result.
        """
        with self.transaction():
            if any(self.baseline(device) != named for device, named in baselines.items()):
                return
            statistics = self.statistics() + change.statistics
            if not statistics.possible():
                raise FlocateError("no real scans could give its values")
            for device in baselines:
                self.query("INSERT OR REPLACE INTO baselines VALUES (?, ?)", device, task)
            if change.statistics:
                self._set_statistics(statistics, change.removals, change.withdrawal)

    def rebuild(self) -> None:
        """Forget every sum, so that the devices that are still here send theirs afresh."""
        with self.transaction():
            self.query("DELETE FROM baselines")
            self._set_statistics(Statistics.total([]), removals=True, withdrawal=False)

    def _set_statistics(self, statistics: Statistics, removals: bool, withdrawal: bool) -> None:
        was = self.committed()
        self._set_value("statistics", statistics.to_bytes())
        removals, withdrawal = was.removals or removals, was.withdrawal or withdrawal
        self.put(Committed(was.revision + 1, statistics.scans, removals, withdrawal))

    # Releases, each with files by name: its models, and what the next run starts from.

    def current(self) -> Current:
        return self.get(Current) or Current()

    def releases(self) -> list[Release]:
        rows = self.query(
            """SELECT summary, EXISTS (SELECT 1 FROM files WHERE release = number)
            FROM releases ORDER BY number"""
        )
        return [Release(**json.loads(summary) | {"kept": bool(kept)}) for summary, kept in rows]

    def next_release(self) -> int:
        rows = self.query("SELECT seq FROM sqlite_sequence WHERE name = 'releases'")
        return int(rows[0][0]) + 1 if rows else 1

    def add_release(self, release: Release, files: Mapping[str, bytes]) -> None:
        number = release.number
        with self.transaction():
            self.query("INSERT INTO releases VALUES (?, ?)", number, json.dumps(to_plain(release)))
            for name, content in files.items():
                row = (number, name, digest(content), zlib.compress(content))
                self.query("INSERT INTO files VALUES (?, ?, ?, ?)", *row)
            self.query("DELETE FROM files WHERE release <= ?", number - MODELS_KEPT)
            self.query("DELETE FROM releases WHERE number <= ?", number - RELEASES_LISTED)
            self.put(Current(number, self.current().rollbacks))

    def settle_removals(self) -> None:
        """Models that hold a withdrawn survey are deleted, so that nobody can roll back to one."""
        with self.transaction():
            was = self.committed()
            if was.withdrawal:
                self.query("DELETE FROM files")
                self.put(Current(None, self.current().rollbacks))
            self.put(Committed(was.revision, was.scans))

    def digests(self, release: int | None) -> dict[str, str]:
        return dict(self.query("SELECT name, sha256 FROM files WHERE release = ?", release))

    def file(self, release: int | None, name: str) -> bytes | None:
        compressed = self.compressed_file(release, name)
        return zlib.decompress(compressed) if compressed else None

    def compressed_file(self, release: int | None, name: str) -> bytes | None:
        rows = self.query("SELECT content FROM files WHERE release = ? AND name = ?", release, name)
        return rows[0][0] if rows else None

    def rollback(self, number: int | None = None) -> int:
        """Make a kept release (default: the one before) current, until the surveys next change."""
        with self.transaction():
            current = self.current()
            kept = [release.number for release in self.releases() if release.kept]
            if number is None:
                number = max((n for n in kept if n < (current.release or 0)), default=None)
            if number is None or number not in kept:
                choices = ", ".join(map(str, kept)) or "none yet"
                wanted = "earlier release" if number is None else f"release {number}"
                raise FlocateError(f"there is no {wanted} to go back to. Those kept: {choices}.")
            self.put(Current(number, current.rollbacks + 1))
            return number
