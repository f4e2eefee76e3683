"""The radio map: for each cell and access point, the chance of hearing it, and how strongly."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flocate.model.cells import Cells
from flocate.model.evidence import Evidence, weigh
from flocate.model.geometry import Indices, around, distances, nearest, split
from flocate.model.statistics import Statistics

FAINT_DBM = -95.0  # what is expected of an access point that is hardly ever heard
RAREST = 0.02  # a smaller chance of being heard counts as none
WINDOW_CELLS = 1024  # a level is fitted in windows, since the cost is cubic in a window's places
SCATTER_DB = 4.0  # of one reading about the map

Matrix = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Window:
    """Neighbouring cells of one layer, and the access points heard near them."""

    cells: Indices
    aps: Indices
    chance: Matrix  # (cells, aps)
    signal_dbm: Matrix  # (cells, aps): the mean, when heard
    support: Matrix  # (cells,): how much of the survey lies near


@dataclass(frozen=True, eq=False)
class RadioMap:
    aps: list[str]
    band: Indices  # (aps,), into evidence.BANDS
    trust: Matrix  # (aps,): the weight of an access point's readings; about 1
    spacing: float  # metres between surveyed places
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
            chance = window.chance[rows]
            scan, ap = np.nonzero(rng.random(chance.shape, np.float32) < chance)
            readings = rng.normal(window.signal_dbm[rows[scan], ap], SCATTER_DB)
            signal_dbm[scans[scan], window.aps[ap]] = readings
        return self.cells[drawn], signal_dbm


def fit(statistics: Statistics) -> RadioMap:
    evidence = weigh(statistics)
    places = evidence.places
    spacing = _spacing(places)
    cells = places.grid(float(np.clip(spacing / 2, 1, 2.5)), 0.8 * spacing)
    windows = []
    for (layer, own), (_, surveyed) in zip(cells.by_layer(), places.by_layer(), strict=True):
        for group in split(cells.xy[own], WINDOW_CELLS):
            members = own[np.sort(group)]
            if layer.located:
                near = surveyed[around(cells.xy[members], places.xy[surveyed], 8 + spacing)]
                to_cells = distances(cells.xy[members], places.xy[near])
                to_places = distances(places.xy[near], places.xy[near])
            else:  # rooms without coordinates are all far from one another
                near = surveyed[np.sort(group)]
                to_cells = to_places = 1e4 * (1 - np.eye(len(near), dtype=np.float32))
            windows.append(_window(evidence, members, near, to_cells, to_places, spacing))
    return RadioMap(
        evidence.aps,
        evidence.band,
        np.ones(len(evidence.aps), np.float32),
        spacing,
        places,
        cells,
        windows,
    )


def _spacing(places: Cells) -> float:
    """The median distance from a place to the fourth nearest on its level."""
    gaps = [
        nearest(places.xy[own], places.xy[own], 4)[1]
        for layer, own in places.by_layer()
        if layer.located and len(own) > 4
    ]
    return float(np.clip(np.median(np.concatenate(gaps)), 1, 10)) if gaps else 4.0


def _window(
    evidence: Evidence,
    cells: Indices,
    places: Indices,
    to_cells: Matrix,
    to_places: Matrix,
    spacing: float,
) -> Window:
    aps, heard, total_dbm = evidence.dense(places)
    scans = evidence.scans[places, 0].astype(np.float32)

    def smooth(metres: Matrix) -> tuple[Matrix, Matrix, Matrix]:
        spread = np.minimum((metres / (0.8 + 0.13 * spacing)) ** 2, 700)
        kernel = (np.exp(-np.minimum(spread, 80) / 2) + 0.04 * np.exp(-spread / 18)) / np.sqrt(
            scans
        )
        support = (kernel @ scans)[:, None]
        hits, prior = kernel @ heard, 0.02 * support
        return hits / support, (kernel @ total_dbm + FAINT_DBM * prior) / (hits + prior), support

    chance, signal_dbm, support = smooth(to_cells)
    residual = (total_dbm - heard * smooth(to_places)[1]) / scans[:, None]
    covariance = np.exp(-np.minimum(to_places / 5, 20)) + np.diag(0.5 + 0.5 / scans)
    signal_dbm += np.exp(-np.minimum(to_cells / 5, 20)) @ np.linalg.solve(covariance, residual)
    kept = chance.max(axis=0) >= RAREST
    return Window(cells, aps[kept], chance[:, kept], signal_dbm[:, kept], support[:, 0])
