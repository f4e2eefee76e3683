"""What an operator can set in site.yaml."""

import ipaddress
import re
from dataclasses import dataclass, field

from flocate.errors import FlocateError

VERSION = 1
HOST_NAME = r"[\w-]{1,63}(\.[\w-]{1,63})*"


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
        if self.listen == "::" or not _is_ip(self.listen):
            raise FlocateError(
                f"cannot listen on {self.listen!r}: give one IP address, or 0.0.0.0 for all"
            )
        for host in self.addresses:
            if not (_is_ip(host) or re.fullmatch(HOST_NAME, host)):
                raise FlocateError(f"{host!r} is no address: give a host's name or IP, and no port")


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


def _is_ip(text: str) -> bool:
    try:
        ipaddress.ip_address(text)
    except ValueError:
        return False
    return True


def _check_port(port: int, lowest: int) -> None:
    if not lowest <= port <= 65535:
        raise FlocateError(f"there is no port {port}: give one from {lowest} to 65535")
