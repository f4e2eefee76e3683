"""How flocate keeps things on disk: for the owner alone, whole or not at all, and versioned."""

import os
import sqlite3
import tempfile
from pathlib import Path

from flocate.errors import FlocateError

_LOG_PAGES = 64  # left alone, each database's write-ahead log grows to 4 MB, and never shrinks


def write_whole(path: Path, content: bytes, mode: int = 0o600) -> None:
    """Replace the file in one step, so that a crash or a full disk leaves the old one."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        draft.chmod(mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def open_database(path: Path | None, schema: str, version: int) -> sqlite3.Connection:
    """Open or create a database (in memory, for no path). Threads must take turns with it."""
    if path:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
    database = sqlite3.connect(path or ":memory:", timeout=30, check_same_thread=False)
    try:
        database.execute(f"PRAGMA wal_autocheckpoint = {_LOG_PAGES}")
        database.execute(f"PRAGMA journal_size_limit = {4096 * _LOG_PAGES}")
        found = database.execute("PRAGMA user_version").fetchone()[0]
        if found == 0:
            database.execute("PRAGMA journal_mode = WAL")
            database.executescript(
                f"BEGIN IMMEDIATE; {schema}; PRAGMA user_version = {version}; COMMIT"
            )
    except sqlite3.DatabaseError as error:
        raise FlocateError(f"{path}: {error}. Check the disk, or restore a backup.") from None
    if found > version:
        raise FlocateError(f"{path} was written by a newer flocate. Upgrade flocate to open it.")
    return database
