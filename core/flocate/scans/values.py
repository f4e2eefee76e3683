"""Single values as people and spreadsheets write them: text, numbers and JSON."""

import json
import math
import re
import sys
import unicodedata
from collections.abc import Callable
from itertools import accumulate
from typing import Any, TypeVar

from flocate.errors import FlocateError

T = TypeVar("T")

LONGEST_TEXT = 200
MAX_DEPTH = 32
MISSING = frozenset({"", "nan", "na", "n/a", "#n/a", "<na>", "nat", "null", "none", "-", "--"})

_MOST_REMEMBERED = 100_000
_UNPRINTABLE = re.compile(r"(?:\x1b\[[0-9;]*m|[\0-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff])+")
_JSON_TEXT = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?')
_SPACES = re.compile(r"(?<=\d)[ '\u2019](?=\d{3}\b)")
_PLAIN = re.compile(r"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?", re.ASCII)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?", re.ASCII)
_OTHER_MARK = {".": ",", ",": "."}


class Memo(dict[Any, T]):
    """A function's results by argument. Surveys repeat few values, so `map` stays in C."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        self._function = function

    def __missing__(self, key: Any) -> T:
        value = self._function(key)
        if len(self) < _MOST_REMEMBERED:
            self[key] = value
        return value


def shown(value: Any) -> str:
    """A value as it can safely stand in a one-line message."""
    text = repr(value)
    return text if len(text) <= 40 else f"{text[:39]}…"


def is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return value.strip().lower() in MISSING
    return value is None or value != value


def text_of(value: Any) -> str | None:
    """A label as one line, with composed accents. Numbers serve as labels too."""
    if value is None or value != value:
        return None
    if type(value) in (int, float):
        value = str(value).removesuffix(".0")
    if not isinstance(value, str):
        raise FlocateError(f"{shown(value)} is not text. Put it in quotes.")
    if len(value) > LONGEST_TEXT:
        raise FlocateError(f"{shown(value)} is over {LONGEST_TEXT} characters long. Shorten it.")
    return sys.intern(unicodedata.normalize("NFC", _UNPRINTABLE.sub(" ", value)).strip()) or None


def json_object(text: str) -> dict[str, Any]:
    if text.count("[") + text.count("{") > MAX_DEPTH:
        marks = re.findall(r"[\[\]{}]", _JSON_TEXT.sub("", text))
        if max(accumulate(1 if mark in "[{" else -1 for mark in marks), default=0) > MAX_DEPTH:
            raise FlocateError(f"the JSON nests over {MAX_DEPTH} deep. Leave out the nested keys.")
    try:
        data = json.loads(text)
    except ValueError as error:
        cause = str(error).partition(":")[0].removesuffix(" at").removesuffix(" starting")
        raise FlocateError(
            f"this is not whole JSON ({cause}). Put one object on each line, or delete the line."
        ) from None
    if not isinstance(data, dict):
        raise FlocateError("this JSON is not an object. Put one object on each line.")
    return data


class Numbers:
    """Reads one file's numbers, and watches whether its decimal mark is the point or the comma."""

    def __init__(self, decimal: str | None) -> None:
        self._stated = {"point": ".", "comma": ",", None: None}[decimal]
        self.usual_marks = "."  # decimal marks that need no proof in this file
        self._proved: set[str] = set()
        self._assumed: dict[str, str] = {}  # mark -> a number, like 1,234, that could go either way

    def read(self, value: Any) -> float | None:
        """A finite number, or None for one of the ways of writing that there is none."""
        if is_missing(value):
            return None
        try:
            if type(value) not in (str, int, float):
                raise ValueError
            number = float(self._plain(value) if isinstance(value, str) else value)
        except (ValueError, OverflowError):
            number = math.nan
        if not math.isfinite(number):
            raise FlocateError(f"{shown(value)} is not a number. Correct it, or leave it empty.")
        return number

    def check(self) -> None:
        """Refuse the file if nothing in it says what a number like 1,234 meant."""
        for mark, example in self._assumed.items():
            doubted = _OTHER_MARK[mark] in self._proved or mark not in self.usual_marks
            if doubted and mark not in self._proved:
                raise FlocateError(
                    f"{shown(example)} could have a decimal mark or a thousands mark. "
                    "Give --decimal point or --decimal comma."
                )

    def _plain(self, written: str) -> str:
        text = unicodedata.normalize("NFKC", written).strip().lower()
        text = _SPACES.sub("", text.replace("−", "-").replace("–", "-"))
        plain, grouped = _PLAIN.fullmatch(text), _GROUPED.fullmatch(text)
        mark = "," if "," in text else "." if "." in text else None
        if grouped and (not plain or self._stated == _OTHER_MARK[grouped[1]]):
            text, mark = text.replace(grouped[1], ""), _OTHER_MARK[grouped[1]]
        elif not plain:
            raise ValueError
        elif grouped and not self._stated:
            self._assumed.setdefault(grouped[1], written)
            mark = None
        if mark:
            self._proved.add(mark)
        return text.replace(",", ".")
