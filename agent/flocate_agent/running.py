"""Whether an agent is running on a device's folder, and how the other commands talk to it."""

import json
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from flocate.errors import FlocateError
from flocate.storage import write_whole

START_SECONDS = 30.0  # how long an agent that is starting may take to say where it listens
_GONE = "The agent has stopped answering. Start `flocate agent` again, or repeat this command."


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Be the folder's one agent. SQLite's lock works on every system, and dies with its process."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / "agent.lock").touch(mode=0o600)
    with closing(sqlite3.connect(folder / "agent.lock", timeout=1)) as lock:
        try:
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError:
            raise FlocateError(f"An agent is running in {folder}. Stop that one first.") from None
        (folder / "agent.json").unlink(missing_ok=True)
        try:
            yield
        finally:
            (folder / "agent.json").unlink(missing_ok=True)


def announce(folder: Path, url: str, announcement: str) -> None:
    note = {"version": 1, "url": url, "announcement": announcement}
    write_whole(folder / "agent.json", json.dumps(note).encode())


def attach(folder: Path) -> "Client | None":
    """The running agent, if there is one."""
    deadline = time.monotonic() + START_SECONDS
    while _claimed(folder):
        if (folder / "agent.json").exists():
            note = json.loads((folder / "agent.json").read_bytes())
            return Client(note["url"], note["announcement"])
        if time.monotonic() > deadline:
            raise FlocateError(_GONE)
        time.sleep(0.05)
    return None


def _claimed(folder: Path) -> bool:
    if not (folder / "agent.lock").exists():
        return False
    with closing(sqlite3.connect(folder / "agent.lock", timeout=0)) as lock:
        try:
            lock.execute("PRAGMA user_version")
        except sqlite3.OperationalError:
            return True
    return False


class Client:
    def __init__(self, url: str, announcement: str = "") -> None:
        self.url, self.announcement = url, announcement

    def get(self, path: str) -> Any:
        with self._request("GET", path) as response:
            return json.load(response)

    def post(self, path: str, body: Any) -> Any:
        plain = asdict(body) if is_dataclass(body) and not isinstance(body, type) else body
        with self._request("POST", path, json.dumps(plain)) as response:
            return json.load(response)

    def follow(self, path: str) -> Iterator[bytes]:
        """A stream's lines, which are blank while nothing happens. It never ends by itself."""
        with self._request("GET", path) as response:
            yield from response
        raise FlocateError(_GONE)

    @contextmanager
    def _request(self, method: str, path: str, body: str | None = None) -> Iterator[Any]:
        from http.client import HTTPConnection, HTTPException  # slow to import; heeds no proxy

        url = urlsplit(self.url)
        try:
            with closing(HTTPConnection(url.netloc, timeout=60)) as connection:
                connection.request(method, url.path + path, body)
                response = connection.getresponse()
                if response.status != 200:
                    raise FlocateError(json.load(response)["error"])
                yield response
        except (OSError, HTTPException, ValueError):
            raise FlocateError(_GONE) from None
