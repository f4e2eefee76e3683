"""The device's own radio, kept scanning on a thread."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace

from flocate.errors import FlocateError
from flocate.scans.scan import Scan
from flocate_agent.config import Config
from flocate_agent.scanners import ScanError, Scanner, UnusableError
from flocate_agent.surveying.recorder import Recorder

WALK_REST_SECONDS = 0.25  # leaves the link time to carry the page's taps
RETRY_SECONDS = 1.0  # after a failed scan
REOPEN_SECONDS = 10.0  # WiFi may come up long after the service does


def signed(scan: Scan, config: Config) -> Scan:
    return replace(scan, device=config.name, device_type=config.device_type)


class Radio:
    """Gives each scan to the recorder, and then to `on_scan`."""

    def __init__(
        self,
        config: Config,
        open_scanner: Callable[[], Scanner],
        recorder: Recorder,
        on_scan: Callable[[Scan], None] = lambda _: None,
    ) -> None:
        self.problem: str | None = None  # why the last try gave no scan
        self.last_scan: float | None = None
        self._config, self._open, self._recorder = config, open_scanner, recorder
        self._on_scan = on_scan
        self._wake = threading.Event()
        self._closing = self._ended = False

    def start(self) -> None:
        # Never joined: a scanner may block for long, on a tool or on standard input.
        threading.Thread(target=self._run, name="radio", daemon=True).start()

    def close(self) -> None:
        self._closing = True
        self._wake.set()

    def hurry(self) -> None:
        """Cut the rest short, since a recording has begun."""
        if self._ended:
            self._recorder.stop(error=self.problem)
        self._wake.set()

    def _run(self) -> None:
        while not self._closing:
            try:
                self._scan_with(self._open())
            except EOFError:
                self.problem = "The scanner's input has ended. Start again with more scans."
                self._ended = True
                self._recorder.scans_ended()
                return
            except Exception as error:  # whatever it is, the device must not fall silent for good
                self.problem = str(error) if isinstance(error, FlocateError) else repr(error)
                self._recorder.stop(error=self.problem)
                self._rest(REOPEN_SECONDS)

    def _scan_with(self, scanner: Scanner) -> None:
        while not self._closing:
            self._wake.clear()
            since, began = self._recorder.since(), time.time()
            try:
                scan = signed(scanner.scan(since), self._config)
            except ScanError as error:
                self.problem = str(error)
                if isinstance(error, UnusableError):
                    raise
                self._rest(0 if scanner.name == "stdin" else self._pause(scanner) + RETRY_SECONDS)
                continue
            self.problem, self.last_scan = None, time.time()
            if scanner.name == "stdin":  # it waits for a line, which says when it was heard
                began = scan.time or began
            elif since is None:  # it may hold readings from before a recording that began since
                began = 0.0
            self._recorder.heard(scan, began)
            self._on_scan(scan)
            self._rest(self._pause(scanner))

    def _pause(self, scanner: Scanner) -> float:
        if self._recorder.since() is not None:
            return 0.0
        busy = self._recorder.busy()
        return min(scanner.interval, WALK_REST_SECONDS) if busy else scanner.interval

    def _rest(self, seconds: float) -> None:
        self._wake.wait(seconds)
        self._wake.clear()
