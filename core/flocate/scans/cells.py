"""Text in a table's cells: kept from running as a formula when written, restored when read."""

import re

from flocate.scans.values import MISSING

# Where the list separator is the semicolon, a spreadsheet starts a new cell after each one.
_FORMULA = r"(?=['\" ]*[=+\-@])"
_UNGUARDED = re.compile(rf"(^|;){_FORMULA}")
_GUARDED = re.compile(rf"(^|;)'{_FORMULA}")
_WHOLE = re.compile(r"(\d+)[.,]0+")
TOTAL = re.compile(r"(?i)(grand |sub)?totals?:?|average:?")


def escape(text: str) -> str:
    """Put an apostrophe before whatever a spreadsheet would run, or `label` would change."""
    return f"'{text}" if _is_special(text) else _UNGUARDED.sub(r"\1'", text)


def unescape(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _is_special(cell) else _GUARDED.sub(r"\1", cell)


def label(cell: str, numbered: bool) -> str | None:
    """A text column's value. In a column of ids, 2.0 is what a data frame made of 2."""
    cell = cell.strip()
    if cell.lower() in MISSING:
        return None
    whole = _WHOLE.fullmatch(cell) if numbered else None
    return whole[1] if whole else unescape(cell)


def _is_special(text: str) -> bool:
    bare = text.lstrip("'")
    return bare.lower() in MISSING or bool(_WHOLE.fullmatch(bare) or TOTAL.fullmatch(bare))
