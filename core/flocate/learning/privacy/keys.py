"""Under privacy, the site's statistics hold only which squares and access points exist.

They are the public layout of the noisy sums that follow. No access point is tied to any place.
"""

from collections.abc import Iterable

import numpy as np

from flocate.model.statistics import (
    LATTICE_METRES,
    PAIR_COLUMNS,
    PLACE_COLUMNS,
    AccessPoint,
    Place,
    Statistics,
)
from flocate.scans.scan import Scan

# Building, floor, then column, row and room as in Place, for the corner of a larger square.
Square = tuple[str | None, int | None, int | None, int | None, str | None]

_NOWHERE = Place(None, None, None, None, "", False, None, None, 0)


def square_of(place: Place, metres: int) -> Square:
    size = round(metres / LATTICE_METRES)
    column, row = (None if at is None else at - at % size for at in (place.column, place.row))
    return place.building, place.floor, column, row, place.room


def place_at(square: Square) -> Place:
    return Place(*square, False, None, None, 0)


def statistics(scans: Iterable[tuple[Scan, Place]], metres: int) -> Statistics:
    squares: set[Square] = set()
    names: set[str] = set()
    for scan, place in scans:
        if not place.held_back:
            squares.add(square_of(place, metres))
            names.update(scan.rss)
    places = [_NOWHERE, *map(place_at, squares)] if squares else []
    pairs = np.column_stack([np.zeros(len(names)), np.arange(len(names))]).astype(np.int64)
    place_sums = np.zeros((len(places), len(PLACE_COLUMNS)), np.int64)
    pair_sums = np.zeros((len(names), len(PAIR_COLUMNS)), np.int64)
    place_sums[:, 0] = pair_sums[:, 0] = 1
    aps = [AccessPoint(name, 0) for name in names]
    return Statistics.gather(places, aps, place_sums, pairs, pair_sums)


def read(keys: Statistics) -> tuple[list[Square], list[str]]:
    squares = (place[:5] for place in keys.places if place != _NOWHERE)
    return list(dict.fromkeys(squares)), list(dict.fromkeys(ap.name for ap in keys.aps))
