"""A scan in, a fix out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flocate.errors import FlocateError
from flocate.fix import Fix
from flocate.model.inference import infer
from flocate.model.package import Model

Bands = Iterable[int] | None


@dataclass(frozen=True, eq=False)
class Estimate:
    """A fix, and the probabilities behind it, over the cells that were worth scoring."""

    fix: Fix
    cells: NDArray[np.intp]  # (cells,): numbers that stay the same within one model
    probabilities: NDArray[np.float64]  # (cells,): they add up to 1; empty if the fix is unknown
    xy: NDArray[np.float64]  # (cells, 2): metres; NaN for a room without coordinates
    level: NDArray[np.intp]  # (cells,), into `Locator.levels`
    room: NDArray[np.intp]  # (cells,), into `Locator.rooms`


class Locator:
    def __init__(self, model: Model) -> None:
        self._about, self._tables = model.about, model.tables
        self.release: int | None = model.about["release"]
        self.aps: list[str] = model.about["aps"]
        self.levels = [(layer["building"], layer["floor"]) for layer in model.about["layers"]]
        self.rooms: list[str | None] = model.about["rooms"]
        self._index = {name: i for i, name in enumerate(self.aps)}
        self._origins = np.array(
            [layer["origin"] or (np.nan, np.nan) for layer in model.about["layers"]]
        )

    @staticmethod
    def open(path: str | Path) -> "Locator":
        try:
            data = Path(path).read_bytes()
        except OSError as error:
            raise FlocateError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
        return Locator.from_bytes(data, Path(path).suffix)

    @staticmethod
    def from_bytes(data: bytes, suffix: str = ".npz") -> "Locator":
        return Locator(Model.from_bytes(data))

    def to_globe(self, level: int, x: float, y: float) -> tuple[float, float] | None:
        return None

    def _run(self, rss: Mapping[str, float]) -> Any:
        known = [name for name in rss if name in self._index]
        signal = np.array([rss[name] for name in known], np.float32)
        return known and infer(self._tables, np.array([self._index[n] for n in known]), signal)

    def locate(self, rss: Mapping[str, float], bands: Bands = None) -> Fix:
        return self.assess(rss, bands)[0]

    def assess(self, rss: Mapping[str, float], bands: Bands = None) -> tuple[Fix, float, float]:
        out = self._run(rss)
        if not out:
            return Fix("unknown", release=self.release), 0.0, 0.0
        layer, room, x, y, spread, fit = out["summary"].tolist()
        spread += 1
        fix = Fix(
            "ok" if fit >= self._about["least_fit"] else "uncertain",
            *self.levels[int(layer)],
            self.rooms[int(room)],
            release=self.release,
        )
        if origin := self._about["layers"][int(layer)]["origin"]:
            fix.x, fix.y, fix.radius = (
                origin[0] + x,
                origin[1] + y,
                spread * self._about["radius_factor"],
            )
        return fix, spread, fit

    def estimate(self, rss: Mapping[str, float], bands: Bands = None) -> Estimate:
        fix, out = self.locate(rss, bands), self._run(rss)
        if not out:
            none = np.zeros(0, np.intp)
            return Estimate(fix, none, np.zeros(0), np.zeros((0, 2)), none, none)
        cells = (out["tiles"][:, None] * 16 + np.arange(16)).ravel()
        return Estimate(
            fix,
            cells,
            out["probabilities"],
            out["positions"] + self._origins[out["layers"]],
            out["layers"],
            out["rooms"],
        )
