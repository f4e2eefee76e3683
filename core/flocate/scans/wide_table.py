"""A table with a row for each scan and a column for each access point."""

import re
from collections import Counter
from itertools import accumulate, chain
from typing import cast

from flocate.errors import FlocateError
from flocate.scans import cells
from flocate.scans.builder import Builder
from flocate.scans.lines import MAX_SCANS
from flocate.scans.table import Table
from flocate.scans.values import shown

_NAME_THEM = "give --column HEADING=ap --column HEADING=signal"


def read(table: Table, builder: Builder) -> None:
    table.lines.allow(MAX_SCANS)
    signals = _Signals(table, builder)
    for line in table.lines:
        if found := signals.of_sparse_line(line):
            builder.add(found[0], table.labels(found[1]))
        elif row := table.row(line):
            builder.add(signals.of_row(row), table.labels(row))
    aps = signals.drop_other_columns()
    if len(aps) == 1 and table.ignored and table.headings[aps[0]].role == "unknown":
        raise FlocateError(
            f"only {shown(table.headings[aps[0]].text)} holds signals. If each row is one reading, "
            f"{_NAME_THEM}; if not, give --column HEADING=ignore for {table.ignored_columns()}."
        )


class _Signals:
    """An access point's name can be any text, so a column with an unknown heading is one if it
    holds signals."""

    def __init__(self, table: Table, builder: Builder) -> None:
        self._table, self._builder = table, builder
        self._names = _names_by_column(table, builder)
        self._strays: Counter[int] = Counter()  # column -> its cells that are no signals
        self._first_stray: dict[int, tuple[int, FlocateError]] = {}

        self._start, self._end = min(self._names), max(self._names) + 1
        self._block = list(self._names.values())
        self._filler: str | None = None  # the delimiter and the usual "not heard", once seen
        self._reading = re.compile("")

    def of_row(self, row: list[str]) -> dict[str, float]:
        rss, known = {}, self._builder.signals
        for column, name in self._names.items():
            try:
                dbm = known[row[column]]
            except FlocateError as error:
                self._stray(column, error)
                continue
            if dbm:
                rss[name] = dbm
            elif self._filler is None and len(self._block) == self._end - self._start:
                self._filler = self._table.delimiter + row[column]
                mark, unheard = re.escape(self._table.delimiter), re.escape(row[column])
                self._reading = re.compile(f"{mark}(-[^{mark}]*)(?![^{mark}])(?<!{mark}{unheard})")
        return rss

    def of_sparse_line(self, line: str) -> tuple[dict[str, float], list[str]] | None:
        """The readings, and a row that has the labels; None if the line is at all unusual.

        Nearly all cells say "not heard". This compares them in one step, and counts columns by the
        length of the gaps between readings, so that the cost follows what was heard.
        """
        if self._filler is None or '"' in line or len(self._block) < 20:
            return None
        mark, after = self._table.delimiter, len(self._table.headings) - self._end
        *head, rest = line.rstrip("\n").split(mark, self._start)
        block, *tail = rest.rsplit(mark, after)
        pieces = self._reading.split(mark + block)
        gaps, heard = pieces[::2], pieces[1::2]
        if not heard or (len(head), len(tail)) != (self._start, after):
            return None
        if "".join(gaps) != self._filler * (len(self._block) - len(heard)):
            return None
        step, block_names = len(self._filler), self._block
        ends = enumerate(accumulate(map(len, gaps[:-1])))
        try:
            signals = list(map(self._builder.signals.__getitem__, heard))
        except FlocateError:
            return None
        if not all(signals) or (head and cells.TOTAL.fullmatch(head[0])):
            return None
        rss = dict(zip([block_names[i + end // step] for i, end in ends], signals, strict=True))
        return cast(dict[str, float], rss), head + block_names + tail

    def drop_other_columns(self) -> list[int]:
        """Returns the columns kept. One of mostly signals has a mistake in it, and is refused."""
        scans = self._builder.scans
        heard = Counter(chain.from_iterable(scan.rss for scan in scans if self._strays))
        for column, strays in self._strays.items():
            name = self._names[column]
            if heard[name] >= strays or len(self._strays) == len(self._names):
                self._table.lines.number, error = self._first_stray[column]
                raise error
            self._table.ignored.append(column)
        if others := {self._names[column] for column in self._strays} & heard.keys():
            for scan in scans:
                for name in others & scan.rss.keys():
                    del cast(dict[str, float], scan.rss)[name]
        return [column for column in self._names if column not in self._strays]

    def _stray(self, column: int, error: FlocateError) -> None:
        heading = self._table.headings[column]
        if column not in self._strays:
            where = f"in column {shown(heading.text)}, {error}"
            if heading.role == "named":
                raise FlocateError(where)
            hint = " If the column is no access point's, give --column HEADING=ignore."
            self._first_stray[column] = self._table.lines.number, FlocateError(where + hint)
        self._strays[column] += 1


def _names_by_column(table: Table, builder: Builder) -> dict[int, str]:
    headings = table.headings
    named = any(heading.role == "named" for heading in headings)
    published = any(heading.key in ("buildingid", "ecoord") for heading in headings)
    columns: dict[str, int] = {}
    for column, heading in enumerate(headings):
        if heading.role == "unknown" and named and builder.options.quality:
            table.ignored.append(column)  # any count or percentage would pass for a quality
        elif heading.role in ("named", "unknown"):
            text = cells.unescape(heading.text)
            if published and re.fullmatch(r"(?i)(wap|mac)\d+", text):
                text = text.upper()
            name = builder.names[text]
            if name and columns.setdefault(name, column) != column:
                raise FlocateError(f"two columns are headed {shown(name)}. Merge or rename them.")
    if not columns:
        raise FlocateError(
            "no column holds signals. Head one with each access point's name; or, if each row "
            f"is one reading, {_NAME_THEM}."
        )
    return {column: name for name, column in columns.items()}
