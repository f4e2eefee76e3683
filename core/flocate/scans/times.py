"""Times as Unix seconds, from numbers and from dates written as text. No zone means UTC."""

import re
from datetime import datetime, timezone

from flocate.errors import FlocateError
from flocate.scans.values import shown

LATEST = 7_258_118_400.0  # the year 2200
ORDERS = ("day-first", "month-first")

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = re.compile(
    r"(?:^|[ t_,]+)(\d\d?):(\d\d)(?::(\d\d(?:[.,]\d+)?))? ?([ap]m)?"
    r" ?(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?$"
)
_DATE = re.compile(r"(?:[a-z]{3,9},? )?(\w+)([-/. ]) ?(\w+)[-/., ] ?(\d{1,4})", re.ASCII)
_COMPACT = re.compile(r"(20[0-4]\d)([01]\d)([0-3]\d)(?:[t_ -]?(\d\d)(\d\d)(\d\d)z?)?")
_SERIAL_OF_1970 = 25_569  # spreadsheets count days from the end of 1899


def from_number(number: float, dates: str | None) -> float:
    """Seconds; or milli-, micro- or nanoseconds, where seconds would be centuries from now."""
    seconds = round((number - _SERIAL_OF_1970) * 86_400, 3) if dates == "serial" else number
    for per_second in (1, 1e3, 1e6, 1e9):
        if (0 if per_second == 1 else 1e8) <= seconds / per_second < LATEST:
            return seconds / per_second
    raise FlocateError(f"{number:g} is not between 1970 and 2200. Give Unix seconds.")


def could_be_serial(seconds: float) -> bool:
    return 36_526 <= seconds < 73_051  # the years 2000 to 2099


def is_date(text: str) -> bool:
    """Whether a time is written as something other than a count."""
    return bool(_COMPACT.fullmatch(text) or re.search(r":|\w[-/ ]\w.*[-/ ]\w|\..*\.|t\d", text))


def from_text(text: str) -> dict[str, float]:
    """The time under each of the `ORDERS` in which the text makes sense."""
    if compact := _COMPACT.fullmatch(text):
        text = "{}-{}-{} {}:{}:{}".format(*compact.groups("00"))
    clock = _CLOCK.search(text)
    date = text[: clock.start()] if clock else text
    found = {}
    for order in ORDERS:
        try:
            day = _midnight(date, order) if date else 0.0
            found[order] = day + (_since_midnight(clock) if clock else 0.0)
        except (ValueError, OverflowError):
            continue
    if not found or not all(0 <= seconds < LATEST for seconds in found.values()):
        raise FlocateError(f"{shown(text)} is not a date. Write it like 2024-03-14 10:00:05.")
    return found


def _midnight(date: str, order: str) -> float:
    match = _DATE.fullmatch(date)
    if not match:
        raise ValueError
    day, mark, month, year = match.groups()
    if len(day) == 4 and day.isdigit():
        day, year = year, day
    elif day.isalpha() or (order == "month-first" and month.isdigit() and mark != "."):
        day, month = month, day
    number = int(month) if month.isdigit() else _MONTHS.index(month[:3]) + 1
    century = 2000 if len(year) == 2 else 0
    return datetime(int(year) + century, number, int(day), tzinfo=timezone.utc).timestamp()


def _since_midnight(clock: re.Match[str]) -> float:
    hours, minutes, seconds, half, sign, zone_hours, zone_minutes = clock.groups("0")
    hour = int(hours) if half == "0" else int(hours) % 12 + 12 * (half == "pm")
    second = float(seconds.replace(",", "."))
    if hour > 24 or int(minutes) > 59 or second >= 61:
        raise ValueError
    ahead = (60 * int(zone_hours) + int(zone_minutes)) * (-1 if sign == "-" else 1)
    return 60 * (60 * hour + int(minutes) - ahead) + second
