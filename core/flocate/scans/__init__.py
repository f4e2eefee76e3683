"""Scans, and the files that hold them.

`reading` picks the format; `log`, `table`, `find3` and `whereami` find each scan's fields in it;
`builder` checks them; and `doubts` settles what only the whole file can show.
"""

from collections.abc import Callable
from pathlib import Path

from flocate.scans.options import DEFAULTS, ReadOptions
from flocate.scans.scan import Scan

__all__ = ["ReadOptions", "Scan", "read_scans"]


def read_scans(
    path: Path | str,
    options: ReadOptions = DEFAULTS,
    note: Callable[[str], None] = lambda _: None,
) -> list[Scan]:
    """Read a scan log, a table, a FIND3 dump or a whereami folder.

    `note` is told what was left out, such as a column that holds no signals.
    """
    from flocate.scans.reading import read  # a program that only locates never loads the parsers

    return read(Path(path), options, note)
