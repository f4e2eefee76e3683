"""What an operator can set in site.yaml."""

import ipaddress
from dataclasses import dataclass, field

from flocate.errors import FlocateError

VERSION = 1


@dataclass(frozen=True)
class BrokerSettings:
    # The site's own Mosquitto.
    listen: str = "127.0.0.1"
    port: int = 8883
    addresses: list[str] = field(default_factory=list)  # for invites; by default, the machine's
    # Or a broker that exists already.
    url: str | None = None
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca: str | None = None  # a PEM file, from the site's folder; by default, the system's list

    def __post_init__(self) -> None:
        _check_port(self.port, lowest=1)
        try:
            ipaddress.ip_address(self.listen)
        except ValueError:
            raise FlocateError(
                f"cannot listen on {self.listen!r}: give an IP address, or 0.0.0.0 for all"
            ) from None


@dataclass(frozen=True)
class DashboardSettings:
    host: str = "127.0.0.1"
    port: int = 8700

    def __post_init__(self) -> None:
        _check_port(self.port, lowest=0)


@dataclass(frozen=True)
class Settings:
    version: int = VERSION
    name: str = "site"
    broker: BrokerSettings = field(default_factory=BrokerSettings)
    dashboard: DashboardSettings = field(default_factory=DashboardSettings)
    recipe: str = "default"  # a name, or a file

    def __post_init__(self) -> None:
        if self.version != VERSION:
            raise FlocateError(f"version {self.version} needs a newer flocate")


def _check_port(port: int, lowest: int) -> None:
    if not lowest <= port <= 65535:
        raise FlocateError(f"there is no port {port}: give one from {lowest} to 65535")
