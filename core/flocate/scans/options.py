"""What a user can say of a file that does not say it itself."""

from typing import NamedTuple


class ReadOptions(NamedTuple):
    """Each field is the command-line option of the same name."""

    not_heard: tuple[float, ...] | None = None  # None leaves it to the file; () is "no such value"
    quality: str | None = None  # a key of `quality.SCALES`, if the signals are not dBm
    origin: tuple[float, float] | None = None  # positions are degrees; this one becomes (0, 0)
    metres: bool = False  # positions are metres, however much they look like degrees
    dates: str | None = None  # "day-first", "month-first", "serial" or "seconds"
    decimal: str | None = None  # "point" or "comma"
    columns: tuple[tuple[str, str], ...] = ()  # (a table's heading, what the column holds)
    encoding: str = "utf-8-sig"


DEFAULTS = ReadOptions()
