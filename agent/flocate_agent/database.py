"""A SQLite file that threads and processes share, and whose failures read as advice."""

import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from flocate.errors import FlocateError
from flocate.storage import open_database

SCRATCH_BYTES = 256_000
CACHE_KILOBYTES = 128  # the system caches the file anyway


class Database:
    def __init__(self, path: Path, schema: str, version: int) -> None:
        self._path = path
        self._turn = threading.RLock()
        try:
            self._connection = open_database(path, schema, version)
        except FlocateError:
            # Even reading takes a scratch file, and SQLite calls the lack of one an I/O error.
            if shutil.disk_usage(path.parent).free < SCRATCH_BYTES:
                raise self._failure("the disk is full") from None
            raise
        self._connection.execute(f"PRAGMA cache_size = -{CACHE_KILOBYTES}")

    def rows(self, query: str, *values: Any) -> list[Any]:
        with self._using():
            return self._connection.execute(query, values).fetchall()

    def value(self, query: str, *values: Any) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(query, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All that is done inside is on the disk afterwards, or none of it is."""
        with self._using(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    def close(self) -> None:
        with self._turn:
            self._connection.close()

    @contextmanager
    def _using(self) -> Iterator[None]:
        with self._turn:
            try:
                yield
            except sqlite3.DatabaseError as error:
                raise self._failure(str(error)) from None
            except (OverflowError, UnicodeEncodeError):
                raise FlocateError(
                    "A number is too large, or a name is not valid text. Correct it."
                ) from None

    def _failure(self, cause: str) -> FlocateError:
        return FlocateError(
            f"{self._path}: {cause}. Make room on the disk, or check it, and try again; what was"
            " saved before is kept."
        )
