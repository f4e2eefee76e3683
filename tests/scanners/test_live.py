"""The scanners at work, against stand-in executables."""

import ctypes
import io
import json
import time
from pathlib import Path

import pytest

from flocate.scans.scan import Scan
from flocate_agent.config import Config, Scanning
from flocate_agent.scanners import (
    ScanError,
    StaleError,
    UnusableError,
    open_scanner,
    programs,
    tool,
)
from flocate_agent.scanners.freshness import Freshness
from flocate_agent.scanners.logs import LONGEST_LINE, Lines
from flocate_agent.scanners.netsh import start_scan
from flocate_agent.scanners.readings import Reading
from flocate_agent.scanners.termux import boot_seconds
from tests.scanners.standins import ap, iw_row, iwlist_row, netsh_row, nmcli_row, termux_list

BUSY = (240, "command failed: Device or resource busy (-16)")
DENIED = (255, "command failed: Operation not permitted (-1)")
TERMUX = "termux-wifi-scaninfo"


def scanner(name="auto", **settings):
    return open_scanner(Config(scanning=Scanning(name, **settings)))


def test_iw_flushes_and_scans_the_chosen_channels_on_the_first_adapter(tools):
    (tool.INTERFACES / "eth0").mkdir(parents=True)
    (tool.INTERFACES / "wlp2s0/phy80211").mkdir(parents=True)
    tools.replies("iw", iw_row(ap(1), -61).encode() + b"\t\t * Model: \xff\xfe\n")
    before = time.time()
    scan = scanner("iw", channels=(1, 36, 5955)).scan()
    assert tools.calls("iw") == ["dev wlp2s0 scan flush freq 2412 5180 5955"]
    assert scan == Scan({ap(1): -61}, time=scan.time, freq={ap(1): 2412}, bands=(2,))
    assert before <= scan.time <= time.time()


def test_a_busy_or_aborted_scan_is_retried(tools):
    """Raspberry-Pi-OS-64bit#133"""
    tools.replies("iw", BUSY, "scan aborted!\n" + iw_row(ap(9)), BUSY, iw_row(ap(1)))
    assert scanner().scan().rss == {ap(1): -60}


@pytest.mark.parametrize(
    ("reply", "message", "calls"),
    [
        (BUSY, "stays busy", 6),
        (DENIED, "CAP_NET_ADMIN", 1),
        ((237, "command failed: No such device (-19)"), "scanning.interface", 1),
        ((156, "command failed: Network is down (-100)"), "rfkill", 1),
        ((161, "command failed: \x1b[2JOperation not supported (-95)"), r"failed: \?\[2JOp", 1),
        ("", "heard no access point", 1),
    ],
)
def test_a_failure_is_never_an_empty_scan(tools, reply, message, calls):
    tools.replies("iw", reply)
    with pytest.raises(ScanError, match=message):
        scanner("iw").scan()
    assert len(tools.calls("iw")) == calls


def test_a_tool_that_hangs_is_ended_with_its_children(tools, monkeypatch, tmp_path):
    monkeypatch.setattr(programs, "TIMEOUT", 1)
    tools.shell(TERMUX, f"sleep 600 & echo $! > {tmp_path}/pid; wait")
    with pytest.raises(UnusableError, match="Termux:API app"):
        scanner("termux").scan()
    stat = Path("/proc", (tmp_path / "pid").read_text().strip(), "stat")
    while stat.exists() and ") Z" not in stat.read_text():
        time.sleep(0.01)


def test_iw_is_asked_again_when_it_takes_far_longer_than_before(tools, monkeypatch, tmp_path):
    monkeypatch.setattr("flocate_agent.scanners.iw.SLACK", 0.1)
    hang = tmp_path / "hang"
    tools.replies("iw", iw_row(ap(1)), first=f"[ -e {hang} ] && rm {hang} && sleep 600")
    radio = scanner()
    radio.scan()
    hang.touch()
    assert radio.scan().rss == {ap(1): -60}


def test_rows_left_from_an_earlier_scan_or_place_are_dropped(tools):
    tools.replies("iw", iw_row(ap(1)) + iw_row(ap(2), age_ms=4900) + iw_row(ap(3), age_ms=29_000))
    radio = scanner()
    assert radio.scan().rss.keys() == {ap(1), ap(2)}
    assert radio.scan().rss.keys() == {ap(1)}
    assert scanner().scan(since=time.time()).rss.keys() == {ap(1)}


def test_a_slow_scan_keeps_its_first_channels():
    rows = [Reading(ap(1), -60, age=0.1), Reading(ap(2), -60, age=8), Reading(ap(3), -60, age=10)]
    assert Freshness().sift(rows, 100, earliest=91, started=True).rss.keys() == {ap(1), ap(2)}


def test_a_band_counts_as_heard_only_once_the_radio_has_shown_that_it_can(tools):
    tools.replies("iw", iw_row(ap(1)), iw_row(ap(2), mhz=5180), iw_row(ap(1)))
    radio = scanner()
    assert [radio.scan().bands for _ in range(3)] == [(2,), (2, 5), (2, 5)]


SUPPLICANT = """
import pathlib, sys
state = pathlib.Path(sys.argv[0] + ".scans")
scans = len(state.read_text()) if state.exists() else 0
request = sys.argv[sys.argv.index("-i") + 2:]
if request[0] == "scan":
    state.write_text("x" * (scans + 1))
    sys.exit(print("OK" if scans else "FAIL-BUSY"))
reply = ""
for n in range(int(request[1][6:-1]), 90):
    update = 2 if scans > 1 and n % 9 else 1  # every ninth access point has gone
    record = f"id={n}\\nbssid=a4:2b:b0:00:00:{n:02x}\\nfreq=2412\\nlevel=-60\\nage=0\\nssid=x\\n"
    record += f"update_idx={update}\\n" + ("####\\n" if n == 89 else "====\\n")
    if len(reply + record) > 4096:
        break
    reply += record
print(reply, end="")
"""


def test_wpa_cli_pages_past_the_reply_limit_and_keeps_this_scans_rows(tools, monkeypatch):
    monkeypatch.setenv("RUNTIME_DIRECTORY", "/run/flocate")
    tools.python("wpa_cli", SUPPLICANT)
    scan = scanner(channels=(1, 6), interface="wlan1").scan()
    assert scan.rss.keys() == {ap(n) for n in range(90) if n % 9}
    request = "-s /run/flocate -i wlan1 scan TYPE=ONLY only_new=1 freq=2412,2437"
    assert tools.calls("wpa_cli").count(request) == 2


def test_wpa_cli_fails_with_status_zero(tools):
    tools.replies("wpa_cli", "", "FAIL\n")
    with pytest.raises(UnusableError, match="will not scan"):
        scanner("wpa_cli").scan()


def test_nmcli_leaves_out_the_connected_network_and_notices_a_silent_failure(tools):
    others = nmcli_row(ap(1), 55) + nmcli_row(ap(2), 84)
    tools.nmcli(*(nmcli_row(ap(3), q, in_use="*") + others for q in (70, 72)), nmcli_row(ap(1), 55))
    radio = scanner()
    assert radio.scan().rss == {ap(1): -67, ap(2): -50}
    with pytest.raises(StaleError, match="same cached scan"):
        radio.scan()


def test_nmcli_scans_twice_at_a_new_place_so_that_the_old_ones_rows_expire(tools):
    tools.nmcli(nmcli_row(ap(1), 50) + nmcli_row(ap(9)), nmcli_row(ap(1), 25), nmcli_row(ap(1), 55))
    radio, arrived = scanner(), time.time()
    assert [radio.scan(arrived).rss for _ in range(2)] == [{ap(1): -85}, {ap(1): -67}]


def test_iwlist_without_privilege_does_not_pass_off_its_cache(tools, monkeypatch):
    monkeypatch.setattr("flocate_agent.scanners.iwlist.is_privileged", lambda: False)
    tools.replies("iwlist", iwlist_row(ap(1), age_ms=17_180))
    with pytest.raises(StaleError, match="CAP_NET_ADMIN"):
        scanner().scan(since=time.time())


def test_an_empty_cache_is_blamed_on_the_permission_and_not_on_the_air(tools, monkeypatch):
    monkeypatch.setattr("flocate_agent.scanners.iwlist.is_privileged", lambda: False)
    tools.replies("iw", DENIED)
    tools.replies("iwlist", "wlan0     No scan results\n")
    with pytest.raises(UnusableError, match="iw may not scan"):
        scanner().scan()


def test_netsh_waits_for_a_list_that_changed_after_arrival(tools):
    tools.replies("netsh", netsh_row(ap(1), 20), netsh_row(ap(1), 20), netsh_row(ap(1), 80))
    assert scanner().scan(since=time.time()).rss == {ap(1): -60}


def test_netsh_names_the_location_setting(tools):
    tools.replies("netsh", "Network shell commands need location permission to access WLAN.")
    with pytest.raises(UnusableError, match="Location"):
        scanner().scan()


def test_every_windows_adapter_is_asked_to_scan():
    entries = b"".join(guid.ljust(532, b"\0") for guid in (b"first", b"second"))
    adapters = ctypes.create_string_buffer((2).to_bytes(8, "little") + entries)
    calls = []

    class Wlanapi:
        def WlanEnumInterfaces(self, handle, reserved, result):
            result[0] = ctypes.addressof(adapters)

        def WlanScan(self, handle, guid, *unused):
            calls.append(ctypes.string_at(guid))
            return 0

        def __getattr__(self, name):
            return lambda *arguments: calls.append(name)

    assert start_scan(Wlanapi())
    assert calls == ["WlanOpenHandle", b"first", b"second", "WlanFreeMemory", "WlanCloseHandle"]


@pytest.fixture
def uptime(monkeypatch):
    """A phone that has been on for a day. Gives the seconds since its boot, now."""
    offset = 86_400 - boot_seconds()
    monkeypatch.setattr(
        "flocate_agent.scanners.termux.boot_seconds", lambda: boot_seconds() + offset
    )
    return lambda: boot_seconds() + offset


def test_termux_counts_a_cached_scan_once_and_says_what_to_do(tools, uptime):
    """termux-api#678"""
    tools.replies(TERMUX, termux_list((ap(1), -50, uptime() - 2), (ap(2), -70, uptime() - 900)))
    radio = scanner()
    scan = radio.scan()
    assert scan.rss == {ap(1): -50}
    assert scan.time <= time.time() - 2
    with pytest.raises(StaleError, match=r"same cached scan.*split screen"):
        radio.scan()


@pytest.mark.parametrize("ages", [(900, 900), (8, 8), (0, 4), (-5000, -5000)])
def test_termux_puts_no_earlier_scan_nor_half_of_one_on_a_new_place(tools, uptime, ages):
    arrived = time.time() - 2
    tools.replies(TERMUX, termux_list(*((ap(n), -50, uptime() - t) for n, t in enumerate(ages))))
    with pytest.raises(StaleError):
        scanner().scan(since=arrived)


def test_termux_takes_a_scan_that_advances_even_on_another_clock(tools, uptime):
    tools.replies(TERMUX, *(termux_list((ap(1), dbm, t)) for dbm, t in [(-50, 5), (-60, 35)]))
    assert scanner().scan(since=time.time() - 1).rss == {ap(1): -60}


def test_four_scans_in_two_minutes_each_count_once_at_their_own_time():
    """find3-android-scanner#24: a throttled app sends its last scan again and again."""
    phone, taken = Freshness(), []
    for second in range(0, 120, 5):
        try:
            taken.append(phone.accept(Scan({ap(1): -50 - second // 30}, time=second)).time)
        except StaleError as error:
            assert "throttling" in str(error)
    assert taken == [0, 30, 60, 90]


@pytest.mark.parametrize(
    "reply",
    [
        [],
        {"API_ERROR": "Location needs to be enabled on the device"},
        {"error": "Please grant the following permission"},
        [
            {"bssid": bssid, "rssi": -50, "timestamp": 1}
            for bssid in ("02:00:00:00:00:00", "", None)
        ],
    ],
)
def test_termux_with_location_off_names_the_setting(tools, reply):
    """termux-packages#1694, termux-api#812, access_points#21"""
    tools.replies(TERMUX, json.dumps(reply))
    with pytest.raises(ScanError, match="Location"):
        scanner().scan()


def test_the_choice_falls_to_the_first_tool_that_works_and_says_why(tools):
    tools.replies("iw", DENIED)
    tools.replies("wpa_cli", (255, "Failed to connect to wlan0  error: Permission denied"))
    tools.nmcli(nmcli_row(ap(1), 55), nmcli_row(ap(1), 50))
    radio = scanner()
    radio.scan(), radio.scan()
    assert radio.name == "nmcli"
    assert "CAP_NET_ADMIN" in radio.passed_over["iw"]
    assert "netdev" in radio.passed_over["wpa_cli"]
    assert len(tools.calls("iw")) == 1


def test_the_choice_is_made_again_once_a_tool_works(tools):
    radio = scanner()
    with pytest.raises(UnusableError, match="Install iw"):
        radio.scan()
    tools.nmcli(nmcli_row(ap(1)), permission="auth")
    tools.replies("iw", (156, "down"), iw_row(ap(1)))
    with pytest.raises(UnusableError, match=r"iw: wlan0 is down.*nmcli: NetworkManager lets"):
        radio.scan()
    assert radio.scan().rss == {ap(1): -60}


def test_standard_input_survives_bad_lines_and_counts_a_scan_once():
    timed = b'{"time": 50, "rss": {"beacon": -70}}\n'
    lines = [b'\xef\xbb\xbf{"room": "a", "rss": {"beacon": -60}}\r\n', b"\n", b"oops\n"]
    lines += [b"x" * (2 * LONGEST_LINE + 5) + b"\n", timed, timed, timed.replace(b"50", b"51")]
    radio = Lines(io.BytesIO(b"".join(lines)))
    scan = radio.scan()
    assert scan == Scan({"beacon": -60}, time=scan.time)
    for message in ("line 3", "line 4: it is longer"):
        with pytest.raises(ScanError, match=message):
            radio.scan()
    assert radio.scan().time == 50
    for message in ("repeats", "too early"):
        with pytest.raises(ScanError, match=message):
            radio.scan(since=60)
    with pytest.raises(EOFError):
        radio.scan()


def test_replay_hides_where_and_when_its_scans_were_taken(tmp_path):
    path = tmp_path / "walk.jsonl"
    path.write_text('{"time": 5, "x": 1, "y": 2, "room": "a", "rss": {"ap": -60}}\n')
    radio, before = scanner("replay", source=str(path)), time.time()
    scan = radio.scan()
    assert scan == Scan({"ap": -60}, time=scan.time)
    assert scan.time >= before
    with pytest.raises(EOFError):
        radio.scan()


def test_the_command_prints_no_ssid(tools, flocate):
    tools.replies("iw", iw_row(ap(1), -70, "Secret") + iw_row(ap(2), -40, "Secret", 5180))
    table, line = flocate("scan").stdout, flocate("scan", "--json").stdout
    assert table.splitlines()[1].split() == [ap(2), "-40", "5180"]
    assert json.loads(line)["rss"] == {ap(1): -70, ap(2): -40}
    assert "Secret" not in table + line


def test_the_command_keeps_a_beacons_name_from_steering_the_terminal(flocate):
    line = json.dumps({"rss": {"\x1b[2Jbeacon": -60}})
    assert "\x1b" not in flocate("scan", "--scanner", "stdin", input=line).stdout
    assert "no scan" in flocate("scan", "--scanner", "stdin", input="", ok=False).stderr
