"""The scan log: one JSON object a line."""

import json
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from flocate.errors import FlocateError
from flocate.scans.builder import Builder
from flocate.scans.lines import write_lines
from flocate.scans.scan import Scan
from flocate.scans.values import Memo, json_object

LABELS = ("device", "device_type", "time", "walk", "building", "floor", "x", "y", "room")
_KEYS = frozenset(field.name for field in fields(Scan))
_tidied = Memo(lambda dbm: tidy(dbm)).__getitem__
_encode = json.JSONEncoder(separators=(",", ":")).encode


def parse_line(text: str) -> Scan:
    builder = Builder()
    add(builder, json_object(text))
    return builder.finish()[0]


def add(builder: Builder, entry: dict[str, Any]) -> None:
    if not _KEYS.issuperset(entry):
        entry = {key.strip().lower(): value for key, value in entry.items()} | entry
    if "rss" not in entry:
        raise FlocateError('the scan has no "rss". Give it like {"rss": {"ap": -61}}.')
    builder.add(builder.readings(entry["rss"]), entry)


def format_line(scan: Scan) -> str:
    """Without a line end. What is not known is left out."""
    entry = {key: value for key in LABELS if (value := getattr(scan, key)) is not None}
    entry["rss"] = dict(zip(scan.rss, map(_tidied, scan.rss.values()), strict=True))
    if scan.freq:
        entry["freq"] = dict(scan.freq)
    if scan.bands:
        entry["bands"] = scan.bands
    return _encode(entry)


def write_scans(path: Path, scans: Iterable[Scan]) -> None:
    write_lines(path, (format_line(scan) + "\n" for scan in scans))


def tidy(number: float) -> float:
    """-61, not -61.0."""
    return float(number) if number % 1 else int(number)
