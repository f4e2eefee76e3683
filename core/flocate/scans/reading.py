"""Tells a file's format from its content, whatever it is called, and reads it."""

from collections.abc import Callable
from pathlib import Path

from flocate.errors import FlocateError
from flocate.scans import doubts, find3, log, long_table, whereami, wide_table
from flocate.scans.builder import Builder
from flocate.scans.lines import MAX_SCANS, Lines, open_lines
from flocate.scans.options import ReadOptions
from flocate.scans.scan import Scan
from flocate.scans.table import Table
from flocate.scans.values import json_object


def read(path: Path, options: ReadOptions, note: Callable[[str], None]) -> list[Scan]:
    builder = Builder(options)
    if path.is_dir():
        whereami.read(path, builder)
        if not builder.scans:
            raise FlocateError(f"{path} holds no scans. Check that it is the right folder.")
        return builder.finish()

    with open_lines(path, options.encoding) as lines:
        table = _read_lines(lines, builder, note)
        scans = builder.finish()
        if not scans:
            raise FlocateError("there are no scans in it. Check that it is the right file.")
        if table and builder.counted_times:
            doubts.refuse_serial_dates(scans, options)
        scans = doubts.drop_filler(scans, options, bool(table and not table.long), note)
        return doubts.to_metres(
            table.in_metres(scans) if table else scans, options, bool(table and table.degrees)
        )


def _read_lines(lines: Lines, builder: Builder, note: Callable[[str], None]) -> Table | None:
    first = next(filter(_holds_data, lines), "").lstrip()
    lines.rewind()
    if "\0" in first:
        raise UnicodeError
    if first.startswith("[") and first[1:].lstrip()[:1] in ("", "{", "[", "]"):
        raise FlocateError("this is a JSON array. Put one object on each line: jq -c '.[]'.")
    if first and not first.startswith("{"):
        table = Table(lines, builder.options)
        if table.delimiter != ",":
            builder.numbers.usual_marks = ".,"
        (long_table if table.long else wide_table).read(table, builder)
        if table.ignored:
            note(f"ignored {table.ignored_columns()} (--column says what a column holds)")
        return table

    lines.allow(MAX_SCANS)
    for line in filter(_holds_data, lines):
        entry = json_object(line)
        (find3 if find3.is_fingerprint(entry) else log).add(builder, entry)
    return None


def _holds_data(line: str) -> bool:
    return not line.isspace() and not line.startswith(("# ", "//", "```")) and line != ""
