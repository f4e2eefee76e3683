"""The scan log: one JSON object a line."""

import gzip
import json
from collections.abc import Iterable
from pathlib import Path

from flocate.errors import FlocateError
from flocate.scans.names import canonical
from flocate.scans.scan import Scan
from flocate.storage import write_whole


def parse_line(text: str) -> Scan:
    try:
        data = {k: v for k, v in json.loads(text).items() if k in Scan.__slots__}
        data["rss"] = {canonical(name): float(value) for name, value in data["rss"].items()}
    except (ValueError, KeyError, AttributeError, TypeError) as error:
        raise FlocateError(f"not a scan ({error}). Give a JSON object with rss.") from None
    if "walk" in data:
        data["walk"] = str(data["walk"])
    if data.get("bands"):
        data["bands"] = tuple(data["bands"])
    return Scan(**data)


def format_line(scan: Scan) -> str:
    return json.dumps({k: v for k in Scan.__slots__ if (v := getattr(scan, k)) is not None})


def write_scans(path: Path, scans: Iterable[Scan]) -> None:
    data = "".join(format_line(scan) + "\n" for scan in scans).encode()
    write_whole(path, gzip.compress(data) if path.suffix == ".gz" else data)
