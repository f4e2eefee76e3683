"""Scanners that read scan logs: a recording, or another radio's lines on standard input."""

import time
from pathlib import Path
from typing import BinaryIO

from flocate.errors import FlocateError
from flocate.scans import read_scans
from flocate.scans.log import parse_line
from flocate.scans.scan import Scan
from flocate_agent.scanners.scanner import ScanError

LONGEST_LINE = 1 << 20  # bytes; a scan of a thousand access points takes 50 kB


class Replay:
    """Plays a file as a radio would: its scans are heard now, and do not say where they were."""

    name = "replay"

    def __init__(self, path: Path, interval: float) -> None:
        self.interval = interval
        self._scans = (scan for scan in read_scans(path) if scan.rss)

    def scan(self, since: float | None = None) -> Scan:
        scan = next(self._scans, None)
        if scan is None:
            raise EOFError
        return _as_heard(scan, time.time())


class Lines:
    """One scan a line, heard at the line's `time` or else when it is read."""

    name = "stdin"
    interval = 0.0  # lines left waiting in the pipe would be taken for new ones

    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream
        self._number = 0
        self._last: Scan | None = None

    def scan(self, since: float | None = None) -> Scan:
        try:
            scan = parse_line(self._next_line())
        except FlocateError as error:
            raise ScanError(f"standard input, line {self._number}: {error}") from None
        where = f"Line {self._number} of standard input"
        if not scan.rss:
            raise ScanError(f"{where} heard nothing. Check the radio that writes it.")
        if scan.time is None:
            return _as_heard(scan, time.time())
        if scan == self._last:
            raise ScanError(f"{where} repeats the scan before it. Send each scan once.")
        self._last = scan
        if since is not None and scan.time < since:
            raise ScanError(
                f"{where} was heard {since - scan.time:.0f} s too early for this place. "
                "Check the sender's clock, or play a recording with the replay scanner."
            )
        return _as_heard(scan, scan.time)

    def _next_line(self) -> str:
        while line := self._stream.readline(LONGEST_LINE):
            self._number += 1
            if len(line) == LONGEST_LINE:
                while line and not line.endswith(b"\n"):
                    line = self._stream.readline(LONGEST_LINE)
                raise FlocateError("it is longer than 1 MB. Send one scan a line.")
            if line.strip():
                return line.decode("utf-8-sig", "replace")
        raise EOFError


def _as_heard(scan: Scan, when: float) -> Scan:
    return Scan(scan.rss, time=when, freq=scan.freq, bands=scan.bands)
