"""Small SVG charts. Each function returns a whole document, with users' names escaped."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from html import escape
from statistics import fmean

from flocate.evaluation.accuracy import errors_of, level_name, level_order, same_level
from flocate.fix import Fix
from flocate.scans.scan import Scan
from flocate.site import Level, Site
from flocate.text import printable

Point = tuple[float, float]
_Spot = tuple[float, float, float, bool]  # x, y, error, on the wrong level

_LINE_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
_ERROR_COLOURS = ("#f5d63d", "#7ad151", "#22a884", "#2a788e", "#440154")  # viridis, small to large
_CDF_POINTS = 400
_PANEL, _GAP, _DOT = 400, 24, 6  # pixels; scans within a dot's width of each other share one


def lines(series: Mapping[str, Sequence[Point]], title: str, x_label: str, y_label: str) -> str:
    """A line for each series, on axes that include zero."""
    points = [point for line in series.values() for point in line]
    x_ticks, y_ticks = (_ticks([0, *(point[axis] for point in points)]) for axis in (0, 1))
    left, right, top, bottom = 60, 600, 44, 364

    def across(x: float) -> float:
        return left + (right - left) * (x - x_ticks[0]) / (x_ticks[-1] - x_ticks[0])

    def down(y: float) -> float:
        return bottom - (bottom - top) * (y - y_ticks[0]) / (y_ticks[-1] - y_ticks[0])

    body = [_text(left, 26, title, 'font-size="15" font-weight="bold"')]
    for x in x_ticks:
        body.append(_path([(across(x), top), (across(x), bottom)], "#e3e3e3"))
        body.append(_text(across(x), bottom + 18, f"{x:g}", 'text-anchor="middle"'))
    for y in y_ticks:
        body.append(_path([(left, down(y)), (right, down(y))], "#e3e3e3"))
        body.append(_text(left - 8, down(y) + 4, f"{y:g}", 'text-anchor="end"'))
    body.append(_text((left + right) / 2, bottom + 38, x_label, 'text-anchor="middle"'))
    upright = 'text-anchor="middle" transform="rotate(-90)"'
    body.append(_text(-(top + bottom) / 2, 18, y_label, upright))
    for i, (name, line) in enumerate(series.items()):
        colour, y = _LINE_COLOURS[i % len(_LINE_COLOURS)], top + 8 + 20 * i
        body.append(_path([(across(x), down(y)) for x, y in line], colour, 2))
        body.append(_path([(right + 16, y), (right + 36, y)], colour, 2))
        body.append(_text(right + 42, y + 4, name))
    return _document(right + 56 + 7 * max(map(len, series), default=0), bottom + 52, body)


def error_cdf(errors: Mapping[str, Sequence[float]], title: str = "Position error") -> str:
    """The axis ends near the 98th percentile, so that a few wild fixes do not squash the rest."""
    ranked = {name: sorted(values) for name, values in errors.items() if len(values)}
    end = _ticks([0, *(values[len(values) * 98 // 100] for values in ranked.values())])[-1]
    steps = [end * i / _CDF_POINTS for i in range(_CDF_POINTS + 1)]
    series = {
        name: [(x, 100 * bisect_right(values, x) / len(values)) for x in steps]
        for name, values in ranked.items()
    }
    return lines(series, title, "error (m)", "scans within this error (%)")


def error_map(scans: Sequence[Scan], fixes: Sequence[Fix], site: Site | None = None) -> str:
    """A panel for each level, with the mean error wherever scans were taken."""
    levels: dict[tuple[str | None, int | None], list[_Spot]] = defaultdict(list)
    for scan, fix, error in zip(scans, fixes, errors_of(scans, fixes), strict=True):
        if scan.x is not None and scan.y is not None and error is not None:
            spot = (scan.x, scan.y, error, not same_level(scan, fix))
            levels[scan.building, scan.floor].append(spot)
    errors = sorted(spot[2] for spots in levels.values() for spot in spots)
    step = _round_up(errors[len(errors) // 2] / 2 if errors else 1)
    limits = [step, 2 * step, 4 * step, 8 * step]

    columns = max(2, math.ceil(math.sqrt(len(levels))))
    width = _PANEL * (2 if len(levels) == 1 else 1)
    body = [_text(_GAP, 26, "Error where each scan was taken", 'font-size="15" font-weight="bold"')]
    body += _legend(limits)
    top = bottom = 72.0
    for i, key in enumerate(sorted(levels, key=level_order)):
        top = bottom if i % columns == 0 else top
        height, panel = _panel((site or Site()).level(*key), levels[key], limits, width)
        left = _GAP + i % columns * (width + _GAP)
        body.append(f'<g transform="translate({left} {top:.0f})">{"".join(panel)}</g>')
        bottom = max(bottom, top + height + _GAP)
    return _document(_GAP + columns * (_PANEL + _GAP), bottom, body)


def _legend(limits: list[float]) -> Iterator[str]:
    names = [*(f"under {limit:g} m" for limit in limits), f"{limits[-1]:g} m or more"]
    for i, name in enumerate([*names, "mostly the wrong floor"]):
        x = _GAP + 4 + 115 * i
        yield _dot(x, 48, _ERROR_COLOURS[i] if i < len(names) else "white", i == len(names))
        yield _text(x + 10, 52, name)


def _panel(
    level: Level, spots: list[_Spot], limits: list[float], width: int
) -> tuple[float, list[str]]:
    corners = [corner for room in level.rooms for corner in room.outline]
    xs, ys = zip(*corners, *(spot[:2] for spot in spots), strict=True)
    left, top, margin = min(xs), max(ys), 12
    wide, tall = max(xs) - left, top - min(ys)
    scale = min((width - 2 * margin) / max(wide, 1), 0.75 * width / max(tall, 1))  # pixels a metre
    height = 20 + tall * scale + 2 * margin + 16

    def pixel(x: float, y: float) -> Point:
        return (width - wide * scale) / 2 + (x - left) * scale, 20 + margin + (top - y) * scale

    bar = _round_up(width / 10 / scale)
    body = [
        _text(0, 12, level_name(level.building, level.floor), 'font-weight="bold"'),
        f'<rect y="20" width="{width}" height="{height - 20:.0f}" fill="#f6f6f6"/>',
        _path([(margin, height - 9), (margin + bar * scale, height - 9)], "#333333", 2),
        _text(margin + bar * scale + 5, height - 5, f"{bar:g} m"),
    ]
    for room in level.rooms:
        body.append(_path([pixel(*at) for at in (*room.outline, room.outline[0])], "#aaaaaa"))
    dots: dict[tuple[float, float], list[_Spot]] = defaultdict(list)
    for spot in spots:
        dots[spot[0] * scale // _DOT, spot[1] * scale // _DOT].append(spot)
    means = [[fmean(values) for values in zip(*dot, strict=True)] for dot in dots.values()]
    for x, y, error, wrong in sorted(means, key=lambda mean: mean[2]):
        body.append(_dot(*pixel(x, y), _ERROR_COLOURS[bisect_right(limits, error)], wrong >= 0.5))
    return height, body


def _round_up(value: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on, or of their tenths."""
    power = 10.0 ** math.floor(math.log10(max(value, 1e-6)))
    return next(step * power for step in (1, 2, 5, 10, 20) if step * power >= value)


def _ticks(values: Sequence[float]) -> list[float]:
    low, high = min(values), max(values)
    step = _round_up((high - low or 1) / 8)
    first = math.floor(low / step + 1e-9)
    return [i * step for i in range(first, max(math.ceil(high / step - 1e-9), first + 1) + 1)]


def _dot(x: float, y: float, colour: str, ringed: bool) -> str:
    ring = ' stroke="#e00000" stroke-width="1.6"' if ringed else ""
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3.6" fill="{colour}"{ring}/>'


def _path(points: Sequence[Point], colour: str, width: int = 1) -> str:
    pairs = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{pairs}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(printable(text))}</text>'


def _document(width: float, height: float, body: list[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" font-family="sans-serif" font-size="12" '
        'fill="#222222">\n<rect width="100%" height="100%" fill="white"/>\n'
        + "\n".join(body)
        + "\n</svg>\n"
    )
