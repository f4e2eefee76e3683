"""The site's own broker: Mosquitto, set up, kept running, and kept in step with the accounts."""

import errno
import logging
import os
import pwd
import signal
import socket
import subprocess
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from flocate.errors import FlocateError
from flocate.protocol.identity import Identity
from flocate_broker import chunks, discovery, processes
from flocate_broker.accounts import Account, mosquitto_passwords, mosquitto_rules
from flocate_broker.authority import certify_broker
from flocate_broker.endpoint import EVERYWHERE, local_host
from flocate_broker.topics import Topics

WATCH_SECONDS = 0.05  # between looks at the accounts, and at whether the broker still runs
PORT_SECONDS = 2  # the broker of a `serve` that was just killed may take a moment to go

# The queue is per receiver, and a full one drops packets. It holds a thousand devices' 2 MB
# answers arriving at once; the limit in bytes is what a stalled device can cost.
TUNING = f"""\
max_packet_size {chunks.MAX_PACKET}
max_queued_messages 20000
max_queued_bytes {2**30}
set_tcp_nodelay true
persistence false
log_dest stderr
log_type error
log_timestamp false
"""
# Paths are relative, so a broker that is not root need not be let into the folders above.
_LISTENER = """\
# Written by `flocate serve` each time it starts. Change site.yaml instead.
listener {port} {host}
certfile ./broker.crt
keyfile ./broker.key
tls_version tlsv1.3
allow_anonymous false
password_file ./passwords
acl_file ./rules
retain_available false
"""
NOT_INSTALLED = (
    "Mosquitto is not installed. Run `sudo apt install mosquitto` (`brew install mosquitto` on "
    "macOS, `pkg install mosquitto` in Termux), or name another broker in site.yaml."
)

_log = logging.getLogger(__name__)


class Mosquitto:
    """`accounts` is called many times a second, from another thread. A login that it no longer
    lists is refused from then on, and its connections are dropped.
    """

    def __init__(
        self,
        folder: Path,
        site: Identity,
        host: str,
        port: int,
        accounts: Callable[[], list[Account]],
    ) -> None:
        self._folder, self._site, self._host, self._port = folder, site, host, port
        self._accounts = accounts
        self._written: list[Account] = []
        self._owner = _unprivileged_user()
        self._last_words: deque[str] = deque(maxlen=3)
        self._closing = threading.Event()

    def __enter__(self) -> "Mosquitto":
        with ExitStack() as stack:
            self._start()
            stack.callback(lambda: processes.stop(self.process))
            if self._host == EVERYWHERE:  # a broker tied to one address cannot move
                stack.enter_context(discovery.beacon(self._site.public, self._host, self._port))
            watcher = threading.Thread(target=self._watch, name="mosquitto", daemon=True)
            watcher.start()
            stack.callback(watcher.join)
            stack.callback(self._closing.set)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def _start(self) -> None:
        if not (program := processes.find_program("mosquitto")):
            raise FlocateError(NOT_INSTALLED)
        command = [program, "-c", "mosquitto.conf"]
        _wait_for_port(self._host, self._port)
        self._folder.mkdir(exist_ok=True)
        self._folder.chmod(0o711)
        key, certificate = certify_broker(self._site)
        self._write("broker.key", key.decode())
        self._write("broker.crt", certificate.decode())
        self._write("mosquitto.conf", _LISTENER.format(host=self._host, port=self._port) + TUNING)
        self._write_accounts(self._accounts())
        user: dict[str, Any] = {}
        if self._owner:
            user = {"user": self._owner.pw_uid, "group": self._owner.pw_gid, "extra_groups": []}
        self.process = processes.start_tethered(
            command, cwd=self._folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, **user
        )
        reader = threading.Thread(target=self._listen, args=[self.process.stderr], daemon=True)
        reader.start()
        if not processes.listens(self.process, local_host(self._host), self._port):
            processes.stop(self.process)
            reader.join(1)
            raise FlocateError(
                f"Mosquitto did not start: {' '.join(self._last_words)} "
                "Check that it is version 2.0 or later, and the broker section of site.yaml."
            )

    def _listen(self, errors: IO[bytes]) -> None:
        with errors:
            for line in errors:
                self._last_words.append(line.decode(errors="replace").strip())

    def _watch(self) -> None:
        pause = WATCH_SECONDS
        while not self._closing.wait(pause):
            try:
                if self.process.poll() is not None:
                    _log.warning("Mosquitto has stopped; starting it again")
                    processes.stop(self.process)
                    self._start()
                elif (accounts := self._accounts()) != self._written:
                    self._write_accounts(accounts)
                    # It reads both files again, and checks the clients that are connected.
                    self.process.send_signal(signal.SIGHUP)
                pause = WATCH_SECONDS
            except Exception as error:  # a full disk, say; giving up would leave logins stale
                _log.warning("the broker needs attention: %s", error)
                pause = min(pause * 4, 10)

    def _write_accounts(self, accounts: list[Account]) -> None:
        self._write("rules", mosquitto_rules(Topics(self._site.id), accounts))
        self._write("passwords", mosquitto_passwords(accounts))
        self._written = accounts

    def _write(self, name: str, text: str) -> None:
        """The broker must never meet a file that is half written, or not yet its own."""
        draft = self._folder / f"{name}.new"
        draft.unlink(missing_ok=True)
        draft.touch(mode=0o600)
        draft.write_text(text, encoding="utf-8")
        if self._owner:
            os.chown(draft, self._owner.pw_uid, self._owner.pw_gid)
        draft.replace(self._folder / name)


def _unprivileged_user() -> pwd.struct_passwd | None:
    """Whom to run the broker as, if this process is root: it faces the network."""
    if os.geteuid() != 0:
        return None
    try:
        return pwd.getpwnam("mosquitto")
    except KeyError:
        return pwd.getpwnam("nobody")


def _wait_for_port(host: str, port: int) -> None:
    deadline = time.monotonic() + PORT_SECONDS
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    while True:
        try:
            socket.create_server((host, port), family=family).close()
            return
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise FlocateError(
                    f"the broker cannot listen on {host}, port {port} "
                    f"({os.strerror(error.errno or 0)}). Correct the broker section of site.yaml."
                ) from None
            if time.monotonic() > deadline:
                raise FlocateError(
                    f"port {port} is in use. Stop the other `flocate serve` or broker, or change "
                    "broker.port in site.yaml."
                ) from None
        time.sleep(0.05)
