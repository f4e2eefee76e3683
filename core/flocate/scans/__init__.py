"""Scans, and the files that hold them."""

import csv
import gzip
from pathlib import Path

from flocate.scans.log import parse_line
from flocate.scans.options import ReadOptions
from flocate.scans.scan import Scan

__all__ = ["ReadOptions", "Scan", "read_scans"]


def read_scans(path: Path | str, options: ReadOptions = ReadOptions()) -> list[Scan]:
    with (gzip.open if str(path).endswith(".gz") else open)(path, "rt", encoding="utf-8-sig") as f:
        if ".csv" not in str(path):
            return [parse_line(line) for line in f if line.strip()]
        rows = csv.reader(f)
        header = next(rows)
        n = sum(name.startswith(("WAP", "MAC")) for name in header)
        scans = []
        for row in rows:
            label = dict(zip(map(str.lower, header[n:]), row[n:], strict=True))
            scans.append(
                Scan(
                    {a: int(v) for a, v in zip(header, row[:n], strict=False) if v != "100"},
                    label["buildingid"],
                    int(label.get("floor") or label["floorid"]),
                    float(label.get("longitude") or label["ecoord"]),
                    float(label.get("latitude") or label["ncoord"]),
                    label["spaceid"] if label.get("relativeposition") == "1" else None,
                    float(label["timestamp"]) if "timestamp" in label else None,
                    label["userid"] if label["userid"] != "0" else None,
                    label["phoneid"],
                )
            )
        return scans
