"""A table as a spreadsheet saves it: its header among the titles, its columns and its rows."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, filterfalse, islice
from typing import Any

from flocate.errors import FlocateError
from flocate.scans import cells
from flocate.scans.headings import DEGREES, Heading, heading_of, key_of
from flocate.scans.lines import Lines
from flocate.scans.options import ReadOptions
from flocate.scans.scan import Scan
from flocate.scans.values import Memo, is_missing, shown

MAX_TITLE_LINES = 50
MAX_COLUMNS = 50_000
_MAX_BREAKS_IN_ROW = 20

_DELIMITERS = ",;\t|"
_SPLIT_WRONGLY = re.compile(f"[{_DELIMITERS}]|^'")
_NEGATIVE = re.compile(r"\s*[-−]\d[\d.,]*\s*")
_METRES_IN = {"cm": 0.01, "mm": 0.001, "ft": 0.3048, "feet": 0.3048, "km": 1000.0}
_METRES = ("", "m", "metre", "metres", "meter", "meters")
_UNITS = {"dbm", "db", "deg", "degrees", "px", *_METRES[1:], *_METRES_IN}
_TEXT_ROLES = ("building", "room", "device", "device_type", "walk")
_VALUE_ROLES = ("x", "y", "floor", "time", "date", "freq", "bands")
_LONG_ROLES = ("ap", "signal", "ssid", "scan")


class Table:
    def __init__(self, lines: Lines, options: ReadOptions) -> None:
        self.lines = lines
        self._stated = {key_of(name): role for name, role in options.columns}
        self._header_line, self.delimiter = self._find_header()
        lines.rewind(self._header_line - 1)
        self._header = self.split(next(lines))
        self.headings = [self._heading(cell) for cell in self._header]
        if absent := self._stated.keys() - set(map(key_of, self._header)):
            raise FlocateError(f"no column is headed {shown(min(absent))}. Check --column.")
        self.at = self._assign_roles()  # role -> column
        self.long = "ap" in self.at and "signal" in self.at
        self._take_units_row()

        used = {*self.at.values()}
        self.ignored = [
            column
            for column, heading in enumerate(self.headings)
            if column not in used and heading.role != "ignore"
        ]
        if not self.long:
            self.ignored = [
                i for i in self.ignored if self.headings[i].role not in ("named", "unknown")
            ]
        self._texts = [
            (role, self.at[role], Memo(self._label_reader(role)))
            for role in _TEXT_ROLES
            if role in self.at
        ]
        self._values = [(role, self.at[role]) for role in _VALUE_ROLES if role in self.at]

    @property
    def degrees(self) -> bool:
        """Whether the headings say that positions are latitudes and longitudes."""
        axes = [self.headings[self.at[axis]] for axis in "xy" if axis in self.at]
        return any(axis.key in DEGREES or axis.unit.startswith("deg") for axis in axes)

    def split(self, line: str) -> list[str]:
        """The cells of the row that starts on this line."""
        if '"' not in line:
            return line.rstrip("\n").split(self.delimiter)
        more = islice(self.lines, _MAX_BREAKS_IN_ROW)
        try:
            return _parse(chain([line], more), self.delimiter)
        except csv.Error:
            raise FlocateError("a quoted cell does not end properly. Check its quotes.") from None

    def row(self, line: str) -> list[str] | None:
        """One cell for each column; None if the row is empty, a remark, a total or a header."""
        row, width = self.split(line), len(self.headings)
        first = next(filter(None, map(str.strip, row)), "")
        if is_missing(first) and all(map(is_missing, row)):
            return None
        if row == self._header or cells.TOTAL.fullmatch(first):
            return None
        if len(row) != width and first.startswith(("#", "```")):
            return None
        if len(row) > width and not "".join(row[width:]).strip():
            del row[width:]
        if len(row) < width and not "".join(self._header[len(row) :]).strip():
            row += [""] * (width - len(row))
        if len(row) != width:
            raise FlocateError(
                f"the row has {len(row)} cells and the header has {width}. Complete or delete the "
                f"row, and put quotes around any cell with {self.delimiter!r} in it."
            )
        return row

    def labels(self, row: Sequence[str]) -> dict[str, Any]:
        labels: dict[str, Any] = {role: row[column] for role, column in self._values}
        for role, column, text in self._texts:
            labels[role] = text[row[column]]
        if not is_missing(date := labels.get("date", "")):
            time = labels.get("time", "").strip()
            if re.match(r"\d\d?:", time) or not time:
                labels["time"] = f"{date.strip()} {time}"
        return labels

    def in_metres(self, scans: list[Scan]) -> list[Scan]:
        """The scans with their positions converted from the unit in the headings."""
        units = [self.headings[self.at[axis]].unit for axis in "xy" if axis in self.at]
        if self.degrees or all(unit in _METRES for unit in units):
            return scans
        if len(set(units)) > 1 or units[0] not in _METRES_IN:
            raise FlocateError(f"x and y are in {shown(max(units))}. Convert them to metres.")
        scale = _METRES_IN[units[0]]
        return [
            scan
            if scan.x is None or scan.y is None
            else replace(scan, x=round(scan.x * scale, 6), y=round(scan.y * scale, 6))
            for scan in scans
        ]

    def ignored_columns(self) -> str:
        names = [shown(self.headings[column].text) for column in sorted(self.ignored)]
        more = f" and {len(names) - 5} more" if len(names) > 5 else ""
        return f"the column{'s' * (len(names) > 1)} {', '.join(names[:5])}{more}"

    def _heading(self, cell: str) -> Heading:
        heading = heading_of(cell)
        if self._stated and (role := self._stated.get(key_of(cell))):
            return heading._replace(role=role, rank=-1)
        return heading

    def _find_header(self) -> tuple[int, str]:
        """The line and delimiter that give the most known headings, and then the most cells."""
        best, found = (0, 1), None
        for line in islice(self.lines, MAX_TITLE_LINES):
            if max(map(line.count, _DELIMITERS)) >= MAX_COLUMNS:
                raise FlocateError(f"there are over {MAX_COLUMNS:,} columns. Use a scan log.")
            rows = {mark: _cells(line, mark) for mark in _DELIMITERS if mark in line}
            widest = max([[], *rows.values()], key=len)
            if any(map(_NEGATIVE.fullmatch, widest)):
                if best[0] > 2:
                    break
                continue
            for mark, row in rows.items():
                ends = filterfalse(_SPLIT_WRONGLY.search, row[:100] + row[100:][-50:])
                roles = [self._heading(cell).role for cell in ends]
                score = (len(roles) - roles.count("unknown"), len(row))
                if score > best and (score[0] or not all(map(_is_number, row))):
                    best, found = score, (self.lines.number, mark)
        self.lines.number = 0
        if not found:
            raise FlocateError(
                "this is neither a scan log nor a table with a header. Give a table a first row "
                "that names its columns, such as x,y,room and each access point."
            )
        return found

    def _assign_roles(self) -> dict[str, int]:
        roles = {heading.role for heading in self.headings}
        if "ap" in roles and "signal" not in roles and "named" not in roles:
            self.headings = [  # Android calls the signal "level"
                heading._replace(role="signal") if heading.key == "level" else heading
                for heading in self.headings
            ]
            roles = {heading.role for heading in self.headings}
        wanted = _TEXT_ROLES + _VALUE_ROLES + (_LONG_ROLES if {"ap", "signal"} <= roles else ())
        at: dict[str, int] = {}
        for column, heading in sorted(enumerate(self.headings), key=lambda pair: pair[1].rank):
            if heading.role in wanted:
                rival = self.headings[at.setdefault(heading.role, column)]
                if at[heading.role] != column and rival.rank == heading.rank:
                    raise FlocateError(f"two columns hold {heading.role}. Delete one of them.")
        if ("x" in at) != ("y" in at):
            raise FlocateError(
                "only one of x and y has a column. Name the other, as in --column HEADING=y."
            )
        return at

    def _take_units_row(self) -> None:
        """A row under the header that has units where numbers belong."""
        start = self.lines.number
        row = self.split(next(self.lines, ""))
        numeric = [i for i, heading in enumerate(self.headings) if heading.role not in _TEXT_ROLES]
        keys = [key_of(row[i]) for i in numeric] if len(row) == len(self.headings) else []
        if _UNITS.intersection(keys) and not re.search(r"\d", "".join(keys)):
            for column, key in zip(numeric, keys, strict=True):
                self.headings[column] = self.headings[column]._replace(unit=key)
        else:
            self.lines.rewind(start)

    def _label_reader(self, role: str) -> Callable[[str], str | None]:
        key = self.headings[self.at[role]].key
        read = partial(cells.label, numbered=role != "room" or key.endswith("id"))
        # UJIIndoorLoc's validation file has 0 for every space and user. Its phone 0 is a phone.
        if key in ("spaceid", "userid") and any(h.key == "spaceid" for h in self.headings):
            return lambda cell: None if read(cell) == "0" else read(cell)
        return read


def _parse(lines: Iterator[str], delimiter: str) -> list[str]:
    return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), [])


def _cells(line: str, delimiter: str) -> list[str]:
    """The cells with something in them, if the line can be split so."""
    try:
        return list(filter(str.strip, _parse(iter([line]), delimiter)))
    except csv.Error:
        return []


def _is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[\s\d.,+-]+", cell))
