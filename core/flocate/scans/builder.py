"""From fields as a file has them to checked scans. Every format goes through here."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, cast

from flocate.errors import FlocateError
from flocate.scans import times
from flocate.scans.names import PLACEHOLDERS, canonical
from flocate.scans.options import DEFAULTS, ReadOptions
from flocate.scans.quality import SCALES
from flocate.scans.scan import STRONGEST_DBM, WEAKEST_DBM, Scan
from flocate.scans.values import Memo, Numbers, is_missing, json_object, shown, text_of
from flocate.site import FARTHEST_METRES, HIGHEST_FLOOR

_UNIT = re.compile(r"(?i)(?<=\d) ?(dbm?|mhz|ghz)\s*$")


class Builder:
    """Collects one file's scans."""

    def __init__(self, options: ReadOptions = DEFAULTS) -> None:
        self.options = options
        self.numbers = Numbers(options.decimal)
        self.names = Memo(_name_of)  # None for a placeholder
        self.signals = Memo(self._signal)  # dBm, or None for "not heard"
        self.scans: list[Scan] = []
        self.counted_times = False  # whether any time was a number

        # No radio reports 0 dBm or more. On a quality scale, 100 is a reading.
        self._not_heard = {0, *(() if options.quality else (100,)), *(options.not_heard or ())}
        self._orders = {*times.ORDERS}.intersection([options.dates]) or {*times.ORDERS}
        self._open_dates: dict[int, str] = {}  # scan -> a date like 01/02/2024
        self._mhz = Memo(self._frequency)
        text, metres = Memo(text_of).__getitem__, Memo(self._metres).__getitem__
        self._readers: dict[str, Callable[[Any], Any]] = {
            **dict.fromkeys(("building", "room", "device", "device_type", "walk"), text),
            "floor": Memo(self._floor).__getitem__,
            "x": metres,
            "y": metres,
            "time": self._time,
            "freq": self._frequencies,
            "bands": _bands,
        }

    def readings(self, heard: Any) -> dict[str, float]:
        """Canonical names and dBm. Of two readings of one access point, the stronger is kept."""
        if not isinstance(heard, dict):
            raise FlocateError('the readings are not an object. Write them like {"ap": -61}.')
        try:
            names = list(map(self.names.__getitem__, heard))
            signals = list(map(self.signals.__getitem__, heard.values()))
        except TypeError:
            raise FlocateError('a reading is not a number. Write it like {"ap": -61}.') from None
        rss = dict(zip(names, signals, strict=True))
        if len(rss) < len(names) or None in rss or not all(signals):
            rss = {}
            for name, dbm in zip(names, signals, strict=True):
                if name and dbm:
                    rss[name] = max(dbm, rss.get(name) or dbm)
        return cast(dict[str, float], rss)

    def add(self, rss: dict[str, float], labels: Mapping[str, Any]) -> None:
        """`rss` is checked already. Labels that a scan does not have are ignored."""
        fields = {}
        for key, value in labels.items():
            if reader := self._readers.get(key):
                try:
                    fields[key] = reader(value)
                except FlocateError as error:
                    raise FlocateError(f"{key} {error}") from None
                except TypeError:
                    raise FlocateError(f"{key} cannot be {shown(value)}. Correct it.") from None
        if (fields.get("x") is None) != (fields.get("y") is None):
            raise FlocateError("only one of x and y is given. Give both, or neither.")
        self.scans.append(Scan(rss, **fields))

    def finish(self) -> list[Scan]:
        self.numbers.check()
        for index, date in self._open_dates.items():
            if len(self._orders) > 1:
                raise FlocateError(
                    f"the date {shown(date)} can be read in two ways. "
                    "Give --dates day-first or --dates month-first."
                )
            seconds = times.from_text(date)[min(self._orders)]
            self.scans[index] = replace(self.scans[index], time=seconds)
        return self.scans

    def _signal(self, value: Any) -> float | None:
        number = self.numbers.read(
            _UNIT.sub("", value).rstrip("%") if type(value) is str else value
        )
        if number is None or number in self._not_heard:
            return None
        scale = self.options.quality
        if scale and not 0 < number <= (-WEAKEST_DBM if scale == "unsigned" else 100):
            raise FlocateError(
                f"{number:g} is not on the {scale} scale. Leave out --quality if the signals are "
                f'dBm, or give --not-heard={number:g} if it means "not heard".'
            )
        dbm = float(SCALES[scale](number)) if scale else number
        if WEAKEST_DBM <= dbm < STRONGEST_DBM:
            return dbm
        as_quality = (
            f" If signals are a quality or a percentage, give --quality {'|'.join(SCALES)}."
        )
        raise FlocateError(
            f"{number:g} is not a signal in dBm.{as_quality if 0 < number <= 127 else ''}"
            f' If it means "not heard", give --not-heard={number:g}.'
        )

    def _floor(self, value: Any) -> int | None:
        try:
            number = self.numbers.read(value)
            if number is None or (number.is_integer() and abs(number) <= HIGHEST_FLOOR):
                return None if number is None else int(number)
        except FlocateError:
            pass
        raise FlocateError(
            f"{shown(value)} is not a whole number within ±{HIGHEST_FLOOR}. "
            "Number the floors, such as -1, 0, 1."
        )

    def _metres(self, value: Any) -> float | None:
        number = self.numbers.read(value)
        if number is not None and abs(number) > FARTHEST_METRES:
            raise FlocateError(f"{shown(value)} is beyond any site. Give it in metres.")
        return number

    def _time(self, value: Any) -> float | None:
        text = value.strip().lower() if isinstance(value, str) else ""
        if len(text) == 10 and text.isdecimal():  # Unix seconds, as nearly all tables have them
            return times.from_number(int(text), None)
        if len(text) > 60 or is_missing(text) or not times.is_date(text):
            number = self.numbers.read(value)
            self.counted_times |= number is not None
            return None if number is None else times.from_number(number, self.options.dates)
        found = times.from_text(text)
        if not self._orders & found.keys():
            raise FlocateError(
                f"{shown(value)} is not {min(self._orders)}, as the other dates are. "
                "Write them all like 2024-03-14."
            )
        self._orders &= found.keys()
        if len({found[order] for order in self._orders}) > 1:
            self._open_dates[len(self.scans)] = text
        return found[min(self._orders)]

    def _frequencies(self, value: Any) -> dict[str, int] | None:
        if isinstance(value, str) and value.lstrip().startswith("{"):
            value = json_object(value)
        if not isinstance(value, dict):
            return None
        pairs = ((self.names[name], self._mhz[mhz]) for name, mhz in value.items())
        return {name: mhz for name, mhz in pairs if name and mhz} or None

    def _frequency(self, value: Any) -> int | None:
        """MHz, from MHz, GHz or kHz. Anything else, a channel's number say, tells no band."""
        number = Numbers("point").read(_UNIT.sub("", value) if type(value) is str else value) or 0
        scaled = (number, number * 1e3 * (number % 1 > 0), number / 1e3)
        return next((round(mhz) for mhz in scaled if 2400 <= mhz <= 7200), None)


def _name_of(written: str) -> str | None:
    name = canonical(text_of(written) or "")
    return None if name in PLACEHOLDERS else name


def _bands(value: Any) -> tuple[int, ...] | None:
    if is_missing(value):
        return None
    bands = re.split(r"[^\d.]+", value.strip("[] ")) if isinstance(value, str) else value
    known = {"2": 2, "2.4": 2, "5": 5, "6": 6}
    try:
        return tuple(known[str(band).removesuffix(".0")] for band in bands if band != "") or None
    except KeyError:
        raise FlocateError(f"{shown(value)} is not a list of 2, 5 and 6. Correct it.") from None
