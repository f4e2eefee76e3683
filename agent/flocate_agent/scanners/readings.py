"""One row of a tool's output, and which rows may enter a scan. SSIDs go no further than this."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from flocate.scans.names import PLACEHOLDERS, bssid
from flocate.scans.scan import STRONGEST_DBM, WEAKEST_DBM
from flocate_agent.scanners.scanner import ScanError

_OPTED_OUT = re.compile(r"_nomap(_optout)?\s*$", re.IGNORECASE)
_ALWAYS_MOVING = re.compile(
    r"^androidap|^androidshare|\b(iphone|ipad)(?![a-z])|mobile ?hotspot|\bmifi|carplay|"
    r"android ?auto|wifi ?on ?ice|flix(bus|train)|^mbux|^audi_mmi|^my vw|^direct-bmw",
    re.IGNORECASE,
)
# These words also name shops and hotels, so they count only with a phone's random address.
_PHONE_NAMES = re.compile(
    r"\bgalaxy (s|a|m|z|note|tab) ?(\d|f)|\bpixel[ _]?\d|\b(redmi|poco|oneplus|realme)\b|"
    r"\b(oppo|vivo|honor|xperia|moto) [a-z]{0,4} ?\d|\bmoto g|['\u2019]s (phone|galaxy|pixel)",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Reading:
    bssid: str
    dbm: float
    ssid: str = ""
    mhz: int | None = None
    age: float | None = None  # seconds since it was heard, where the tool says
    stamp: int | None = None  # the tool's own mark of when; larger is later
    off_scale: bool = False  # the tool gives this row's signal on some other, unknown scale


def usable(readings: Sequence[Reading], ignore: Iterable[str] = ()) -> list[Reading]:
    """The real readings of fixed access points whose owners have not opted out."""
    if not readings:
        raise ScanError("The scan heard no access point. Check that WiFi is on and in range.")
    named = [reading for reading in readings if reading.bssid not in PLACEHOLDERS]
    if not named:
        raise ScanError(
            "The system hides the BSSID of every access point. "
            "Turn Location on, and allow this program to use it."
        )
    patterns = [bssid(entry) or entry.lower() for entry in ignore]
    # One BSSID can be listed twice, once by name and once hidden.
    barred = {reading.bssid for reading in named if _is_barred(reading, patterns)}
    kept = [
        reading
        for reading in named
        if reading.bssid not in barred
        and WEAKEST_DBM <= reading.dbm < STRONGEST_DBM  # drivers report 0 for "not measured"
        and not reading.off_scale
    ]
    if not kept:
        raise ScanError(
            "Every network heard is opted out, moving, ignored or without a true signal. "
            "Move nearer to fixed access points, or check scanning.ignore."
        )
    return kept


def _is_barred(reading: Reading, patterns: Sequence[str]) -> bool:
    ssid = reading.ssid
    random_address = reading.bssid[1:2] in "2367abef"  # the locally administered bit
    return bool(
        _OPTED_OUT.search(ssid)
        or _ALWAYS_MOVING.search(ssid)
        or (random_address and _PHONE_NAMES.search(ssid))
        or any(fnmatchcase(name, p) for p in patterns for name in (reading.bssid, ssid.lower()))
    )


def mhz_of(channel: int, six_ghz: bool = False) -> int:
    """A channel's centre. The numbers of the 6 GHz band overlap those of the other two."""
    if six_ghz:
        return 5935 if channel == 2 else 5950 + 5 * channel
    return 2484 if channel == 14 else (2407 if channel < 14 else 5000) + 5 * channel


def signed(level: int) -> int:
    """Old drivers report dBm as an unsigned byte."""
    return level - 256 if level > 110 else level


def ssid_text(raw: bytes) -> str:
    """An SSID is any bytes; a hidden network's is empty or NULs."""
    return raw.decode("utf-8", "replace").strip("\0")


_ESCAPE = re.compile(rb"\\(x[0-9a-fA-F]{2}|.)")
_LETTERS = {b"e": b"\x1b", b"n": b"\n", b"r": b"\r", b"t": b"\t"}


def unescaped(ssid: str, letters: bool = False) -> str:
    r"""Undo `\xNN`; with `letters`, also `\n`, `\\` and the like."""

    def undo(match: re.Match[bytes]) -> bytes:
        if len(match[1]) == 3:
            return bytes([int(match[1][1:], 16)])
        return _LETTERS.get(match[1], match[1]) if letters else match[0]

    return ssid_text(_ESCAPE.sub(undo, ssid.encode("utf-8", "replace")))
