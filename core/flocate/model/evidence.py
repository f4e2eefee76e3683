"""What the statistics are worth: one row for each place, weighed by age, of fixed access points.

A row of the statistics is one place under one month, device type and set of bands. Here each row
counts about once however many scans it holds, so a room surveyed for an hour weighs no more than
its neighbours.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from flocate.errors import FlocateError
from flocate.model.cells import Cells, Layer
from flocate.model.geometry import Indices
from flocate.model.statistics import LATTICE_METRES, STEPS_PER_SQUARE, Place, Statistics

BANDS = (0, 2, 5, 6)  # 0 stands for access points whose band is not known

# Age is counted from the last survey of the same area, so a floor surveyed earlier loses nothing.
AREA_SQUARES = 3  # along its side
HALF_LIFE_MONTHS = 3.0
GONE_MONTHS = 2  # the next month may be only a day later
GONE_NATS = 6.0  # of surprise at not hearing it; four scans where it was always heard
CLEAR_DBM = -80  # any radio hears this
CLOSE_DBM = -55  # only a transmitter within a few metres gives this
SPOT_METRES = 6.0  # a fixed one may be close at places this far apart

Floats = NDArray[np.float64]


class Sums(NamedTuple):
    """The evidence of some places, as matrices over the access points heard there."""

    aps: Indices
    band: Indices  # (aps,)
    scans: NDArray[np.float32]  # (places, BANDS)
    heard: NDArray[np.float32]  # (places, aps)
    signal_dbm: NDArray[np.float32]  # (places, aps)


@dataclass(frozen=True, eq=False)
class Evidence:
    """All sums are weighted."""

    places: Cells
    aps: list[str]
    band: Indices  # (aps,), into BANDS
    scans: Floats  # (places, BANDS): those that listened on each band; column 0 has them all
    pairs: Indices  # (pairs, 2): a place and an access point, in order of place
    heard: Floats  # (pairs,)
    signal_dbm: Floats  # (pairs,): the total

    def dense(self, places: Indices) -> Sums:
        starts, stops = np.searchsorted(self.pairs[:, 0], [places, places + 1])
        counts = stops - starts
        rows = np.repeat(np.arange(len(places)), counts)
        pairs = np.arange(counts.sum()) + np.repeat(stops - np.cumsum(counts), counts)
        aps, columns = np.unique(self.pairs[pairs, 1], return_inverse=True)
        sums = np.zeros((2, len(places), len(aps)), np.float32)
        sums[:, rows, columns] = self.heard[pairs], self.signal_dbm[pairs]
        return Sums(aps, self.band[aps], self.scans[places].astype(np.float32), *sums)

    def without(self, dropped: NDArray[np.bool_]) -> "Evidence":
        """Less the access points marked."""
        kept = ~dropped[self.pairs[:, 1]]
        place, ap = self.pairs[kept].T
        return replace(
            self,
            aps=[name for name, drop in zip(self.aps, dropped, strict=True) if not drop],
            band=self.band[~dropped],
            pairs=np.column_stack([place, np.cumsum(~dropped)[ap] - 1]),
            heard=self.heard[kept],
            signal_dbm=self.signal_dbm[kept],
        )


def weigh(statistics: Statistics) -> Evidence:
    if not len(statistics.pairs):
        raise FlocateError(
            "The survey is empty: no scan has both a place and an access point. "
            "Survey a room or a point first."
        )
    aps, ap_of_key = _number([ap.name for ap in statistics.aps])
    band = np.zeros(len(aps), np.intp)
    np.maximum.at(band, ap_of_key, [BANDS.index(ap.band) for ap in statistics.aps])
    row, ap = statistics.pairs[:, 0], ap_of_key[statistics.pairs[:, 1]]

    listened = np.array([p.bands | 1 for p in statistics.places])[:, None] >> np.array(BANDS) & 1
    listened[row, band[ap]] = 1
    scans = statistics.place_sums[:, :1] * listened  # (rows, BANDS)

    month = np.array([np.nan if p.month is None else p.month for p in statistics.places])
    areas, area = _number([_area(place) for place in statistics.places])
    newest = np.full(len(areas), -np.inf)
    np.fmax.at(newest, area, month)
    age = np.nan_to_num(newest[area] - month).clip(max=20 * HALF_LIFE_MONTHS)
    weight = 0.5 ** (age / HALF_LIFE_MONTHS) / (scans[:, 0] + 1)

    places, place = _merge(statistics)
    codes, pair = np.unique(place[row] * len(aps) + ap, return_inverse=True)
    evidence = Evidence(
        places,
        aps,
        band,
        _add(place, scans * weight[:, None]),
        np.column_stack(np.divmod(codes, len(aps))),
        *_add(pair, statistics.pair_sums * weight[row, None]).T,
    )

    last_heard = np.full(len(aps), -np.inf)
    np.maximum.at(last_heard, ap, np.nan_to_num(month, nan=np.inf)[row])
    heard, signal_dbm = statistics.pair_sums.T
    clear = signal_dbm >= CLEAR_DBM * heard
    surprise = np.zeros(len(aps))
    for last in np.unique(last_heard[last_heard + GONE_MONTHS <= newest.max()]):
        before, after = (
            _add(area, scans * m[:, None]) for m in (~(month > last), month >= last + GONE_MONTHS)
        )
        own = clear & (last_heard[ap] == last)
        where = area[row[own]], band[ap[own]]
        chance = heard[own] / before[where]
        surprise += np.bincount(ap[own], 1.6 * chance * after[where].clip(max=5), len(aps))
    return evidence.without((surprise >= GONE_NATS) | _carried(evidence))


def _carried(evidence: Evidence) -> NDArray[np.bool_]:
    """Hotspots. A fixed access point fades with distance; a carried one is close, or absent."""
    ap, count = evidence.pairs[:, 1], len(evidence.aps)
    places = np.bincount(ap, minlength=count)
    close = np.bincount(ap, evidence.signal_dbm >= CLOSE_DBM * evidence.heard, count)
    able = (evidence.scans > 0).sum(axis=0)[evidence.band]
    suspect: NDArray[np.bool_] = (close >= 0.9 * places) & (places < able)
    suspect &= ~_beacons(evidence, suspect)
    # Where little else is heard, the rooms are simply far apart.
    crowded = np.bincount(evidence.pairs[:, 0], 3 * suspect[ap] - 1) > 0
    return suspect & (np.bincount(ap, crowded[evidence.pairs[:, 0]], count) < 0.5 * places)


def _beacons(evidence: Evidence, suspect: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The suspects that stay at one spot, if several spots have one. One alone may be a phone."""
    place, ap = evidence.pairs[suspect[evidence.pairs[:, 1]]].T
    home = np.full(len(suspect), len(evidence.places))
    np.minimum.at(home, ap, place)
    here, there = evidence.places[place], evidence.places[home[ap]]
    located = np.array([layer.located for layer in here.layers])[here.layer]
    far = np.where(located, np.hypot(*(here.xy - there.xy).T) > SPOT_METRES, place != home[ap])
    still = suspect.copy()
    still[ap[far | (here.layer != there.layer)]] = False
    return still & (len(set(home[still])) > 1)


def _area(place: Place) -> tuple[Any, ...]:
    if place.column is None or place.row is None:
        return place.building, place.floor, place.room
    return place.building, place.floor, place.column // AREA_SQUARES, place.row // AREA_SQUARES


def _merge(statistics: Statistics) -> tuple[Cells, Indices]:
    """One place for each square and room, at its scans' mean position; and each row's place."""
    keys = [
        (Layer(p.building, p.floor, p.column is not None), p.column or 0, p.row or 0, p.room)
        for p in statistics.places
    ]
    distinct, place = _number(keys)
    layers, layer = _number([key[0] for key in distinct])
    rooms, room = _number([None, *(key[3] for key in distinct)])
    sums = _add(place, statistics.place_sums)
    squares = (
        np.array([key[1:3] for key in distinct]) + sums[:, 1:] / sums[:, :1] / STEPS_PER_SQUARE
    )
    places = Cells(layers, rooms[1:], layer, squares * LATTICE_METRES, room[1:] - 1)
    order = np.argsort(layer, kind="stable")
    return places[order], np.argsort(order)[place]


def _number(keys: list[Any]) -> tuple[list[Any], Indices]:
    """The distinct keys in order of appearance, and each key's number among them."""
    numbers: dict[Any, int] = {}
    index = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.intp)
    return list(numbers), index


def _add(index: Indices, rows: NDArray[Any]) -> Floats:
    return np.column_stack([np.bincount(index, column) for column in rows.T])
