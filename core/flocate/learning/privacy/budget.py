"""What each of a device's scans has spent. It is on disk before any answer leaves.

A question costs only the scans that are in its answer, so new scans start with a whole budget
(Feldman and Zrnic, Individual Privacy Accounting via a Rényi Filter, 2021). Per device, there is
one account for all.
"""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from flocate.errors import FlocateError
from flocate.learning.questions import Privacy
from flocate.records import from_plain, to_plain
from flocate.scans.scan import Scan
from flocate.storage import write_whole

VERSION = 1
OWNERS_DELTA = 1e-5  # what goes with the ε that an owner sets

_DEVICE = "device"


@dataclass
class _Accounts:
    version: int = VERSION
    per: str | None = None
    spent: dict[str, float] = field(default_factory=dict)


class Budget:
    def __init__(self, path: Path | None, owners_epsilon: float | None) -> None:
        self._path, self._epsilon = path, owners_epsilon
        self._accounts = _Accounts()
        if path and path.exists():
            try:
                self._accounts = from_plain(json.loads(path.read_bytes()), _Accounts, str(path))
            except ValueError:
                raise FlocateError(f"{path} is damaged. Restore it from a backup.") from None
            if self._accounts.version != VERSION:
                raise FlocateError(f"{path} was written by a newer flocate. Upgrade flocate.")

    def check(self, privacy: Privacy) -> None:
        if self._epsilon is not None and (
            privacy.epsilon > self._epsilon or privacy.delta > OWNERS_DELTA
        ):
            raise FlocateError(
                f"Its owner allows no more than ε = {self._epsilon:g} and δ = {OWNERS_DELTA:g}. "
                "Lower the recipe's."
            )
        if self._accounts.per not in (None, privacy.per):
            raise FlocateError(
                f"Its privacy budget is kept per {self._accounts.per}. Set `privacy.per` to that."
            )

    def charge(self, scans: Sequence[Scan], privacy: Privacy, spend: float) -> list[Scan]:
        """Those of the scans that can afford this, and have now paid. The rest must be left out."""
        spent = self._accounts.spent
        most = privacy.allowance - spend * (1 - 1e-9)
        keys = [_DEVICE if privacy.per == "device" else _key(scan) for scan in scans]
        paying = {key for key in keys if spent.get(key, 0.0) <= most}
        if paying:
            self._accounts.per = privacy.per
            spent.update({key: spent.get(key, 0.0) + spend for key in paying})
            if self._path:
                write_whole(self._path, json.dumps(to_plain(self._accounts)).encode())
        return [scan for scan, key in zip(scans, keys, strict=True) if key in paying]


def _key(scan: Scan) -> str:
    """By what was heard and when, so that relabelling a scan gives it no new budget."""
    heard = sorted((name, round(dbm)) for name, dbm in scan.rss.items())
    return hashlib.sha256(repr((round(scan.time or 0), heard)).encode()).hexdigest()[:16]
