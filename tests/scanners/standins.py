"""Executables that stand in for the WiFi tools, and the text that the real ones print."""

import json
import shlex
import sys


class StandIns:
    """A folder of tools. Each gives its replies in turn, and then repeats the last."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)

    def shell(self, program, body):
        path = self.folder / program
        log = shlex.quote(f"{path}.calls")
        path.write_text(f'#!/bin/sh\nPATH=/usr/bin:/bin\necho "$*" >> {log}\n{body}\n')
        path.chmod(0o755)

    def python(self, program, source):
        script = self.folder / f"{program}.py"
        script.write_text(source)
        self.shell(program, f'exec {shlex.join([sys.executable, "-IS", str(script)])} "$@"')

    def replies(self, program, *replies, first=""):
        """A reply is its output, or (status, errors). `first` is shell that may answer instead."""
        count = shlex.quote(str(self.folder / f"{program}.count"))
        cases = []
        for number, reply in enumerate(replies, 1):
            status, text = reply if isinstance(reply, tuple) else (None, reply)
            path = self.folder / f"{program}.{number}"
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
            ending = "" if status is None else f" >&2; exit {status}"
            label = "*" if number == len(replies) else number
            cases.append(f"{label}) cat {shlex.quote(str(path))}{ending};;")
        (self.folder / f"{program}.count").write_text("")
        turn = f"echo >> {count}\ncase $(($(wc -l < {count}))) in {' '.join(cases)} esac"
        self.shell(program, f"{first}\n{turn}")

    def nmcli(self, *replies, permission="yes"):
        answer = f"echo org.freedesktop.NetworkManager.wifi.scan:{permission}"
        self.replies("nmcli", *replies, first=f'case "$*" in *permissions) {answer}; exit;; esac')

    def calls(self, program):
        path = self.folder / f"{program}.calls"
        return path.read_text().splitlines() if path.exists() else []


def ap(number):
    return f"a4:2b:b0:00:{number >> 8:02x}:{number & 255:02x}"


def iw_row(bssid, dbm=-60, ssid="Office", mhz=2412, age_ms=0):
    return (
        f"BSS {bssid}(on wlan0)\n\tlast seen: 710.456s [boottime]\n\tfreq: {mhz}\n"
        f"\tsignal: {dbm}.00 dBm\n\tlast seen: {age_ms} ms ago\n\tSSID: {ssid}\n"
        "\tBSS Load:\n\t\t * station count: 1\n"
    )


def nmcli_row(bssid, quality=55, ssid="Office", mhz=2412, in_use=" "):
    escaped = bssid.upper().replace(":", "\\:")
    return f"{in_use}:{escaped}:{mhz} MHz:{quality}:{ssid.encode().hex().upper()}\n"


def iwlist_row(bssid, dbm=-60, ssid="Office", mhz=2412, age_ms=0):
    lines = [
        f"Cell 01 - Address: {bssid.upper()}",
        f'    ESSID:"{ssid}"',
        f"    Frequency:{mhz / 1000:g} GHz",
        f"    Quality=34/70  Signal level={dbm} dBm",
        f"    Extra: Last beacon: {age_ms}ms ago",
    ]
    return "".join(f"          {line}\n" for line in lines)


def wpa_record(number, bssid, dbm=-60, ssid="Office", mhz=2412, update=1):
    return (
        f"id={number}\nbssid={bssid}\nfreq={mhz}\nlevel={dbm}\nage=0\nssid={ssid}\n"
        f"update_idx={update}\n====\n"
    )


def netsh_row(bssid, quality=80, ssid="Office", channel=6, band="2.4"):
    return (
        f"SSID 1 : {ssid}\r\n    Network type : Infrastructure\r\n    BSSID 1      : {bssid}\r\n"
        f"         Signal     : {quality}%  \r\n         Radio type : 802.11ax\r\n"
        f"         Band       : {band} GHz\r\n         Channel    : {channel} \r\n"
        "         Bss Load:\r\n             Channel Utilization: 148 (58 %)\r\n"
    )


def termux_list(*rows):
    """Each row is (bssid, dBm, seconds since boot)."""
    return json.dumps(
        [
            {"bssid": b, "rssi": dbm, "ssid": "x", "frequency_mhz": 2412, "timestamp": int(t * 1e6)}
            for b, dbm, t in rows
        ]
    )
