"""Finding a site's own broker again after its address has changed.

A device broadcasts a call to the broker's port number, over UDP, and the site's machine echoes it.
An echo is only a hint: TLS then proves whether the site is there.
"""

import hashlib
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_WAIT_SECONDS = 0.5
_MAX_HINTS = 8


def find(site_public: bytes, port: int, where: str = "255.255.255.255") -> list[str]:
    """The hosts on this network that say they have the site."""
    call, echo = _words(site_public)
    hosts: list[str] = []
    deadline = time.monotonic() + _WAIT_SECONDS
    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as udp:  # no network, or time up
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        udp.sendto(call, (where, port))
        while len(hosts) < _MAX_HINTS and (left := deadline - time.monotonic()) > 0:
            udp.settimeout(left)
            heard, (host, _) = udp.recvfrom(len(echo) + 1)
            if heard == echo and host not in hosts:
                hosts.append(host)
    return hosts


@contextmanager
def beacon(site_public: bytes, host: str, port: int) -> Iterator[None]:
    """Answer calls for this site, and nothing else."""
    call, echo = _words(site_public)
    closing = threading.Event()

    def answer() -> None:
        while not closing.is_set():
            with suppress(OSError):
                heard, caller = udp.recvfrom(len(call) + 1)
                if heard == call:
                    udp.sendto(echo, caller)

    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind((host, port))
        udp.settimeout(0.2)
        thread = threading.Thread(target=answer, name="beacon", daemon=True)
        thread.start()
        try:
            yield
        finally:
            closing.set()
            thread.join()


def _words(site_public: bytes) -> tuple[bytes, bytes]:
    """Of one length, so that the beacon amplifies nothing; unlike, so that it cannot loop."""
    tag = hashlib.sha256(b"flocate discovery" + site_public).digest()[:16]
    return b"flocate1?" + tag, b"flocate1!" + tag
