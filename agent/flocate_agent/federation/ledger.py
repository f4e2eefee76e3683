"""Every difference that this device has sent, so that each scan counts once.

Each row hangs from the baseline that its task named. What the coordinator holds from this device
is the sum along the path to whichever row it names next, even if it was restored from a backup.
"""

from pathlib import Path

from flocate.model.statistics import Statistics
from flocate.protocol.fleet import RefusalError
from flocate.protocol.messages import NO_BASELINE
from flocate.storage import open_database

_VERSION = 1
_SCHEMA = """
CREATE TABLE IF NOT EXISTS sent (
    task BLOB PRIMARY KEY,
    baseline BLOB NOT NULL,
    difference BLOB,  -- NULL for zeros sent as cover
    committed INTEGER NOT NULL DEFAULT 0
)
"""
# Of the tasks never heard of again, only the last could still be committed; keep a few more.
_UNCOMMITTED_KEPT = 8


class Ledger:
    def __init__(self, path: Path | None) -> None:
        self._database = open_database(path, _SCHEMA, _VERSION)

    def close(self) -> None:
        self._database.close()

    def record(self, task: bytes, baseline: bytes, difference: Statistics | None) -> None:
        with self._database as database:
            database.execute(
                "INSERT INTO sent (task, baseline, difference) VALUES (?, ?, ?)",
                (task, baseline, difference.to_bytes() if difference else None),
            )
            database.execute(
                """DELETE FROM sent WHERE rowid IN (
                    SELECT rowid FROM sent WHERE NOT committed ORDER BY rowid DESC LIMIT -1 OFFSET ?
                )""",
                (_UNCOMMITTED_KEPT,),
            )

    def committed(self, baseline: bytes) -> Statistics:
        """All that was sent up to and including this task."""
        with self._database as database:
            database.execute(
                "UPDATE sent SET committed = 1 WHERE task = ? AND NOT committed", (baseline,)
            )
        differences = []
        while baseline != NO_BASELINE:
            row = self._database.execute(
                "SELECT baseline, difference FROM sent WHERE task = ?", (baseline,)
            ).fetchone()
            if row is None:
                raise RefusalError(
                    "it has lost its record of what it sent; the operator can run `flocate rebuild`"
                )
            baseline, difference = row
            differences += [Statistics.from_bytes(difference)] if difference else []
        return Statistics.total(differences)
