"""Labelled scans as a network learns from them: kept sparse, and made dense a batch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from flocate.learning.arrays import Array, Generator
from flocate.learning.frame import Frame
from flocate.model.cells import Cells, Layer
from flocate.model.evidence import BANDS
from flocate.model.network import INPUT_LENGTH, strength
from flocate.model.radiomap import RadioMap
from flocate.scans.scan import Scan

_LOWEST_BAND = BANDS.index(2)
_ONE_BAND_RADIOS = 0.15  # the share of augmented scans that hear 2.4 GHz alone


@dataclass(frozen=True, eq=False)
class Batch:
    inputs: Array  # (scans, aps), as `flocate.model.network.features` gives them
    layer: Array  # (scans,)
    xy: Array  # (scans, 2); see Frame.labels


@dataclass(frozen=True, eq=False)
class Examples:
    frame: Frame
    source: Array  # (scans,): each one's number among the scans given
    layer: Array
    xy: Array
    starts: Array  # (scans,): the first of each scan's readings
    counts: Array  # (scans,)
    ap: Array  # (readings,), into the frame's access points
    signal_dbm: Array  # (readings,)

    def __len__(self) -> int:
        return len(self.layer)

    @staticmethod
    def of(scans: Sequence[Scan], frame: Frame) -> "Examples":
        """Scans that the frame has no layer for, or that hear nothing it knows, are left out."""
        layers: dict[Layer, int] = {}
        rooms: dict[str, int] = {}
        layer, room = np.zeros((2, len(scans)), np.intp)
        xy = np.zeros((len(scans), 2))
        for i, scan in enumerate(scans):
            own = Layer(scan.building, scan.floor, scan.x is not None)
            layer[i] = layers.setdefault(own, len(layers))
            room[i] = -1 if scan.room is None else rooms.setdefault(scan.room, len(rooms))
            xy[i] = scan.x or 0, scan.y or 0
        numbers = frame.ap_numbers
        return Examples._gather(
            frame,
            Cells(list(layers), list(rooms), layer, xy, room),
            np.repeat(np.arange(len(scans)), [len(scan.rss) for scan in scans] or 0),
            np.fromiter((numbers.get(name, -1) for scan in scans for name in scan.rss), np.int32),
            np.fromiter((dbm for scan in scans for dbm in scan.rss.values()), np.float32),
        )

    @staticmethod
    def drawn(radio_map: RadioMap, frame: Frame, count: int, rng: Generator) -> "Examples":
        """Scans made up from the map. The coordinator has no others."""
        spots, signal_dbm = radio_map.sample(rng, count)
        scan, ap = np.nonzero(~np.isnan(signal_dbm))
        numbers = np.array([frame.ap_numbers.get(name, -1) for name in radio_map.aps], np.int32)
        return Examples._gather(frame, spots, scan, numbers[ap], signal_dbm[scan, ap])

    @staticmethod
    def _gather(frame: Frame, spots: Cells, scan: Array, ap: Array, dbm: Array) -> "Examples":
        layer, xy = frame.labels(spots)
        known = ap >= 0
        counts = np.bincount(scan[known], minlength=len(layer))
        starts = np.cumsum(counts) - counts
        kept = np.flatnonzero((layer >= 0) & (counts > 0))
        return Examples(
            frame, kept, layer[kept], xy[kept], starts[kept], counts[kept], ap[known], dbm[known]
        )

    def batches(self, size: int, augment: bool, rng: Generator) -> Iterator[Batch]:
        """Pass after pass, without end, each in a fresh order."""
        while True:
            order = rng.permutation(len(self))
            for start in range(0, max(len(self) - size, 0) + 1, size):
                yield self.batch(order[start : start + size], rng if augment else None)

    def batch(self, rows: Array, augment: Generator | None = None) -> Batch:
        counts = self.counts[rows]
        scan = np.repeat(np.arange(len(rows)), counts)
        skips = self.starts[rows] - (np.cumsum(counts) - counts)
        readings = np.arange(len(scan)) + skips[scan]
        ap, dbm = self.ap[readings], self.signal_dbm[readings]
        if augment:
            scan, ap, dbm = _augment(scan, ap, dbm, len(rows), self.frame.band, augment)
        power = strength(dbm)
        power *= INPUT_LENGTH / np.sqrt(np.bincount(scan, power * power))[scan]
        inputs = np.zeros((len(rows), len(self.frame.aps)), np.float32)
        inputs[scan, ap] = power
        return Batch(inputs, self.layer[rows], self.xy[rows])


def _augment(
    scan: Array, ap: Array, dbm: Array, scans: int, band: Array, rng: Generator
) -> tuple[Array, Array, Array]:
    """What another radio might have heard on another day: offset, noisy, deaf, and with strays."""
    dbm = dbm + rng.normal(0, 5, scans)[scan] + rng.normal(0, 3, len(dbm))
    lost = rng.random(len(dbm)) < rng.uniform(0, 0.5, scans)[scan]
    lost |= (band[ap] > _LOWEST_BAND) & (rng.random(scans) < _ONE_BAND_RADIOS)[scan]
    kept = ~lost & (dbm > (-100 + 12 * rng.random(scans) ** 2)[scan])
    return (
        np.concatenate([rng.integers(scans, size=scans), scan[kept]]),
        np.concatenate([rng.integers(len(band), size=scans), ap[kept]]),
        np.concatenate([rng.uniform(-95, -70, scans), dbm[kept]]),
    )
