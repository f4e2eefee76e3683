"""A file's lines, gzipped or not, within limits."""

import gzip
import io
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, cast

from flocate.errors import FlocateError
from flocate.storage import write_whole

# A log of 200,000 scans, ten times the largest public survey, is about 160 MB.
MAX_BYTES = 1 << 30  # as stored, and again once decompressed
MAX_LINE = 1 << 20  # characters
MAX_SCANS = 2_000_000  # lines, where each is a scan
MAX_READINGS = 20_000_000  # lines, where each is a reading

_TOO_LONG = f"a line is over {MAX_LINE >> 20} MiB long. Put one scan on each."
_TOO_LARGE = f"the file holds over {MAX_BYTES >> 30} GiB. Split it into smaller ones."


class Lines:
    """Yields each line with its end. `number` is the last one's; 0 before and after them all."""

    def __init__(self, file: IO[str], count: int) -> None:
        self.number = 0
        self._file, self._count = file, count

    def __iter__(self) -> "Lines":
        return self

    def __next__(self) -> str:
        line = self._file.readline(MAX_LINE + 1)
        self.number = self.number + 1 if line else 0
        if not line:
            raise StopIteration
        if len(line) > MAX_LINE:
            raise FlocateError(_TOO_LONG)
        return line.lstrip("\ufeff")  # left by joining files

    def rewind(self, after: int = 0) -> None:
        """Start again, below line `after`."""
        self._file.seek(0)
        self.number = 0
        for _ in range(after):
            next(self)

    def allow(self, most: int) -> None:
        if self._count > most:
            self.number = 0
            raise FlocateError(f"the file has over {most:,} lines. Split it into smaller ones.")


@contextmanager
def open_lines(path: Path, encoding: str) -> Iterator[Lines]:
    """Errors raised inside the block gain the file's name and the line's number."""
    lines = None
    try:
        with ExitStack() as stack:
            file = stack.enter_context(_open_seekable(path))
            if _starts_with(file, b"\x1f\x8b"):
                file = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=file, mode="rb")))
            if _starts_with(file, b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
                raise FlocateError("this is a workbook or an archive. Save the table as CSV.")
            count = _count_lines(file)
            lines = Lines(stack.enter_context(io.TextIOWrapper(file, encoding)), count)
            lines.allow(MAX_READINGS)
            yield lines
    except FlocateError as error:
        where = f"{path}, line {lines.number}" if lines and lines.number else path
        raise FlocateError(f"{where}: {error}") from None
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise FlocateError(f"{path}: the gzip data is damaged. Copy the file again.") from None
    except UnicodeError:
        raise FlocateError(
            f"{path}: this is not {encoding.removesuffix('-sig').upper()} text. Save it as "
            "UTF-8, or name its encoding, such as --encoding cp1252 or --encoding utf-16."
        ) from None


def write_lines(path: Path, lines: Iterable[str]) -> None:
    """Whole or not at all, as UTF-8; gzipped if the name ends in .gz."""
    content = io.BytesIO()
    content.writelines(map(str.encode, lines))
    data = content.getvalue()
    if not data.isascii():
        data = "\ufeff".encode() + data  # without this mark, Excel garbles accents
    write_whole(path, gzip.compress(data, 3, mtime=0) if path.suffix.lower() == ".gz" else data)


@contextmanager
def _open_seekable(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as file:
        if path.stat().st_size > MAX_BYTES:
            raise FlocateError(_TOO_LARGE)
        if file.seekable():
            yield file
            return
        with tempfile.TemporaryFile() as copy:
            copy.writelines(_chunks(file))
            copy.seek(0)
            yield copy


def _starts_with(file: IO[bytes], *marks: bytes) -> bool:
    start = file.read(4)
    file.seek(0)
    return start.startswith(marks)


def _count_lines(file: IO[bytes]) -> int:
    """A pass that keeps nothing, so that a file past the limits is refused before it is parsed."""
    count = 0
    for chunk in _chunks(file):
        ends = chunk.count(b"\n") or chunk.count(b"\r")
        if not ends and len(chunk) == MAX_LINE:
            raise FlocateError(_TOO_LONG)
        count += ends
        if count > MAX_READINGS:
            break
    file.seek(0)
    return count


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    size = 0
    while chunk := file.read(MAX_LINE):
        size += len(chunk)
        if size > MAX_BYTES:
            raise FlocateError(_TOO_LARGE)
        yield chunk
