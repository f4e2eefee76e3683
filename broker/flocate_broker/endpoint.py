"""Where a broker is, how to recognise it, and how to log in."""

import ipaddress
from dataclasses import dataclass, field
from urllib.parse import SplitResult, unquote, urlsplit

from flocate.errors import FlocateError

EVERYWHERE = "0.0.0.0"
_PORTS = {"mqtt": 1883, "mqtts": 8883}


@dataclass(frozen=True)
class Address:
    host: str
    port: int
    tls: bool

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"

    @property
    def loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"


@dataclass(frozen=True)
class Endpoint:
    """`url` is mqtt[s]://[user:password@]host[:port], or several joined by commas: the nodes of
    one cluster, or one machine's addresses. Credentials are moved out of it, so it can be shown.
    """

    url: str
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca: str | None = field(default=None, repr=False)  # PEM; by default, the system's authorities
    # A site's own broker is known by the site's public key, whatever its address.
    site_public: bytes | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        addresses = self.addresses
        if len({address.tls for address in addresses}) > 1:
            raise FlocateError("the broker's URLs mix mqtt:// and mqtts://. Use one of the two.")
        for url in map(_split, self.url.split(",")):
            for name in ("username", "password"):
                if getattr(url, name) and getattr(self, name) is None:
                    object.__setattr__(self, name, unquote(getattr(url, name)))
        object.__setattr__(self, "url", ",".join(map(str, addresses)))

    @property
    def addresses(self) -> list[Address]:
        return [
            Address(url.hostname or "", url.port or _PORTS[url.scheme], url.scheme == "mqtts")
            for url in map(_split, self.url.split(","))
        ]

    @property
    def tls(self) -> bool:
        return self.addresses[0].tls

    @property
    def loopback(self) -> bool:
        return all(address.loopback for address in self.addresses)


def local_host(listen: str) -> str:
    """Where this machine finds its own server."""
    return "127.0.0.1" if listen == EVERYWHERE else listen


def _split(text: str) -> SplitResult:
    try:
        url = urlsplit(text.strip())
        host = (url.hostname or "").encode("idna").decode()
        plain = host.isprintable() and " " not in host and not (url.query or url.fragment)
        if host and plain and url.scheme in _PORTS and url.port != 0 and url.path in ("", "/"):
            return url
    except ValueError:
        pass
    # The text may hold a password, so it is not repeated.
    raise FlocateError(
        "the broker's URL cannot be read. Write mqtts://USER:PASSWORD@HOST:PORT (or mqtt://), "
        "with any punctuation in the password percent-encoded."
    )
