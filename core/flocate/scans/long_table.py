"""A table with a row for each reading. Rows that agree on their labels are one scan."""

import unicodedata
from typing import Any, NamedTuple

from flocate.errors import FlocateError
from flocate.scans import cells
from flocate.scans.builder import Builder
from flocate.scans.lines import MAX_SCANS
from flocate.scans.table import Table
from flocate.scans.values import Memo, is_missing, shown

_NUMBER_THEM = "Number the scans in a column headed scan, or name one: --column HEADING=scan."


class _Group(NamedTuple):
    line: int
    labels: dict[str, Any]
    rss: dict[str, float]
    freq: dict[str, str]


def read(table: Table, builder: Builder) -> None:
    groups = _group_rows(table, builder)
    aps = {name for group in groups for name in group.rss}
    lone = sum(len(group.rss) == 1 for group in groups)
    if "scan" not in table.at and len(aps) > 1 and lone > max(0.8 * len(groups), 3):
        raise FlocateError(f"nearly every reading has a time or place of its own. {_NUMBER_THEM}")
    for group in groups:
        table.lines.number = group.line
        builder.add(group.rss, {**group.labels, "freq": group.freq})
    table.lines.number = 0


def _group_rows(table: Table, builder: Builder) -> list[_Group]:
    at = table.at
    numbered = "scan" in at
    # Within a numbered scan, each reading may have its own time.
    per_reading = ("ap", "signal", "ssid", "freq", *(("time", "date") if numbered else ()))
    shared = [column for role, column in at.items() if role not in per_reading]
    names = Memo(lambda cell: builder.names[cells.label(cell, numbered=False) or ""])
    ap, signal, ssid, freq = at["ap"], at["signal"], at.get("ssid"), at.get("freq")
    tidied = Memo(lambda key: tuple(unicodedata.normalize("NFKC", cell).strip() for cell in key))

    groups: dict[Any, _Group] = {}
    moments: dict[Any, Any] = {}  # a scan's number, time and device -> its group's key
    for row in filter(None, map(table.row, table.lines)):
        key = tidied[tuple(map(row.__getitem__, shared))]
        if key not in groups:
            if groups and shared and all(map(is_missing, key)):
                raise FlocateError("the row has a reading but no scan. Fill its labels down.")
            if len(groups) == MAX_SCANS:
                raise FlocateError(f"there are over {MAX_SCANS:,} scans. Split the file.")
            groups[key] = _Group(table.lines.number, labels := table.labels(row), {}, {})
            if numbered and not is_missing(labels.get("time")):
                moment = (row[at["scan"]], labels["time"], labels.get("device"))
                if moments.setdefault(moment, key) != key:
                    raise FlocateError("the rows of one scan differ in a label. Make them agree.")
        group, name, dbm = groups[key], names[row[ap]], builder.signals[row[signal]]
        if not (name and dbm) or (ssid is not None and row[ssid].rstrip().endswith("_nomap")):
            continue
        if name in group.rss:
            if not numbered or table.labels(row).get("time") != group.labels.get("time"):
                raise FlocateError(f"{shown(name)} is heard twice in one scan. {_NUMBER_THEM}")
            dbm = max(dbm, group.rss[name])
        group.rss[name] = dbm
        if freq is not None:
            group.freq[name] = row[freq]
    return list(groups.values())
