"""The device's survey: its labelled scans, grouped into visits, in HOME/device/survey.db.

A visit is what one action added (standing somewhere, a walk, an import) and what `undo` takes
back. Each position is stored with the name of its frame, so that two frames are never mixed.
"""

import hashlib
import json
import math
import sqlite3
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from flocate.errors import FlocateError
from flocate.scans.scan import Scan
from flocate_agent.database import Database
from flocate_agent.home import frame_of, membership_of

SQUARE_METRES = 2.0  # coverage is counted on the model's lattice
MAX_UNLABELLED = 5000  # the newest are kept: plenty to learn from, and small on a phone
_SHARED = 4096
_PAGE = 200  # scans read at a time, so that a large survey never sits in memory twice

_SCHEMA = """
CREATE TABLE IF NOT EXISTS visits (id INTEGER PRIMARY KEY AUTOINCREMENT, kind, label, time);
CREATE TABLE IF NOT EXISTS scans (
    id INTEGER PRIMARY KEY, visit, digest, edited DEFAULT 0, frame, across, up,
    building, floor, x, y, room, time, device, device_type, walk, rss, freq, bands);
CREATE INDEX IF NOT EXISTS by_digest ON scans (digest);
CREATE INDEX IF NOT EXISTS by_visit ON scans (visit);
CREATE INDEX IF NOT EXISTS by_place ON scans (frame, building, floor, room, across, up);
CREATE TABLE IF NOT EXISTS settings (name PRIMARY KEY, value);
INSERT OR IGNORE INTO settings VALUES ('revision', 0)
"""
_LABELS = "building, floor, x, y, room, time, device, device_type, walk"


@dataclass(frozen=True)
class Added:
    added: int
    duplicates: int  # were in the survey already
    unlabelled: int  # left out, since they say neither room nor position
    visit: int | None


@dataclass(frozen=True)
class Visit:
    id: int
    kind: str  # stand, walk, poses or import
    label: str
    time: float
    scans: int


class SurveyStore:
    """Safe to share between threads, and to open in several processes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._database = Database(folder / "survey.db", _SCHEMA, 1)

    def __enter__(self) -> "SurveyStore":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._database.close()

    @property
    def revision(self) -> int:
        """Rises with every change, whichever process made it."""
        return int(self.setting("revision"))

    @property
    def frame(self) -> str:
        return frame_of(membership_of(self.folder))

    def add(
        self, scans: Iterable[Scan], label: str = "", kind: str = "import", visit: int | None = None
    ) -> Added:
        """Add all of the scans or none, as a new visit unless `visit` names one to extend.

        Equal scans within one call are repeats, and all count; adding them again adds nothing.
        """
        membership = membership_of(self.folder)
        keep_unlabelled = membership is not None and membership.consent.unlabelled_scans
        frame, seen = frame_of(membership), Counter[Any]()
        added = duplicates = unlabelled = 0
        with self._changing() as database:
            for scan in scans:
                if not scan.labelled and not keep_unlabelled:
                    unlabelled += 1
                    continue
                key = (_digest(scan), scan.building, scan.floor, scan.x, scan.y, scan.room)
                seen[key] += 1
                if database.execute(_COUNT_EQUAL, key).fetchone()[0] >= seen[key]:
                    duplicates += 1
                    continue
                if scan.labelled and not (added and visit):
                    visit = _open_visit(database, visit, kind, label)
                database.execute(_INSERT, _row(scan, key[0], frame, visit))
                added += 1
            if keep_unlabelled:
                database.execute(_TRIM_UNLABELLED)
        return Added(added, duplicates, unlabelled, visit)

    def scans(self) -> Iterator[Scan]:
        """Every scan, oldest first."""
        return (scan for _, scan in self._read("1"))

    def usable_scans(self, frame: str | None = None) -> list[Scan]:
        """What a model may learn from: all but the positions that are in another frame."""
        found = self._read("(+frame IS NULL OR +frame = ?)", frame or self.frame)
        return [scan for _, scan in found]

    def __len__(self) -> int:
        return int(self._database.value("SELECT count(*) FROM scans"))

    def squares(self) -> list[tuple[Any, ...]]:
        """(frame, building, floor, room, across, up, scans), for each square or room surveyed."""
        place = "frame, building, floor, room, across, up"
        return self._database.rows(
            f"SELECT {place}, count(*) FROM scans GROUP BY {place}"
            " HAVING frame IS NOT NULL OR room IS NOT NULL"
        )

    def visits(self, limit: int = -1) -> list[Visit]:
        """The latest visits, newest first."""
        count = "(SELECT count(*) FROM scans WHERE visit = visits.id)"
        query = f"SELECT id, kind, label, time, {count} FROM visits ORDER BY id DESC LIMIT ?"
        return [Visit(*row) for row in self._database.rows(query, limit)]

    def undo(self) -> Visit:
        """Delete the latest visit."""
        if not (latest := self.visits(1)):
            raise FlocateError("There is nothing to undo: the survey is empty.")
        self.delete(visit=latest[0].id)
        return latest[0]

    def rename(self, room: str, to: str) -> int:
        with self._changing() as database:
            database.execute("UPDATE visits SET label = ? WHERE label = ?", (to, room))
            query = "UPDATE scans SET room = ?, edited = 1 WHERE room = ?"
            return database.execute(query, (to, room)).rowcount

    def delete(self, after: float | None = None, **equal: Any) -> int:
        """Delete the scans whose `visit`, `room`, `building` or `floor` are as given."""
        with self._changing() as database:
            query = f"DELETE FROM scans WHERE {_matching(equal)} AND (? IS NULL OR time > ?)"
            deleted = database.execute(query, (*equal.values(), after, after)).rowcount
            database.execute(
                "DELETE FROM visits WHERE NOT EXISTS (SELECT 1 FROM scans WHERE visit = visits.id)"
            )
        return deleted

    def move(self, place: Callable[[Scan], Scan | None], **equal: Any) -> int:
        """Put matching scans where `place` says, in the present frame; None leaves one as it is."""
        frame, moved = self.frame, 0
        with self._changing() as database:
            for number, scan in self._read(_matching(equal), *equal.values()):
                if (new := place(scan)) is not None:
                    where = (*_square(new), new.building, new.floor, new.x, new.y, new.room)
                    moved += database.execute(_MOVE, (frame, *where, number)).rowcount
        return moved

    def setting(self, name: str) -> Any:
        return self._database.value("SELECT value FROM settings WHERE name = ?", name)

    def set(self, name: str, value: str | int | None) -> None:
        with self._database.transaction() as database:
            database.execute("REPLACE INTO settings VALUES (?, ?)", (name, value))

    @contextmanager
    def _changing(self) -> Iterator[sqlite3.Connection]:
        with self._database.transaction() as database:
            before = database.total_changes
            yield database
            if database.total_changes != before:
                database.execute("UPDATE settings SET value = value + 1 WHERE name = 'revision'")

    def _read(self, condition: str, *values: Any) -> Iterator[tuple[int, Scan]]:
        query = (
            f"SELECT id, rss, freq, bands, {_LABELS} FROM scans"
            f" WHERE id > ? AND {condition} ORDER BY id LIMIT {_PAGE}"
        )
        # A survey repeats its names and numbers, so each is held once.
        share = lru_cache(_SHARED, typed=True)(lambda value: value)

        def readings(text: str) -> dict[str, Any]:
            return {sys.intern(ap): share(value) for ap, value in json.loads(text).items()}

        last = 0
        while rows := self._database.rows(query, last, *values):
            for last, rss, freq, bands, *labels in rows:
                fields: list[Any] = [share(label) for label in labels]
                fields += [freq and readings(freq), bands and tuple(json.loads(bands))]
                yield last, Scan(readings(rss), *fields)


# A scan that was renamed or moved here is still the one that its file holds.
_COUNT_EQUAL = """SELECT count(*) FROM scans INDEXED BY by_digest WHERE digest = ?
    AND (edited OR (building, floor, x, y, room) IS (?, ?, ?, ?, ?))"""
_INSERT = f"""INSERT INTO scans (visit, digest, frame, across, up, {_LABELS}, rss, freq, bands)
    VALUES ({", ".join("?" * 17)})"""
_MOVE = """UPDATE scans SET edited = 1,
    (frame, across, up, building, floor, x, y, room) = (?, ?, ?, ?, ?, ?, ?, ?) WHERE id = ?"""
_TRIM_UNLABELLED = f"""DELETE FROM scans WHERE id IN (
    SELECT id FROM scans WHERE visit IS NULL ORDER BY id DESC LIMIT -1 OFFSET {MAX_UNLABELLED})"""
_dumps = json.JSONEncoder(separators=(",", ":")).encode


def _open_visit(database: sqlite3.Connection, visit: int | None, kind: str, label: str) -> Any:
    query = "INSERT OR IGNORE INTO visits VALUES (?, ?, ?, ?)"
    cursor = database.execute(query, (visit, kind, label, time.time()))
    return visit or cursor.lastrowid


def _digest(scan: Scan) -> bytes:
    """What was heard, when and by whom: the part of a scan that every file format keeps."""
    readings = sorted((ap, float(dbm)) for ap, dbm in scan.rss.items())
    heard = (readings, scan.time and float(scan.time), scan.device)
    return hashlib.blake2b(_dumps(heard).encode(), digest_size=12).digest()


def _square(scan: Scan) -> tuple[int | None, int | None]:
    if scan.x is None or scan.y is None:
        return None, None
    return math.floor(scan.x / SQUARE_METRES), math.floor(scan.y / SQUARE_METRES)


def _row(scan: Scan, digest: bytes, frame: str, visit: int | None) -> tuple[Any, ...]:
    return (
        visit if scan.labelled else None,
        digest,
        None if scan.x is None else frame,
        *_square(scan),
        *(scan.building, scan.floor, scan.x, scan.y, scan.room),
        *(scan.time, scan.device, scan.device_type, scan.walk),
        _dumps(dict(scan.rss)),
        _dumps(dict(scan.freq)) if scan.freq else None,
        _dumps(scan.bands) if scan.bands else None,
    )


def _matching(equal: dict[str, Any]) -> str:
    return " AND ".join(f"{column} IS ?" for column in equal)
