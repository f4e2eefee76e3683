"""Phones and boards that run a FIND3 scanner, and post their scans to this agent."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from flocate.errors import FlocateError
from flocate.scans import find3
from flocate.scans.scan import Scan
from flocate.site import check_name
from flocate_agent.config import Config
from flocate_agent.scanners.freshness import Freshness
from flocate_agent.store import SurveyStore
from flocate_agent.surveying.recorder import Recorder

MAX_PHONES = 100
SCAN_SECONDS = 10.0  # the Android app listens for about this long before it posts
VISIT_SECONDS = 600.0  # after such a pause, learning the same room is another visit


@dataclass
class _Phone:
    freshness: Freshness = field(default_factory=Freshness)
    posted: float = 0.0
    problem: str | None = None
    room: str | None = None  # the one that the app is learning
    visit: int | None = None


class Phones:
    """Each is known by the device name set in its app, and is surveyed and tracked by itself."""

    def __init__(
        self,
        config: Config,
        store: SurveyStore,
        recorder: Recorder,
        on_scan: Callable[[Scan], None],
    ) -> None:
        self._config, self._store, self._recorder, self._on_scan = config, store, recorder, on_scan
        self._phones: dict[str, _Phone] = {}
        self._lock = threading.Lock()

    def problems(self) -> dict[str, str | None]:
        """Every phone that has posted, and why its last post was refused, if it was."""
        return {name: phone.problem for name, phone in self._phones.copy().items()}

    def post(self, fingerprint: Any) -> dict[str, Any]:
        """Take a fingerprint, and answer as a FIND3 server does."""
        try:
            scan = find3.parse(fingerprint)
            with self._lock:
                phone = self._phone(scan.device or "")
                try:
                    self._take(phone, scan)
                except FlocateError as error:
                    phone.problem = str(error)
                    raise
        except FlocateError as error:
            return {"message": str(error), "success": False}
        return {"message": "inserted data", "success": True}

    def _phone(self, name: str) -> _Phone:
        check_name(name, "device")
        if name == self._config.name:
            raise FlocateError(f"{name!r} is the agent's own name. Give the phone another.")
        if name not in self._phones and len(self._phones) >= MAX_PHONES:
            raise FlocateError(f"An agent follows at most {MAX_PHONES} phones. Start another.")
        return self._phones.setdefault(name, _Phone())

    def _take(self, phone: _Phone, posted: Scan) -> None:
        # The agent's clock times the waypoints, so it times the scans too: a phone's may be out.
        now = time.time()
        heard = Scan(posted.rss, time=now, device=posted.device)
        scan = phone.freshness.accept(heard, ignore=self._config.scanning.ignore)
        if posted.room is None:
            self._recorder.heard(scan, max(phone.posted, now - SCAN_SECONDS))
        else:
            check_name(posted.room, "room")
            if posted.room != phone.room or now - phone.posted > VISIT_SECONDS:
                phone.visit = None
            learned = replace(scan, room=posted.room)
            phone.visit = self._store.add([learned], posted.room, "stand", phone.visit).visit
        phone.posted, phone.room, phone.problem = now, posted.room, None
        self._on_scan(scan)
