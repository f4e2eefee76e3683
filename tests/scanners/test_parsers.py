"""Output that no published capture covers, and properties of every parser."""

import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flocate_agent.scanners import ScanError
from flocate_agent.scanners.automatic import TOOLS
from flocate_agent.scanners.freshness import latest_sweep
from flocate_agent.scanners.readings import Reading, usable
from tests.scanners.standins import ap, iw_row, iwlist_row, netsh_row, nmcli_row, wpa_record


def parse(tool, text):
    return TOOLS[tool].parse(text.replace("\r\n", "\n"))


def escaped(ssid):
    return "".join(chr(b) if 32 < b < 127 and b != 92 else f"\\x{b:02x}" for b in ssid.encode())


def listing(tool, rows):
    """What each tool prints for rows of (bssid, dBm, SSID)."""
    if tool == "termux":
        return json.dumps([{"bssid": b, "rssi": d, "ssid": s, "timestamp": 1} for b, d, s in rows])
    write = {
        "iw": lambda b, d, s: iw_row(b, d, escaped(s)),
        "iwlist": lambda b, d, s: iwlist_row(b, d, escaped(s)),
        "wpa_cli": lambda b, d, s: wpa_record(0, b, d, escaped(s)),
        "nmcli": lambda b, d, s: nmcli_row(b, 100 - 100 * (-40 - d) // 60, s),
        "netsh": lambda b, d, s: netsh_row(b, 2 * (d + 100), s),
    }[tool]
    return "".join(write(*row) for row in rows)


LOOK_ALIKES = [
    "a:b\\:c",
    "Signal level=-1",
    "Channel:13",
    "signal: -1.00 dBm",
    f"BSS {ap(9)}",
    f"BSSID 2 : {ap(9)}",
    "====",
    ": 99%",
    '"',
]
ssids = st.sampled_from(LOOK_ALIKES) | st.text(st.characters(categories="LNPS"), max_size=12)
rows = st.lists(
    st.tuples(
        st.binary(min_size=6, max_size=6).map(lambda b: b.hex(":")), st.integers(-100, -50), ssids
    ),
    max_size=6,
)


@pytest.mark.parametrize("tool", TOOLS)
@given(rows=rows)
def test_no_neighbours_ssid_disturbs_any_row(tool, rows):
    assert [(r.bssid, r.dbm, r.ssid) for r in parse(tool, listing(tool, rows))] == rows


@pytest.mark.parametrize("tool", TOOLS)
@given(rows=rows, cut=st.floats(0, 1), length=st.integers(0, 30), junk=st.text(max_size=20))
def test_damaged_output_gives_a_sound_scan_or_a_scan_error(tool, rows, cut, length, junk):
    text = listing(tool, rows)
    at = int(cut * len(text))
    with suppress(ScanError):
        scan = latest_sweep(usable(parse(tool, text[:at] + junk + text[at + length :])))
        assert scan.rss
        assert all(len(name) == 17 and -127 <= dbm < 0 for name, dbm in scan.rss.items())


@pytest.mark.parametrize("tool", ["iw", "iwlist", "wpa_cli", "nmcli", "netsh"])
def test_one_bad_line_costs_no_other_row(tool):
    """gazelle-tui#29, whereami#20"""
    first, second = (listing(tool, [(ap(n), -60, "cafe: guests")]) for n in (1, 2))
    readings = parse(tool, first + "\ufffd::\\ not a row\n" + second)
    assert [r.bssid for r in readings] == [ap(1), ap(2)]


@pytest.mark.parametrize("tool", TOOLS)
def test_an_address_that_lost_its_leading_zeros_is_the_same_access_point(tool):
    """systeminformation#524"""
    [reading] = parse(tool, listing(tool, [("0:1A:2:b:4:c5", -60, "x")]))
    assert reading.bssid == "00:1a:02:0b:04:c5"


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("filler", [" ", "\n", " \n", "\\", ":", ": ", "\t", "\t1", "a", "SSID 1"])
def test_a_long_run_of_one_character_is_read_in_linear_time(tool, filler):
    text = listing(tool, [(ap(1), -60, "x")])
    with suppress(ScanError):
        assert len(parse(tool, text + filler * 100_000)) == 1  # minutes, were it quadratic


@pytest.mark.parametrize(
    ("signal", "dbm"), [("-71.-50 dBm", -71.5), ("-67.25 dBm", -67.25), ("56/100", -72)]
)
def test_iw_signals(signal, dbm):
    [reading] = parse("iw", iw_row(ap(1), mhz="5955.0").replace("-60.00 dBm", signal))
    assert (reading.dbm, reading.mhz) == (dbm, 5955)


def test_iw_reads_the_name_of_a_network_whose_beacon_hides_it():
    [reading] = parse("iw", iw_row(ap(1), ssid=r"\x00\x00") + "\tSSID: home_nomap\n")
    assert reading.ssid == "home_nomap"


@pytest.mark.parametrize(
    ("signal", "dbm"),
    [
        ("Signal level:-76 dBm", -76),
        ("Signal level=180", -76),
        ("Signal level=34/70", -76),
        ("", -76),
    ],
)
def test_iwlist_signals(signal, dbm):
    [reading] = parse("iwlist", iwlist_row(ap(1)).replace("Signal level=-60 dBm", signal))
    assert reading.dbm == dbm


def test_wpa_cli_undoes_escapes_and_unsigned_levels():
    text = (
        f"Selected interface 'wlan0'\nbssid / frequency\n{ap(1)}\t2412\t196\t[ESS]\ta\\\"\\\\x41\\t"
    )
    assert parse("wpa_cli", text) == [Reading(ap(1), -60, 'a"\\x41\t', 2412)]


@pytest.mark.parametrize(
    ("band", "channel", "mhz"), [("2,4", 1, 2412), ("6", 1, 5955), ("6", 2, 5935), ("5", 36, 5180)]
)
def test_netsh_tells_the_bands_apart(band, channel, mhz):
    colocated = f"    Colocated APs: : 1\r\n      BSSID: {ap(2)},  Band: 6 GHz  ,  Channel: 37\r\n"
    [reading] = parse("netsh", netsh_row(ap(1), band=band, channel=channel) + colocated)
    assert (reading.dbm, reading.mhz) == (-60, mhz)


def test_netsh_in_turkish_puts_the_per_cent_sign_first():
    assert parse("netsh", netsh_row(ap(1)).replace("80%", "%80"))[0].dbm == -60


@pytest.mark.parametrize(
    ("bssid", "ssid", "kept"),
    [
        (ap(2), "home_nomap", False),
        (ap(2), "Home_NOMAP_optout", False),
        (ap(2), "_nomap is a suffix", True),
        (ap(2), "Ann's iPhone", False),
        (ap(2), "AndroidAP_1234", False),
        (ap(2), "WIFIonICE", False),
        ("da:00:00:00:00:01", "Galaxy S21 5G", False),
        ("da:00:00:00:00:01", "Pixel_4821", False),
        ("da:00:00:00:00:01", "Galaxy Mall Guests", True),
        ("da:00:00:00:00:01", "Vodafone Hotspot", True),
        ("da:00:00:00:00:01", "DIRECT-3F-HP LaserJet", True),
        (ap(2), "Pixel 8 Studio", True),
        (ap(2), "", True),
        (ap(2), "Robot-7", False),
        (ap(3), "x", False),
        ("02:00:00:00:00:00", "x", False),
    ],
)
def test_which_networks_enter_a_scan(bssid, ssid, kept):
    readings = [Reading(ap(1), -50), Reading(bssid, -60, ssid)]
    ignore = ["robot-*", ap(3).upper().replace(":", "-")]
    assert usable(readings, ignore) == readings[: 1 + kept]


def test_opting_out_covers_the_same_address_listed_as_hidden():
    readings = [Reading(ap(1), -50), Reading(ap(2), -60, ""), Reading(ap(2), -60, "a_nomap")]
    assert usable(readings) == readings[:1]
