"""The radio map: for each cell and access point, the chance of hearing it, and how strongly."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from flocate.model.cells import Cells
from flocate.model.evidence import BANDS, Evidence, Sums, weigh
from flocate.model.geometry import Indices, Points, around, distances, nearest, split
from flocate.model.statistics import Statistics

FAINT_DBM = -95.0  # what is expected of an access point that is hardly ever heard
RAREST = 0.02  # a smaller chance of being heard counts as none
WINDOW_CELLS = 1024  # a level is fitted in windows, so that the cost follows its area
WINDOW_ROOMS = 64
SCATTER_DB = 4.0  # of one reading about the map
SOURCE_METRES = 4.0  # how roughly an access point's position is known
LEAST_LISTENING = 0.1  # where a smaller share of the survey listened on a band, it says nothing
ROOM_SUPPORT = 6.0  # a room is one cell, but stands for as much ground as many

Matrix = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Window:
    """Neighbouring cells of one layer, and the access points heard near them."""

    cells: Indices
    aps: Indices
    chance: Matrix  # (cells, aps)
    signal_dbm: Matrix  # (cells, aps): the mean, when heard
    support: Matrix  # (cells,): how much of the survey lies near
    covered: NDArray[np.bool_]  # (cells, BANDS): whether the survey listened on the band there


@dataclass(frozen=True, eq=False)
class RadioMap:
    aps: list[str]
    band: Indices  # (aps,), into evidence.BANDS
    spacing: float  # metres between surveyed places
    pitch: float  # metres between cells
    places: Cells
    cells: Cells
    windows: list[Window]

    def sample(self, rng: np.random.Generator, count: int) -> tuple[Cells, Matrix]:
        """Draw scans: where each was taken, and (count, aps) dBm, NaN where nothing was heard."""
        support = np.zeros(len(self.cells))
        for window in self.windows:
            support[window.cells] = window.support
        drawn = np.sort(rng.choice(len(support), count, p=support / support.sum()))
        signal_dbm = np.full((count, len(self.aps)), np.nan, np.float32)
        for window in self.windows:
            scans = np.flatnonzero(np.isin(drawn, window.cells))
            rows = np.searchsorted(window.cells, drawn[scans])
            # Where a band was not surveyed, take it from anywhere: silence would be a false clue.
            sources = np.repeat(rows[:, None], len(BANDS), axis=1)
            for band, covered in enumerate(window.covered.T):
                if covered.any() and (gaps := ~covered[rows]).any():
                    sources[gaps, band] = rng.choice(np.flatnonzero(covered), gaps.sum())
            entries = sources[:, self.band[window.aps]], np.arange(len(window.aps))
            chance = window.chance[entries]
            scan, ap = np.nonzero(rng.random(chance.shape, np.float32) < chance)
            readings = rng.normal(window.signal_dbm[entries[0][scan, ap], ap], SCATTER_DB)
            signal_dbm[scans[scan], window.aps[ap]] = readings
        return self.cells[drawn], signal_dbm


def fit(statistics: Statistics) -> RadioMap:
    evidence = weigh(statistics)
    places = evidence.places
    spacing = _spacing(places)
    finest = np.clip((len(places) / 500) ** 0.5, 1, 2)  # small sites need sharp walls most
    pitch = float(np.clip(0.4 * spacing, finest, 2.5))
    cells = places.grid(pitch, 0.75 * spacing)
    bandwidth = 0.8 + 0.1 * spacing
    windows = []
    for (layer, own), (_, surveyed) in zip(cells.by_layer(), places.by_layer(), strict=True):
        size = WINDOW_CELLS if layer.located else WINDOW_ROOMS
        for group in map(np.sort, split(cells.xy[own], size)):
            if layer.located:
                xy = cells.xy[own[group]]
                near = surveyed[around(xy, places.xy[surveyed], 10 + spacing)]
                windows.append(_smooth(evidence, own[group], xy, near, bandwidth))
            else:
                windows.append(_rooms(evidence, own[group], surveyed[group]))
    return RadioMap(evidence.aps, evidence.band, spacing, pitch, places, cells, windows)


def _spacing(places: Cells) -> float:
    """The median distance from a place to the fourth nearest on its level."""
    gaps = [
        nearest(places.xy[own], places.xy[own], 4)[1]
        for layer, own in places.by_layer()
        if layer.located and len(own) > 4
    ]
    return float(np.clip(np.median(np.concatenate(gaps)), 1, 10)) if gaps else 4.0


def _smooth(
    evidence: Evidence, cells: Indices, xy: Points, places: Indices, bandwidth: float
) -> Window:
    """The mean of the places nearby, each moved by the path loss between it and the cell."""
    spots, sums = evidence.places.xy[places], evidence.dense(places)
    spread = (distances(xy, spots) / bandwidth) ** 2 / 2
    # The long tail fills gaps in the survey. The limits keep clear of slow, subnormal floats.
    weights: Any = np.exp(-np.minimum(spread, 40)) + 0.02 * np.exp(-np.minimum(spread / 16, 40))
    mean, path_loss = _average(cells, sums, weights), _path_loss(sums, spots)
    there = weights @ (sums.heard * path_loss(spots)) / (weights @ sums.heard + 1e-30)
    return replace(mean, signal_dbm=mean.signal_dbm + path_loss(xy) - there)


def _path_loss(sums: Sums, spots: Points) -> Callable[[Points], Matrix]:
    """Each access point's fall with log distance from where it is strongest: (points, aps) dB."""
    share = sums.heard / sums.scans[:, :1]
    mean_dbm = sums.signal_dbm / np.maximum(sums.heard, 1e-9)
    pull = share * np.exp(0.3 * mean_dbm, dtype=np.float64)
    sources = spots[0] + pull.T @ (spots - spots[0]) / pull.sum(axis=0)[:, None]

    def log_metres(points: Points) -> Any:
        return np.log(distances(points, sources) ** 2 + SOURCE_METRES**2) / 2

    x = log_metres(spots)
    x -= (share * x).sum(axis=0) / share.sum(axis=0)
    slope = np.minimum((share * x * mean_dbm).sum(axis=0) / ((share * x * x).sum(axis=0) + 0.5), 0)
    return lambda points: slope * log_metres(points)


def _rooms(evidence: Evidence, cells: Indices, places: Indices) -> Window:
    """Rooms without coordinates say nothing of one another."""
    window = _average(cells, evidence.dense(places), np.eye(len(places), dtype=np.float32))
    return replace(window, support=np.full(len(cells), ROOM_SUPPORT, np.float32))


def _average(cells: Indices, sums: Sums, weights: Matrix) -> Window:
    """`weights` is (cells, places)."""
    listened = weights @ sums.scans
    support = listened[:, :1]
    covered = listened >= LEAST_LISTENING * support
    heard, prior = weights @ sums.heard, 0.005 * support
    chance = heard * (covered / np.maximum(listened, LEAST_LISTENING * support))[:, sums.band]
    signal_dbm = (weights @ sums.signal_dbm + FAINT_DBM * prior) / (heard + prior)
    return Window(cells, sums.aps, chance, signal_dbm, support[:, 0], covered)
