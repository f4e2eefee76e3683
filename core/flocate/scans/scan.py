"""One scan: what a radio heard, and where, if that is known."""

from collections.abc import Mapping
from dataclasses import dataclass

# Signals outside this range are no real readings, in dBm.
WEAKEST_DBM = -127
STRONGEST_DBM = 0


@dataclass(frozen=True, slots=True)
class Scan:
    """The fields are the scan log's keys. What is not known is None."""

    rss: Mapping[str, float]  # access point -> dBm
    building: str | None = None
    floor: int | None = None
    x: float | None = None  # metres in the site's frame; x and y come together
    y: float | None = None
    room: str | None = None
    time: float | None = None  # Unix seconds
    device: str | None = None
    device_type: str | None = None
    walk: str | None = None  # scans of one walk or visit share this
    freq: Mapping[str, int] | None = None  # access point -> MHz
    bands: tuple[int, ...] | None = None  # the bands that the radio listened on, of 2, 5 and 6

    @property
    def labelled(self) -> bool:
        """Whether the scan says where it was taken, and so can be learned from."""
        return self.x is not None or self.room is not None


def band_of(mhz: int) -> int:
    """2, 5 or 6, for the 2.4, 5 and 6 GHz bands."""
    return 2 if mhz < 3000 else 5 if mhz < 5925 else 6
