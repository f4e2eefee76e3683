"""Real tools' published output, against the rows that it is known to hold."""

import json

import pytest

from flocate_agent.scanners.automatic import TOOLS
from flocate_agent.scanners.saved import read_saved


def expected_dbm(tool, row):
    if "dbm" in row:
        return row["dbm"]
    return (3 * row["quality"]) // 5 - 100 if tool == "nmcli" else row["quality"] / 2 - 100


def captures(shared, tool):
    paths = sorted((shared / "captures" / tool).glob("*.txt"))
    assert paths
    return [(path, json.loads(path.with_suffix(".expected.json").read_text())) for path in paths]


@pytest.mark.parametrize("tool", TOOLS)
def test_every_capture_parses_to_its_rows(shared, tool):
    for path, rows in captures(shared, tool):
        readings = TOOLS[tool].parse(path.read_text())
        assert [(r.bssid, r.dbm, r.ssid, r.mhz) for r in readings] == [
            (row["bssid"], expected_dbm(tool, row), row["ssid"], row["freq_mhz"]) for row in rows
        ], path.name
        for reading, row in zip(readings, rows, strict=True):
            if tool == "termux":
                assert reading.stamp == row["timestamp_us"]
            else:
                assert reading.age == (row["age_ms"] / 1000 if "age_ms" in row else None)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_capture_reads_the_same_however_it_was_saved(shared, tool, tmp_path):
    copy = tmp_path / "saved.txt"
    for path, rows in captures(shared, tool):
        if rows:
            clean = read_saved(path, tool)
            for encoding in ("utf-8-sig", "utf-16", "cp850"):
                copy.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding, "replace"))
                assert read_saved(copy) == clean, (path.name, encoding)


@pytest.mark.parametrize(
    ("capture", "count"),
    [
        ("iw/dense_residential", 16),  # ten more are 11 to 29 s old
        ("iw/laptop_tabs", 6),
        ("iwlist/pi_stale", 3),  # all equally old
        ("termux/two_bands", 2),
        ("nmcli/terse_ten_fields", 12),  # one is connected, and one is listed twice
        ("netsh/old_de_enterprise", 71),
    ],
)
def test_scan_from_keeps_the_latest_sweep(shared, flocate, capture, count):
    path = shared / "captures" / f"{capture}.txt"
    line = flocate("scan", "--scanner", path.parent.name, "--from", path, "--json").stdout
    scan = json.loads(line)
    assert len(scan["rss"]) == count
    assert scan.keys() == {"rss", "freq", "bands"}


def test_a_capture_with_no_address_is_an_error(shared, flocate):
    path = shared / "captures/iw/masked_bssid.txt"
    assert "no access point" in flocate("scan", "--scanner", "iw", "--from", path, ok=False).stderr
