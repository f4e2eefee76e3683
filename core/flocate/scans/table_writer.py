"""Scans as a wide table that opens safely in a spreadsheet and reads back unchanged."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from flocate.errors import FlocateError
from flocate.scans import cells
from flocate.scans.headings import heading_of
from flocate.scans.lines import MAX_BYTES, write_lines
from flocate.scans.log import LABELS, tidy
from flocate.scans.scan import Scan
from flocate.scans.table import MAX_COLUMNS
from flocate.scans.values import Memo


def write_table(path: Path, scans: Sequence[Scan], delimiter: str = ",") -> None:
    write_lines(path, _table_lines(scans, delimiter))


def _table_lines(scans: Sequence[Scan], delimiter: str) -> Iterator[str]:
    """Not heard is an empty cell. Labels that no scan has get no column."""
    aps = sorted({ap for scan in scans for ap in scan.rss})
    if not aps or len(aps) > MAX_COLUMNS - 20 or len(aps) * len(scans) > MAX_BYTES // 2:
        raise FlocateError(
            f"{len(scans):,} scans of {len(aps):,} access points do not suit a table. "
            "End the name with .jsonl for a scan log."
        )
    keys = [
        key
        for key in (*LABELS, "bands", "freq")
        if key == "room" or any(getattr(scan, key) is not None for scan in scans)
    ]
    column_of = {ap: column for column, ap in enumerate(aps, 1)}
    signal = Memo(lambda dbm: str(tidy(dbm)))

    yield _joined([*keys, *map(_heading, aps)], delimiter) + "\r\n"
    for scan in scans:
        parts, last = [_joined([_cell(getattr(scan, key)) for key in keys], delimiter)], 0
        for ap in sorted(scan.rss):
            parts.append(delimiter * (column_of[ap] - last) + signal[scan.rss[ap]])
            last = column_of[ap]
        yield "".join(parts) + delimiter * (len(aps) - last) + "\r\n"


def _heading(ap: str) -> str:
    text = cells.escape(ap)
    heading = heading_of(text)
    return text if heading.role in ("named", "unknown") and heading.text == text else f"'{text}"


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return cells.escape(value)
    if isinstance(value, tuple):
        return " ".join(map(str, value))
    if isinstance(value, dict):
        return json.dumps(value, separators=(",", ":")).replace(";", r"\u003b")
    return None if value is None else tidy(value)


def _joined(row: list[Any], delimiter: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=delimiter).writerow(row)
    return line.getvalue().removesuffix("\r\n")
