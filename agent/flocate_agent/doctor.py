"""Checks of a device, each of which says what is wrong and how to put it right."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Literal

from flocate.errors import FlocateError
from flocate.locator import Locator
from flocate_agent import config, readiness, running
from flocate_agent.config import Config
from flocate_agent.home import frame_of, membership_of
from flocate_agent.models import model_in_use
from flocate_agent.scanners import ScanError, Scanner, StaleError, open_scanner, programs
from flocate_agent.scanners.attached import Attached
from flocate_agent.scanners.automatic import NOT_INSTALLED, TOOLS, Automatic
from flocate_broker.link import Endpoint, Link

FEW_ACCESS_POINTS = 4  # fewer can hardly tell two rooms apart
LEAST_FREE_BYTES = 50_000_000  # room for a day's survey and a large site's model
BROKER_SECONDS = 10.0
_RUNTIME_MODULES = {
    "litert": "ai_edge_litert.interpreter",
    "tflite": "tflite_runtime.interpreter",
    "onnx": "onnxruntime",
}


@dataclass(frozen=True)
class Finding:
    subject: str
    verdict: Literal["ok", "note", "FAIL"]
    text: str  # of a failure: the cause, then the remedy


def examine(folder: Path) -> Iterator[Finding]:
    yield from _guarded("permissions", lambda: _permissions(folder))
    try:
        settings = config.load(folder)
    except (FlocateError, OSError) as error:
        yield Finding("settings", "FAIL", str(error))
        settings = Config()
    else:
        path = folder / config.FILE_NAME
        yield Finding("settings", "ok", str(path) if path.exists() else "the defaults")
    yield from _guarded("scanner", lambda: _scanning(folder, settings))
    yield from _guarded("runtime", lambda: _runtime(folder, settings))
    yield from _guarded("clock", _clock)
    yield from _guarded("broker", lambda: _site_broker(folder))
    yield from _guarded("publishing", lambda: _own_broker(settings))
    if obstacle := readiness.obstacle(settings, 0):
        yield Finding("training", "note", f"It waits, since {obstacle}.")


def _guarded(subject: str, check: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    """One check's failure must not hide the others."""
    try:
        yield from check()
    except FlocateError as error:
        yield Finding(subject, "FAIL", str(error))
    except OSError as error:
        yield Finding(subject, "FAIL", f"{error}. Check the path and its permissions.")


def _permissions(folder: Path) -> Iterator[Finding]:
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.exists(path))  # noqa: PTH110
    if nearest != folder and not os.access(nearest, os.W_OK | os.X_OK):
        raise FlocateError(f"You may not write in {nearest}. Choose another folder with --home.")
    if nearest == folder:
        paths = [folder, *folder.rglob("*")]
        # Usually left by one `sudo flocate`.
        if lost := [p for p in paths if not os.access(p, os.R_OK | os.W_OK) and p.exists()]:
            raise FlocateError(f"{lost[0]} is not yours. Run `sudo chown -R $USER {folder}`.")
        if os.name == "posix" and folder.stat().st_mode & 0o077:
            raise FlocateError(f"Other users can open {folder}. Run `chmod 700 {folder}`.")
    if (free := shutil.disk_usage(nearest).free) < LEAST_FREE_BYTES:
        raise FlocateError(f"Only {free / 1e6:.0f} MB are free in {nearest}. Make room there.")
    yield Finding("permissions", "ok", f"{folder} is for you alone")


def _scanning(folder: Path, settings: Config) -> Iterator[Finding]:
    name, agent = settings.scanning.scanner, running.attach(folder)
    if name == "find3":
        if settings.page.host in ("127.0.0.1", "::1", "localhost"):
            raise FlocateError("FIND3 apps cannot reach the page. Set page.host to 0.0.0.0.")
        yield Finding("scanner", "ok", "FIND3 apps; `flocate agent` shows their URL")
    elif name == "stdin" and not agent:
        yield Finding("scanner", "note", "Check standard input with `... | flocate scan`.")
    else:
        yield from _two_scans(Attached(agent) if agent else open_scanner(settings), settings)


def _two_scans(scanner: Scanner, settings: Config) -> Iterator[Finding]:
    try:
        scan = scanner.scan()
    except StaleError as error:
        yield Finding("scanner", "ok", f"{scanner.name} lists access points")
        yield Finding("freshness", "FAIL", str(error))
        return
    except EOFError:
        raise FlocateError("The file holds no scan. Correct scanning.source.") from None
    bands = " and ".join("2.4" if band == 2 else str(band) for band in scan.bands or ())
    heard = f"{len(scan.rss)} access point{'s' * (len(scan.rss) != 1)}"
    yield Finding("scanner", "ok", f"{scanner.name} heard {heard}" + (bands and f" on {bands} GHz"))
    if isinstance(scanner, Automatic):
        for name, reason in scanner.passed_over.items():
            if reason != NOT_INSTALLED or name not in ("termux", "netsh"):  # other systems' tools
                yield Finding("scanner", "note", f"{name} was passed over: {reason}")
    if len(scan.rss) < FEW_ACCESS_POINTS:
        yield Finding("scanner", "note", "So few give poor fixes. Check the antenna and channels.")
    tool = TOOLS.get(scanner.name)
    if settings.scanning.channels and tool and not tool.picks_channels:
        yield Finding("scanner", "note", f"{tool.name} ignores scanning.channels; iw heeds it.")
    began = time.monotonic()
    try:
        scanner.scan()
    except (ScanError, EOFError) as error:
        yield Finding("freshness", "FAIL", str(error) or "There is one scan. Replay a longer file.")
    else:
        yield Finding("freshness", "ok", f"a new scan came in {time.monotonic() - began:.1f} s")


def _runtime(folder: Path, settings: Config) -> Iterator[Finding]:
    name = "numpy" if settings.runtime == "auto" else settings.runtime
    try:
        import_module(_RUNTIME_MODULES.get(name, name))
    except ImportError as error:
        raise FlocateError(
            f"{name} does not load ({error}). Run `pip install '.[{name}]'` in the checkout, "
            "or set `runtime: numpy` in agent.yaml."
        ) from None
    if path := model_in_use(folder, frame_of(membership_of(folder))):
        locator = Locator.open(path)
        locator.locate({locator.aps[0]: -60})
        yield Finding("runtime", "ok", f"{name} loads, and {path.name} runs")
    else:
        yield Finding("runtime", "ok", f"{name} loads; there is no model yet")


def _clock() -> Iterator[Finding]:
    """A Pi has no clock battery. A wrong date files scans under a wrong month, and fails TLS."""
    now = time.strftime("%Y-%m-%d %H:%M %Z")
    remedy = "Connect to a network and run `sudo timedatectl set-ntp true`, or set it by hand."
    if time.time() < Path(__file__).stat().st_mtime - 86_400:
        raise FlocateError(f"It reads {now}, which is before flocate was installed. {remedy}")
    synchronised = ""
    with suppress(ScanError):  # not every system has it
        synchronised = programs.run("timedatectl", "show", "-p", "NTPSynchronized").text.strip()
    if synchronised == "NTPSynchronized=no":
        yield Finding("clock", "note", f"It reads {now}, and is not synchronised. {remedy}")
    else:
        yield Finding("clock", "ok", now)


def _site_broker(folder: Path) -> Iterator[Finding]:
    if not (membership := membership_of(folder)):
        yield Finding("broker", "ok", "none is needed, since this device has joined no site")
        return
    _dial(
        membership.endpoint,
        f"{membership.identity.id}-doctor",
        if_refused="Ask the site's operator for a new invite.",
        if_absent="Check the network, and that `flocate serve` runs; fixes go on without it.",
    )
    yield Finding("broker", "ok", f"the site's broker accepts {membership.name}")


def _own_broker(settings: Config) -> Iterator[Finding]:
    if not (publish := settings.publish).broker:
        return
    ca = Path(publish.ca).expanduser().read_text() if publish.ca else None
    endpoint = Endpoint(publish.broker, publish.username, publish.password, ca)
    _dial(
        endpoint,
        f"flocate-doctor-{os.getpid()}",
        if_refused="Correct publish.username and publish.password in agent.yaml.",
        if_absent="Check the network, and publish.broker in agent.yaml.",
    )
    yield Finding("publishing", "ok", f"{endpoint.url} accepts this device")


def _dial(endpoint: Endpoint, client_id: str, if_refused: str, if_absent: str) -> None:
    deadline = time.monotonic() + BROKER_SECONDS
    with Link(endpoint, client_id, [], lambda *_: None) as link:
        while not link.connected:
            # A broker has several addresses, so one failure is not yet the answer.
            if link.refused or time.monotonic() > deadline:
                problem = link.problem or f"the broker at {endpoint.url} does not answer"
                raise FlocateError(f"{problem}. {if_refused if link.refused else if_absent}")
            time.sleep(0.05)
