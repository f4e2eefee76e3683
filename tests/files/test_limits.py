import gzip
import tracemalloc

import pytest

from flocate.errors import FlocateError
from flocate.scans import lines, read_scans

LINE = b'{"rss":{"a":-50}}\n'


@pytest.mark.parametrize(
    ("start", "piece", "repeats", "words"),
    [
        (b"", LINE * 100_000, 21, "over 2,000,000 lines"),
        (b"room,ap1\n", b"a,-50\n" * 100_000, 21, "over 2,000,000 lines"),
        (b"", b"\n" * 1_000_000, 21, "over 20,000,000 lines"),
        (b'{"rss":', b" " * 1_000_000, 50, "a line is over 1 MiB"),
        (LINE, b" " * 1_500_000 + b"\n", 1, "line 2: a line is over 1 MiB"),
        (b'{"rss":{},"more":', b"[" * 100_000, 1, "nests over 32 deep"),
        (b"", b"a," * 60_000, 1, "over 50,000 columns"),
        (b'room,ap1\n"', b"a\n" * 100_000, 1, "quote"),
        (b'{"rss":{},"room":"', b"a" * 1000 + b'"}', 1, "over 200 characters"),
    ],
    ids=["log", "table", "blank", "endless", "line", "nesting", "columns", "quote", "text"],
)
def test_past_a_limit_refusal_takes_little_memory(refusal, start, piece, repeats, words):
    content = gzip.compress(start) + gzip.compress(piece) * repeats
    tracemalloc.start()
    try:
        assert words in refusal(content)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


def test_decompressed_size_is_limited(refusal, monkeypatch):
    monkeypatch.setattr(lines, "MAX_BYTES", 100_000)
    assert "Split it" in refusal(gzip.compress(LINE * 10_000))


def test_file_size_is_limited(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(lines.MAX_BYTES + 1)
    with pytest.raises(FlocateError, match="over 1 GiB"):
        read_scans(tmp_path / "huge.csv")


def test_brackets_in_text_are_not_nesting(read):
    assert read('{"rss":{},"room":"' + "[" * 100 + '"}')[0].room == "[" * 100
