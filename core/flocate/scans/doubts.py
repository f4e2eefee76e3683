"""What no single line shows: a weak signal that stands for "not heard", degrees, serial dates."""

from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from typing import Any

from flocate.errors import FlocateError
from flocate.scans import times
from flocate.scans.options import ReadOptions
from flocate.scans.scan import Scan
from flocate.site import Pin

NOISE_FLOOR_DBM = -100  # WiFi radios hear next to nothing below this
_TINY_EXTENT = 0.05  # in metres, no survey; in degrees, a campus
_FARTHEST_FROM_ORIGIN = 50_000  # metres


def drop_filler(
    scans: list[Scan], options: ReadOptions, wide: bool, note: Callable[[str], None]
) -> list[Scan]:
    """Real signals thin out towards the weakest. A heap there is the file's "not heard"."""
    if options.not_heard is not None or any(scan.freq for scan in scans):
        return scans  # an access point whose channel is known was really heard
    counts = Counter(chain.from_iterable(scan.rss.values() for scan in scans))
    if not counts:
        return scans
    extreme = (max if options.quality else min)(counts)
    share = counts[extreme] / counts.total()
    aps = len(set(chain.from_iterable(scan.rss for scan in scans)))
    full = len(scans) > 1 and counts.total() == aps * len(scans)  # nothing else says "not heard"

    if options.quality:
        if full and share >= 0.3 and len(counts) >= 5:
            raise FlocateError(
                f'{share:.0%} of the signals are the highest. If it means "not heard", name it, '
                "as in --not-heard=100; if not, give --not-heard=none."
            )
    elif extreme <= NOISE_FLOOR_DBM:
        heaped = counts[extreme] > 1 and share >= (0.05 if full else 0.2)
        if heaped or (full and extreme <= NOISE_FLOOR_DBM - 5):
            note(f'read {extreme:g} as "not heard" (--not-heard=none keeps it as a signal)')
            return [
                replace(scan, rss={ap: dbm for ap, dbm in scan.rss.items() if dbm != extreme})
                for scan in scans
            ]
    elif full and extreme <= -90 and len(counts) >= 20 and share >= (0.15 if wide else 0.5):
        raise FlocateError(
            f'{share:.0%} of the signals are {extreme:g}. If that means "not heard", give '
            f"--not-heard={extreme:g}; if not, give --not-heard=none."
        )
    return scans


def to_metres(scans: list[Scan], options: ReadOptions, headed_as_degrees: bool) -> list[Scan]:
    """Positions in degrees need an origin, and every file of a site needs the same one."""
    if options.origin:
        origin = Pin(0, 0, *options.origin)
        origin.check()
        return [_projected(scan, origin) for scan in scans]
    levels: dict[Any, set[tuple[float, float]]] = defaultdict(set)
    for scan in scans:
        if scan.x is not None and scan.y is not None:
            if options.metres or max(abs(scan.x), abs(scan.y)) > 180:
                return scans
            levels[scan.building, scan.floor].add((scan.x, scan.y))
    axes = [axis for points in levels.values() for axis in zip(*points, strict=True)]
    extent = max((max(axis) - min(axis) for axis in axes), default=0)
    if levels and (headed_as_degrees or 0 < extent < _TINY_EXTENT):
        longitude, latitude = min(chain.from_iterable(levels.values()))
        raise FlocateError(
            f"the positions look like degrees. If they are, give --origin={latitude:.3f},"
            f"{longitude:.3f} (the same for all of a site's files); if not, give --metres."
        )
    return scans


def refuse_serial_dates(scans: list[Scan], options: ReadOptions) -> None:
    known = [scan.time for scan in scans if scan.time is not None]
    if not options.dates and known and all(map(times.could_be_serial, known)):
        raise FlocateError(
            f"the time {known[0]:g} could be a spreadsheet's count of days, or seconds. "
            "Give --dates serial or --dates seconds."
        )


def _projected(scan: Scan, origin: Pin) -> Scan:
    if scan.x is None or scan.y is None:
        return scan
    offset = origin.offset_to(scan.y, scan.x)
    if abs(offset) > _FARTHEST_FROM_ORIGIN or abs(scan.x) > 180:
        raise FlocateError(
            f"latitude {scan.y:g}, longitude {scan.x:g} is far from --origin. "
            "Give the origin's latitude first; in the file, x is the longitude."
        )
    return replace(scan, x=round(offset.real, 3), y=round(offset.imag, 3))
