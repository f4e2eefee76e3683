"""Whatever is written reads back, and whatever is read gives a result or a one-line error."""

import csv
import json
import os
import random
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from flocate import records, wire, yaml_files
from flocate.errors import FlocateError
from flocate.model.statistics import Statistics
from flocate.scans import Scan, find3, read_scans
from flocate.scans.log import parse_line, write_scans
from flocate.scans.names import PLACEHOLDERS, canonical
from flocate.scans.table_writer import write_table
from flocate.scans.values import text_of
from tests.files.test_tables import SAME

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", "1500"))

AWKWARD = ["=1+1", "@a", "a;=b", "'a", "'=a", "nan", "-", "2.0", "Total", "x", "room", "rssi", "z"]
AWKWARD += ["-50", "m", "# a", "{a", "[", "a (dBm)", "wap1", "bssid", "100", "//", "```", "a|b"]
texts = (
    (st.sampled_from(AWKWARD) | st.text("=+-@'\";, a1.#", max_size=5) | st.text(max_size=5))
    .map(text_of)
    .filter(bool)
)
names = texts.map(canonical).filter(lambda name: name not in PLACEHOLDERS)
metres = st.integers(-400, 400).map(lambda n: n / 8) | st.sampled_from([4864920.7782000005, -7.0])


@st.composite
def scans(draw):
    rss = draw(st.dictionaries(names, st.integers(-178, -2).map(lambda n: n / 2), min_size=1))
    text = st.none() | texts
    return Scan(
        rss,
        draw(text),
        draw(st.none() | st.integers(-5, 100)),
        *draw(st.just((None, None)) | st.tuples(metres, metres)),
        draw(text),
        draw(st.none() | st.floats(1e9, 2e9)),
        *(draw(text) for _ in range(3)),
        freq=draw(st.sampled_from([None, dict.fromkeys(rss, 5180)])),
        bands=draw(st.sampled_from([None, (2,), (2, 5, 6)])),
    )


@given(st.lists(scans(), min_size=1, max_size=4))
def test_exports_read_back_unchanged_and_hold_no_formula(tmp_path_factory, survey):
    path = tmp_path_factory.mktemp("export") / "survey"
    for write in (write_scans, lambda *args: write_table(*args, "\t"), write_table):
        write(path, survey)
        assert read_scans(path) == survey
    for delimiter in ",;":
        rows = csv.reader(path.read_text("utf-8-sig").splitlines(), delimiter=delimiter)
        for cell in (cell.strip() for row in rows for cell in row[delimiter == ";" :]):
            assert not cell.startswith(("=", "+", "@"))
            assert not cell.startswith("-") or float(cell) < 0


def mutations(samples, seed):
    rng = random.Random(seed)
    pieces = [*(bytes([c]) for c in b"\",;\t\n\r-.0:{}[]&*!'\\/\0\xff e"), b"1e999", b"9" * 400]
    pieces += [b"null", b"true", b"NaN", b"[]", b"{}", b'"$"', b"\\ud800", "²".encode(), b"<<: "]
    for _ in range(ROUNDS):
        data = rng.choice(samples)
        for _ in range(rng.randint(1, 4)):
            at, other = rng.randrange(len(data) + 1), rng.randrange(len(data) + 1)
            insert = rng.choice([b"", rng.choice(pieces), data[other : other + rng.randrange(30)]])
            data = data[:at] + insert + data[at + rng.choice([0, 1, 1, 3, 12]) :]
        yield data


def outcome(function, *args):
    try:
        return function(*args)
    except FlocateError as error:
        assert str(error).isprintable(), args
        return None


LOG = b'{"time":"1/2/2024","floor":2,"x":1.5,"y":3,"room":"a","rss":{"a":-61},"freq":{"a":2412}}\n'
DUMP = b'{"d":"p","t":1700000000000,"l":"a","s":{"wifi":{"aa:bb:cc:00:11:22":-61}}}\n'
SPARSE = "x,y," + ",".join(f"ap{i}" for i in range(24)) + ("\n1,2,-50" + ",100" * 23) * 3


def test_damaged_scan_files_give_sound_scans_or_an_error(read):
    tables = [text.encode() for text in [*SAME.values(), *[SPARSE] * 5] if isinstance(text, str)]
    results = [outcome(read, data) for data in mutations(tables + [LOG * 2, DUMP * 2] * 9, 1)]
    assert None in results
    found = [scan for scans in results for scan in scans or ()]
    assert len(found) > ROUNDS / 10
    assert Statistics.of(found).possible()


plain = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=6,
)


@given(st.sampled_from([*Scan.__slots__, "s", "t", "l", "d"]), plain)
def test_any_value_under_any_key_gives_a_scan_or_an_error(key, value):
    for scan in (
        outcome(parse_line, json.dumps({"rss": {"a": -50}, "x": 0, "y": 0, key: value})),
        outcome(find3.parse, {"s": {"wifi": value} if key == "rss" else {}, key: value}),
    ):
        assert scan is None or Statistics.of([scan]).possible()


@dataclass(frozen=True)
class Record:
    name: str = ""
    size: int | None = None
    rate: float = 0.0
    kind: Literal["a", "b"] = "a"
    key: bytes = b""
    pair: tuple[float, float] = (0.0, 0.0)
    tags: tuple[str, ...] = ()
    counts: dict[str, int] = field(default_factory=dict)


def test_damaged_yaml_gives_a_record_or_an_error():
    sample = b"name: &n a\nsize: !!int 3\npair: [1, 2.5]\ntags:\n  - *n\ncounts: {<<: {a: 1}}\n"

    def load(data):
        return records.from_plain(yaml_files.parse(data, "file"), Record, "file")

    assert {type(outcome(load, data)) for data in mutations([sample], 2)} == {Record, type(None)}


@given(st.sampled_from([*Record.__dataclass_fields__, "other"]), plain)
def test_a_record_holds_what_it_was_given_or_is_refused(key, value):
    if record := outcome(records.from_plain, {key: value}, Record, "test"):
        kept = json.loads(json.dumps(getattr(record, key)))
        assert kept == (float(value) if key == "rate" else value)


@given(plain, st.binary(), arrays.arrays(st.sampled_from(["u1", "<i8", "?"]), (2, 3)))
def test_packed_data_unpacks_unchanged(data, blob, array):
    unpacked = wire.unpack(wire.pack([data, blob, array.T]))
    assert unpacked[:2] == [data, blob]
    np.testing.assert_array_equal(unpacked[2], array.T, strict=True)


def test_damaged_packed_data_unpacks_or_is_refused():
    packed = wire.pack({"a": [1, 2.5, "b"], "c": b"xyz", "d": np.arange(6).reshape(2, 3)})
    size = int.from_bytes(packed[:4], "little")
    head, tail = packed[4 : 4 + size], packed[4 + size :]
    mended = [len(text).to_bytes(4, "little") + text + tail for text in mutations([head], 3)]
    results = [outcome(wire.unpack, data) for data in [*mended, *mutations([packed], 4)]]
    assert None in results
    assert any(results)
    for end in range(len(packed)):
        with pytest.raises(FlocateError):
            wire.unpack(packed[:end])
