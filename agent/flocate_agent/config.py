"""A device's settings: HOME/device/agent.yaml. Every key is optional; an unknown one is refused."""

import platform
import re
from dataclasses import dataclass, field
from pathlib import Path

from flocate import yaml_files
from flocate.errors import FlocateError
from flocate.records import from_plain

FILE_NAME = "agent.yaml"
_TOOLS = ("iw", "wpa_cli", "nmcli", "iwlist", "termux", "netsh")
SCANNERS = ("auto", *_TOOLS, "replay", "stdin", "find3")
RUNTIMES = ("auto", "numpy", "litert", "tflite", "onnx")


@dataclass(frozen=True)
class Scanning:
    scanner: str = "auto"
    interface: str | None = None  # the WiFi adapter; by default the first
    channels: tuple[int, ...] = ()  # channel numbers or MHz; by default all that the radio has
    interval: float = 3.0  # seconds of rest between scans, in which the link has the radio
    source: str | None = None  # the file that `replay` plays
    ignore: tuple[str, ...] = ()  # BSSIDs, or SSID patterns with * and ?, to leave out

    def __post_init__(self) -> None:
        _one_of("scanner", self.scanner, SCANNERS)
        _within("interval", self.interval, 0, 86_400)
        if self.interface is not None and not re.fullmatch(r"\w[^\0-\x1f]{0,255}", self.interface):
            raise FlocateError(f"interface is {self.interface!r}, which is no adapter's name")
        for channel in self.channels:
            if not (1 <= channel <= 14 or 32 <= channel <= 177 or 2400 <= channel <= 7125):
                raise FlocateError(f"{channel} is no 2.4 or 5 GHz channel, nor a frequency in MHz")


@dataclass(frozen=True)
class Page:
    host: str = "127.0.0.1"
    port: int = 8471

    def __post_init__(self) -> None:
        _within("port", self.port, 0, 65_535)


@dataclass(frozen=True)
class Publish:
    """Where fixes go, if the owner wants them to go anywhere."""

    site: bool = False  # to the site's coordinator, for its dashboard
    broker: str | None = None  # mqtt://HOST[:PORT] or mqtts://HOST[:PORT]
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca: str | None = None  # a PEM file, if the system does not trust the broker's certificate
    topic: str = "flocate"
    home_assistant: bool = True  # announce the sensors on that broker
    discovery_prefix: str = "homeassistant"


@dataclass(frozen=True)
class Training:
    """When the device declines to train."""

    min_battery: float = 30.0  # per cent, while not charging
    max_temperature: float = 75.0  # the processor's, in °C
    monthly_megabytes: float | None = None  # sent and received; by default no limit

    def __post_init__(self) -> None:
        _within("min_battery", self.min_battery, 0, 100)
        _within("max_temperature", self.max_temperature, 0, 150)
        _within("monthly_megabytes", self.monthly_megabytes or 0, 0, 1e9)


@dataclass(frozen=True)
class Config:
    name: str = field(default_factory=lambda: platform.node() or "device")
    device_type: str | None = None
    runtime: str = "auto"
    track: bool = True  # steady the fixes over time
    scanning: Scanning = field(default_factory=Scanning)
    page: Page = field(default_factory=Page)
    publish: Publish = field(default_factory=Publish)
    training: Training = field(default_factory=Training)

    def __post_init__(self) -> None:
        _one_of("runtime", self.runtime, RUNTIMES)


def load(device_dir: Path) -> Config:
    path = device_dir / FILE_NAME
    written = yaml_files.read(path) if path.exists() else {}
    # A section whose keys are all commented out reads as null.
    sections = {"scanning", "page", "publish", "training"}
    written |= {key: {} for key in sections & written.keys() if written[key] is None}
    return from_plain(written, Config, str(path))


def _one_of(key: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise FlocateError(f"{key} is {value!r}, which is none of {', '.join(choices)}")


def _within(key: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        raise FlocateError(f"{key} is {value:g}, which is not between {low:g} and {high:g}")
