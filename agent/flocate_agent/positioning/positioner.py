"""One fix for each scan, from whichever model is the latest."""

import threading
from pathlib import Path

from flocate.errors import FlocateError
from flocate.fix import Fix
from flocate.locator import Locator
from flocate.scans.scan import Scan
from flocate.tracking import Tracker


class Positioner:
    """Tracks each device, and each recorded walk, by itself. Any thread may call it."""

    def __init__(self, track: bool = True) -> None:
        self.path: Path | None = None
        self.locator: Locator | None = None
        self._track = track
        self._trackers: dict[object, Tracker] = {}
        self._version: object = None
        self._refused: tuple[object, str] = (None, "")
        self._locating, self._loading = threading.Lock(), threading.Lock()

    def use(self, path: Path | None) -> None:
        """Switch to this model file if it is new or has changed. The old one serves meanwhile.

        A file that cannot be opened raises FlocateError, and leaves the old model in use.
        """
        with self._loading:
            status = path.stat() if path else None
            version = status and (path, status.st_ino, status.st_mtime_ns, status.st_size)
            if version == self._version:
                return
            if version == self._refused[0] and path:
                raise FlocateError(self._refused[1])
            try:
                locator = Locator.open(path) if path else None
            except FlocateError as error:
                self._refused = (version, str(error))
                raise
            self._version = version
            with self._locating:
                if (path and path.stem) != (self.path and self.path.stem):  # another frame
                    self._trackers.clear()
                self.path, self.locator = path, locator

    def fix(self, scan: Scan) -> Fix:
        with self._locating:
            if self.locator is None:
                return Fix("unknown", time=scan.time, device=scan.device)
            if self._track:
                if (key := (scan.device, scan.walk)) not in self._trackers:
                    self._trackers[key] = Tracker()
                return self._trackers[key].update(self.locator, scan)
            fix = self.locator.locate(scan.rss, scan.bands)
        fix.time, fix.device = scan.time, scan.device
        return fix
