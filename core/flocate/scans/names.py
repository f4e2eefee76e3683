"""One spelling for each access point."""

import re
import sys
from functools import lru_cache

# Six bytes, which may have lost their leading zeros; or Cisco's, HP's or bare twelve digits.
_BYTES = re.compile(r"[0-9a-f]{1,2}([:\-. _])(?:[0-9a-f]{1,2}\1){4}[0-9a-f]{1,2}")
_DIGITS = re.compile(r"[0-9a-f]{4}([:\-. ]?)[0-9a-f]{4}\1[0-9a-f]{4}|[0-9a-f]{6}-[0-9a-f]{6}")

# What tools print when they withhold a BSSID.
PLACEHOLDERS = frozenset({"", "00:00:00:00:00:00", "02:00:00:00:00:00", "ff:ff:ff:ff:ff:ff"})


def bssid(name: str) -> str | None:
    """The name in lower case and colons, if it is a BSSID in any usual spelling."""
    text = name.strip().lower()
    if match := _BYTES.fullmatch(text):
        return ":".join(part.zfill(2) for part in text.split(match[1]))
    if _DIGITS.fullmatch(text):
        return bytes.fromhex(re.sub(r"\W", "", text)).hex(":")
    return None


@lru_cache(maxsize=1 << 15)
def canonical(name: str) -> str:
    """A BSSID in lower case and colons; any other name as it is, less the spaces around it.

    Equal names come back as one object, so that a large survey holds each of them once.
    """
    return sys.intern(bssid(name) or name.strip())
