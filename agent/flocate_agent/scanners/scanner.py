"""What every scanner offers."""

from typing import Protocol

from flocate.errors import FlocateError
from flocate.scans.scan import Scan


class ScanError(FlocateError):
    """This scan failed. A later one may succeed."""


class StaleError(ScanError):
    """The scanner works, but has heard nothing new."""


class UnusableError(ScanError):
    """No scan will succeed until the owner acts: a tool, an adapter or a permission is missing."""


class Scanner(Protocol):
    name: str
    interval: float  # seconds to rest between scans; 0 where the source sets the pace

    def scan(self, since: float | None = None) -> Scan:
        """Wait for one fresh scan, with no labels. It is never empty, and `time` is always set.

        No reading is given twice, and none that was heard before `since` (Unix seconds).
        Raises ScanError, or EOFError once a file or stream has ended.
        """
