"""The options of every command that takes a file of scans."""

import argparse
import io
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from flocate.scans import ReadOptions, Scan, read_scans
from flocate.scans.quality import SCALES
from flocate_cli.progress import Progress

_SCANS_PER_STEP = 1000
_MEANINGS = (
    *("x", "y", "floor", "building", "room", "time", "date", "device", "device_type", "walk"),
    *("ap", "signal", "scan", "freq", "ignore"),
)


def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for files that can be read in more than one way")
    group.add_argument(
        "--not-heard",
        type=_not_heard,
        metavar="VALUE",
        help='the signal that means "not heard", as in --not-heard=-110; or none',
    )
    group.add_argument(
        "--quality", choices=SCALES, help="the scale of signals that are not written as dBm"
    )
    positions = group.add_mutually_exclusive_group()
    positions.add_argument(
        "--origin",
        type=_origin,
        metavar="LAT,LON",
        help="positions are degrees; measure them in metres east and north of this point",
    )
    positions.add_argument(
        "--metres", action="store_true", help="positions are metres, though they look like degrees"
    )
    group.add_argument(
        "--dates",
        choices=("day-first", "month-first", "serial", "seconds"),
        help="how times are written; serial is a spreadsheet's count of days",
    )
    group.add_argument("--decimal", choices=("point", "comma"), help="the decimal mark")
    group.add_argument(
        "--column",
        type=_column,
        action="append",
        default=[],
        metavar="HEADING=MEANING",
        help=f"what a table's column holds: {', '.join(_MEANINGS)}; may be repeated",
    )
    group.add_argument(
        "--encoding",
        type=_encoding,
        default="utf-8-sig",
        metavar="NAME",
        help="such as cp1252 or utf-16 (default: UTF-8)",
    )


def read(path: Path, args: argparse.Namespace) -> list[Scan]:
    options = ReadOptions(
        not_heard=args.not_heard,
        quality=args.quality,
        origin=args.origin,
        metres=args.metres,
        dates=args.dates,
        decimal=args.decimal,
        columns=tuple(args.column),
        encoding=args.encoding,
    )
    return read_scans(path, options, lambda note: print(f"{path}: {note}", file=sys.stderr))


def counted(scans: Sequence[Scan], stage: str, progress: Progress) -> Iterator[Scan]:
    """The scans, with a progress bar that follows whoever takes them."""
    for start in range(0, len(scans), _SCANS_PER_STEP):
        progress(stage, start, len(scans))
        yield from scans[start : start + _SCANS_PER_STEP]


def _not_heard(text: str) -> tuple[float, ...]:
    try:
        return () if text == "none" else tuple(map(float, text.split(",")))
    except ValueError:
        raise argparse.ArgumentTypeError("give a number, such as -110, or none") from None


def _origin(text: str) -> tuple[float, float]:
    try:
        latitude, longitude = map(float, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError("give two numbers, such as 51.501,-0.142") from None
    return latitude, longitude


def _column(text: str) -> tuple[str, str]:
    heading, _, meaning = text.rpartition("=")
    if not heading or meaning not in _MEANINGS:
        raise argparse.ArgumentTypeError(f"give HEADING= and one of {', '.join(_MEANINGS)}")
    return heading, meaning


def _encoding(name: str) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(), name).encoding
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name!r} is no encoding that Python knows") from None
