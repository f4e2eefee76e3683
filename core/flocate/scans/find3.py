"""FIND3's fingerprints, as its scanners post them and as its server dumps them."""

from typing import Any

from flocate.errors import FlocateError
from flocate.scans.builder import Builder
from flocate.scans.scan import Scan


def parse(fingerprint: Any) -> Scan:
    """The time is None where the fingerprint means "now"."""
    builder = Builder()
    add(builder, fingerprint)
    return builder.finish()[0]


def is_fingerprint(entry: Any) -> bool:
    return isinstance(entry, dict) and isinstance(entry.get("s"), dict) and "rss" not in entry


def add(builder: Builder, entry: Any) -> None:
    """Only WiFi is kept: the Bluetooth that a phone hears is mostly other people's, and moves."""
    if not is_fingerprint(entry):
        raise FlocateError('the fingerprint has no sensors. Give it like {"s": {"wifi": {...}}}.')
    try:
        milliseconds = builder.numbers.read(entry.get("t"))
    except FlocateError as error:
        raise FlocateError(f"t {error}") from None
    # Some scanners send seconds, which as milliseconds would be early 1970.
    seconds = milliseconds and milliseconds / (1 if 1e9 <= milliseconds < 1e10 else 1000)
    labels = {"device": entry.get("d"), "room": entry.get("l"), "time": seconds or None}
    builder.add(builder.readings(entry["s"].get("wifi") or {}), labels)
