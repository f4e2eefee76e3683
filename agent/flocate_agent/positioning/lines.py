"""A fix as one line, for people or for programs."""

import json
import time

from flocate.fix import Fix
from flocate.text import printable


def json_line(fix: Fix) -> str:
    return json.dumps({name: getattr(fix, name) for name in Fix.__slots__})


def readable_line(fix: Fix, with_device: bool = False) -> str:
    place = [
        fix.room,
        fix.building is not None and f"building {fix.building}",
        fix.floor is not None and f"floor {fix.floor}",
        fix.x is not None and f"at {fix.x:.1f},{fix.y:.1f} within {fix.radius:.1f} m",
        fix.latitude is not None and f"{fix.latitude:.6f} {fix.longitude:.6f}",
    ]
    where = ", ".join(part for part in place if part)
    if fix.status == "unknown":
        where = "unknown: no surveyed access point is heard"
    elif fix.status == "uncertain":
        where = f"uncertain: perhaps {where}"
    clock = fix.time is not None and time.strftime("%H:%M:%S", time.localtime(fix.time))
    return printable("  ".join(p for p in (clock, with_device and fix.device, where) if p))
