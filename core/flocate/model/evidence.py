"""Statistics, merged into one row for each place and weighed by age."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from flocate.errors import FlocateError
from flocate.model.cells import Cells, Layer
from flocate.model.geometry import Indices
from flocate.model.statistics import LATTICE_METRES, STEPS_PER_SQUARE, Statistics

BANDS = (0, 2, 5, 6)  # 0 stands for access points whose band is not known

Floats = NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Evidence:
    places: Cells
    aps: list[str]
    band: Indices  # (aps,), into BANDS
    scans: Floats  # (places, BANDS): the scans that listened on each band; column 0 has them all
    pairs: Indices  # (pairs, 2): a place and an access point, in order of place
    heard: Floats  # (pairs,)
    signal_dbm: Floats  # (pairs,): the total

    def dense(self, places: Indices) -> tuple[Indices, NDArray[np.float32], NDArray[np.float32]]:
        """The access points heard at these places, and `heard` and `signal_dbm` as matrices."""
        starts, stops = np.searchsorted(self.pairs[:, 0], [places, places + 1])
        counts = stops - starts
        rows = np.repeat(np.arange(len(places)), counts)
        pairs = np.arange(counts.sum()) + np.repeat(stops - np.cumsum(counts), counts)
        aps, columns = np.unique(self.pairs[pairs, 1], return_inverse=True)
        sums = np.zeros((2, len(places), len(aps)), np.float32)
        sums[:, rows, columns] = self.heard[pairs], self.signal_dbm[pairs]
        return aps, sums[0], sums[1]


def weigh(statistics: Statistics) -> Evidence:
    if not len(statistics.pairs):
        raise FlocateError(
            "The survey is empty: no scan has both a place and an access point. "
            "Survey a room or a point first."
        )
    places, place_of_row = _merge_places(statistics)
    aps, ap_of_row = np.unique([ap.name for ap in statistics.aps], return_inverse=True)
    band = np.zeros(len(aps), np.intp)
    np.maximum.at(band, ap_of_row, [BANDS.index(ap.band) for ap in statistics.aps])
    row, ap = statistics.pairs[:, 0], ap_of_row[statistics.pairs[:, 1]]
    scans = np.zeros((len(places), len(BANDS)))
    np.add.at(scans, place_of_row, statistics.place_sums[:, :1])
    codes, pair = np.unique(place_of_row[row] * len(aps) + ap, return_inverse=True)
    heard, signal_dbm = (np.bincount(pair, sums) for sums in statistics.pair_sums.T)
    pairs = np.column_stack(np.divmod(codes, len(aps)))
    return Evidence(places, aps.tolist(), band, scans, pairs, heard, signal_dbm)


def _merge_places(statistics: Statistics) -> tuple[Cells, Indices]:
    """One place for each square and room, at the mean position of its scans."""
    keys = [
        (Layer(p.building, p.floor, p.column is not None), p.column or 0, p.row or 0, p.room)
        for p in statistics.places
    ]
    distinct = list(dict.fromkeys(keys))
    layers = {layer: i for i, layer in enumerate(dict.fromkeys(key[0] for key in distinct))}
    distinct.sort(key=lambda key: layers[key[0]])
    numbers = {key: i for i, key in enumerate(distinct)}
    place_of_row = np.array([numbers[key] for key in keys])
    rooms = {room: i for i, room in enumerate(sorted({key[3] for key in distinct} - {None}))}
    scans, *steps = (np.bincount(place_of_row, sums) for sums in statistics.place_sums.T)
    squares = np.array([key[1:3] for key in distinct]) + (steps / scans).T / STEPS_PER_SQUARE
    layer = np.array([layers[key[0]] for key in distinct])
    room = np.array([rooms.get(key[3], -1) for key in distinct])
    return Cells(list(layers), list(rooms), layer, squares * LATTICE_METRES, room), place_of_row
