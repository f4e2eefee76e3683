"""FIND3's fingerprints."""

from typing import Any

from flocate.scans.names import canonical
from flocate.scans.scan import Scan


def parse(fingerprint: Any) -> Scan:
    heard = {canonical(k): v for sensor in fingerprint["s"].values() for k, v in sensor.items()}
    time = fingerprint.get("t", 0) / 1000 or None
    return Scan(heard, room=fingerprint.get("l") or None, device=fingerprint.get("d"), time=time)
