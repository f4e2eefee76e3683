"""A scan in, a fix out."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flocate import runtimes
from flocate.errors import FlocateError
from flocate.fix import Fix, Status
from flocate.model.inference import NO_AP, NOT_HEARD
from flocate.runtimes.description import damaged
from flocate.scans.names import canonical
from flocate.scans.scan import STRONGEST_DBM, WEAKEST_DBM
from flocate.site import Level, Pin

Bands = Iterable[int] | None

LEAST_SPREAD_METRES = 1.0  # no posterior is as sure as its cells are small
POOR_FIT = 0.5  # below this the posterior flatters itself, so its spread is widened
MOST_SPELLINGS = 1 << 14  # remembered, besides the model's own

_LOSS: dict[Any, int] = {dbm: -dbm for dbm in range(WEAKEST_DBM, STRONGEST_DBM)}
_NUMBER: Any = (int, float, np.integer, np.floating)
_SILENT = (None, 0, 100)  # what drivers and tables give for "not heard"


@dataclass(frozen=True, eq=False)
class Estimate:
    """A fix, and the probabilities behind it, over the cells that were worth scoring."""

    fix: Fix
    cells: NDArray[np.intp]  # (cells,): numbers that stay the same within one model
    probabilities: NDArray[np.float64]  # (cells,): they add up to 1; empty if the fix is unknown
    xy: NDArray[np.float64]  # (cells, 2): metres; NaN for a room without coordinates
    level: NDArray[np.intp]  # (cells,), into `Locator.levels`
    room: NDArray[np.intp]  # (cells,), into `Locator.rooms`


class _Numbers(dict[str, int]):
    """Access points' numbers. Another spelling is worked out once, and then costs nothing."""

    def __init__(self, aps: list[str]) -> None:
        super().__init__((name, number) for number, name in enumerate(aps, 1))
        folded = {name.casefold(): number for name, number in self.items()}
        self._folded = folded if len(folded) == len(self) else {}  # unless case tells two apart
        self._most = len(self) + MOST_SPELLINGS

    def __missing__(self, name: object) -> int:
        if not isinstance(name, str):
            raise FlocateError(f"{name!r} is no access point's name. Give its BSSID as text.")
        number = self.get(canonical(name)) or self._folded.get(canonical(name).casefold(), NO_AP)
        if len(self) < self._most:
            self[name] = number
        return number


class Locator:
    """A loaded model. It remembers nothing between scans, and threads may share it."""

    def __init__(self, runner: runtimes.Runner) -> None:
        about = runner.about
        self.release: int | None = about["release"]
        self.aps: list[str] = about["aps"][1:]
        self.levels: list[tuple[str | None, int | None]] = [
            (layer["building"], layer["floor"]) for layer in about["layers"]
        ]
        self.rooms: list[str | None] = about["rooms"]
        self._runner = runner
        self._numbers = _Numbers(self.aps)
        self._origins = [layer["origin"] for layer in about["layers"]]
        self._pinned = [
            Level(pins=tuple(Pin(**pin) for pin in layer["pins"])) if layer["pins"] else None
            for layer in about["layers"]
        ]
        self._band_aps = {int(band): ap for band, ap in about["band_aps"].items()}
        self._radius_factor, self._least_fit = about["radius_factor"], about["least_fit"]

    @staticmethod
    def open(path: str | Path) -> "Locator":
        """The suffix picks the runtime: .npz, .tflite or .onnx."""
        try:
            return Locator.from_bytes(Path(path).read_bytes(), Path(path).suffix)
        except OSError as error:
            raise FlocateError(
                f"Cannot read the model {path}: {error.strerror}. "
                "Check the path, or write one with flocate train."
            ) from None
        except FlocateError as error:
            raise FlocateError(f"{path}: {error}") from None

    @staticmethod
    def from_bytes(data: bytes, suffix: str = ".npz") -> "Locator":
        try:
            return Locator(runtimes.load(bytes(data), suffix))
        except KeyError:  # whole, but with no description of ours
            raise damaged(suffix) from None

    def locate(self, rss: Mapping[str, float], bands: Bands = None) -> Fix:
        """`rss` is dBm by access point. `bands` are those that the radio listened on, of 2, 5 and
        6; without them, a band counts as listened on if anything was heard on it."""
        return self.assess(rss, bands)[0]

    def assess(self, rss: Mapping[str, float], bands: Bands = None) -> tuple[Fix, float, float]:
        """The fix, with the spread and the fit from which its radius and status follow."""
        aps, loss = self._readings(rss, bands)
        if not aps:
            return Fix("unknown", release=self.release), 0.0, 0.0
        return self._fix(self._runner.summary(aps, loss))

    def estimate(self, rss: Mapping[str, float], bands: Bands = None) -> Estimate:
        aps, loss = self._readings(rss, bands)
        if not aps:
            fix, none = Fix("unknown", release=self.release), np.zeros(0, np.intp)
            return Estimate(fix, none, np.zeros(0), np.zeros((0, 2)), none, none)
        summary, probabilities, cells, layers, rooms, tiles = self._runner.outputs(aps, loss)
        size = len(cells) // len(tiles)
        origins = [self._origins[layer] or (math.nan,) * 2 for layer in layers[::size].tolist()]
        return Estimate(
            self._fix(summary)[0],
            (tiles[:, None] * size + np.arange(size)).ravel(),
            probabilities.astype(np.float64),
            cells[:, 1:3] + np.repeat(origins, size, axis=0),
            layers.astype(np.intp),
            rooms.astype(np.intp),
        )

    def to_globe(self, level: int, x: float, y: float) -> tuple[float, float] | None:
        """Latitude and longitude, if that one of `levels` is pinned."""
        pinned = self._pinned[level]
        return pinned.to_globe(x, y) if pinned else None

    def _readings(self, rss: Mapping[str, float], bands: Bands) -> tuple[list[int], list[int]]:
        """The known access points' numbers, and minus their dBm."""
        numbers = list(map(self._numbers.__getitem__, rss))
        try:
            loss = list(map(_LOSS.__getitem__, compress(rss.values(), numbers)))
        except (KeyError, TypeError):
            return self._readings(_whole_dbm(rss), bands)
        aps = numbers if len(numbers) == len(loss) else list(filter(None, numbers))
        if bands and aps:
            for band in bands:
                if band in self._band_aps:
                    aps.append(self._band_aps[band])
                    loss.append(NOT_HEARD)
        return aps, loss

    def _fix(self, summary: Sequence[float]) -> tuple[Fix, float, float]:
        mass, x, y, squares, layer, room, fit = summary
        layer = int(layer)
        status: Status = "ok" if fit >= self._least_fit else "uncertain"
        building, floor = self.levels[layer]
        fix = Fix(status, building, floor, self.rooms[int(room)])
        fix.release = self.release
        x, y = x / mass, y / mass
        spread = math.sqrt(abs(squares / mass - x * x - y * y)) + LEAST_SPREAD_METRES
        if fit < POOR_FIT:
            spread *= 2 - fit / POOR_FIT
        if origin := self._origins[layer]:
            fix.x, fix.y = x, y = origin[0] + x, origin[1] + y
            fix.radius = self._radius_factor * spread
            if self._pinned[layer]:
                fix.latitude, fix.longitude = self.to_globe(layer, x, y) or (None, None)
        return fix, spread, fit


def _whole_dbm(rss: Mapping[str, Any]) -> dict[str, int]:
    """Round the readings, leave out those that mean "not heard", and refuse the rest."""
    whole = {}
    for name, value in rss.items():
        if not (
            value is None or (isinstance(value, _NUMBER) and (value in _SILENT or not value > 0))
        ):
            raise FlocateError(
                f"{name!r} has the signal {value!r}. Give a negative number of dBm, such as -61."
            )
        if value not in _SILENT and value >= WEAKEST_DBM:  # which NaN is not
            whole[name] = min(round(float(value)), STRONGEST_DBM - 1)
    return whole
