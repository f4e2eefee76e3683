"""Measure a model's accuracy on labelled scans, and plot its errors.

Each scan is located by itself, with no tracking. Use scans that the model was not trained on, from
another day or other places: its own survey flatters it.
"""

import argparse
import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from operator import attrgetter
from pathlib import Path

from flocate.errors import FlocateError
from flocate.evaluation import Accuracy, errors_of, measure, measure_by, plots
from flocate.evaluation.accuracy import level_name, level_order
from flocate.fix import Fix
from flocate.locator import Locator
from flocate.scans import Scan
from flocate.text import printable
from flocate_cli import scan_files
from flocate_cli.progress import Progress

_COLUMNS = {
    "scans": ("scans", "{:,}"),
    "mean": ("mean", "{:.2f} m"),
    "median": ("median", "{:.2f} m"),
    "p75": ("75th", "{:.2f} m"),
    "p95": ("95th", "{:.2f} m"),
    "floor_rate": ("floor", "{:.1%}"),
    "room_rate": ("room", "{:.1%}"),
    "radius_rate": ("in radius", "{:.1%}"),
    "ok_rate": ("ok", "{:.1%}"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("scans", type=Path, metavar="SCANS", help="a scan log or a table, with true places")
    add("--model", type=Path, metavar="FILE", required=True, help="a .npz, .tflite or .onnx model")
    add("--out", type=Path, metavar="DIR", help="where the plots go (default: beside the model)")
    add("--json", action="store_true", help="print the figures as one JSON object")
    scan_files.add_options(parser)


def run(args: argparse.Namespace) -> None:
    locator = Locator.open(args.model)
    found = scan_files.read(args.scans, args)
    scans = [scan for scan in found if scan.labelled or scan.floor is not None or scan.building]
    if not scans:
        raise FlocateError(
            f"No scan in {args.scans} says where it was taken, so there is nothing to score. "
            "To locate them, use `flocate locate --replay`."
        )
    with Progress() as progress:
        counted = scan_files.counted(scans, "locating", progress)
        fixes = [locator.locate(scan.rss, scan.bands) for scan in counted]
    if all(fix.status == "unknown" for fix in fixes):
        raise FlocateError(
            f"{args.model} knows no access point in {args.scans}. Check that both are of one site."
        )

    total, unlabelled = measure(scans, fixes), len(found) - len(scans)
    levels = measure_by(lambda scan: (scan.building, scan.floor), scans, fixes)
    kind = "device" if any(scan.device for scan in scans) else "device_type"
    devices = measure_by(attrgetter(kind), scans, fixes)
    by_level = sorted(levels.items(), key=lambda row: level_order(row[0]))
    by_device = sorted(devices.items(), key=lambda row: (len(row[0] or ""), row[0] or ""))
    written = _plot(scans, fixes, args) if total.mean is not None else []

    if args.json:
        report = asdict(total) | {
            "unlabelled": unlabelled,
            "by_floor": [{"building": b, "floor": f} | asdict(row) for (b, f), row in by_level],
            "by_device": [{"device": None, kind: name} | asdict(row) for name, row in by_device],
            "plots": [str(path) for path in written],
        }
        print(json.dumps(report, indent=2))
        return
    sections = [
        [(level_name(*level), row) for level, row in by_level],
        [(f"{kind.replace('_', ' ')} {name or 'not given'}", row) for name, row in by_device],
    ]
    print(_table(total, [rows for rows in sections if len(rows) > 1]), end="\n\n")
    if total.unplaced and total.mean is not None:
        print(f"Scans with no position: {total.unplaced:,}. Each counts as the worst error.")
    if unlabelled:
        print(f"Scans with no label, which were left out: {unlabelled:,}.")
    if written:
        print("Plots:", *written)


def _plot(scans: Sequence[Scan], fixes: Sequence[Fix], args: argparse.Namespace) -> list[Path]:
    errors = [error for error in errors_of(scans, fixes) if error is not None]
    folder = args.out or args.model.parent
    drawings = {
        folder / "error-cdf.svg": plots.error_cdf({args.model.name: errors}),
        folder / "error-map.svg": plots.error_map(scans, fixes),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for path, svg in drawings.items():
            path.write_text(svg, encoding="utf-8")
    except OSError as error:
        if args.out:
            raise
        print(f"No plots: {folder}: {error.strerror}. Give --out DIR.", file=sys.stderr)
        return []
    return list(drawings)


def _table(total: Accuracy, sections: list[list[tuple[str, Accuracy]]]) -> str:
    columns = {key: column for key, column in _COLUMNS.items() if getattr(total, key) is not None}
    width = max((len(name) for rows in sections for name, _ in rows), default=0) + 3

    def line(name: str, row: Accuracy) -> str:
        values = [(getattr(row, key), form) for key, (_, form) in columns.items()]
        cells = ("-" if value is None else form.format(value) for value, form in values)
        return printable(name).ljust(width) + "".join(cell.rjust(10) for cell in cells)

    header = " " * width + "".join(title.rjust(10) for title, _ in columns.values())
    blocks = [[header, line("all", total)], *([line(*row) for row in rows] for rows in sections)]
    return "\n\n".join("\n".join(block) for block in blocks)
