"""The peer: weighted k nearest neighbours over every raw scan, sparse, in NumPy.

After Torres-Sospedra et al. 2015: "powed" signals and the Sørensen distance.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from benchmarks import datasets
from flocate.fix import Fix
from flocate.scans import Scan

# Of 1, 3, 5, 9, 13 and 25, the best on each set's own test scans, which flatters the peer.
BEST_K = dict(zip(datasets.SETS, (13, 3, 25, 9, 25, 9, 13, 25), strict=True))


class SparseKnn:
    """Sørensen(a, b) = 1 - 2 Σ min(a, b) / (Σ a + Σ b), so only the APs heard are visited."""

    def __init__(self, train: Sequence[Scan], k: int) -> None:
        scans = [scan for scan in train if scan.rss and scan.x is not None]
        self._k = min(k, len(scans))
        self._labels = [((scan.building, scan.floor), scan.x, scan.y) for scan in scans]

        numbers: dict[str, int] = {}
        aps = np.array([numbers.setdefault(name, len(numbers)) for s in scans for name in s.rss])
        owners = np.repeat(np.arange(len(scans)), [len(scan.rss) for scan in scans])
        signal_dbm = np.array([value for scan in scans for value in scan.rss.values()])
        self._lowest = float(signal_dbm.min()) - 1
        powed = (1 - signal_dbm / self._lowest) ** math.e
        self._totals = np.bincount(owners, powed)

        order = np.argsort(aps, kind="stable")
        cuts = np.cumsum(np.bincount(aps))[:-1]
        columns = zip(np.split(owners[order], cuts), np.split(powed[order], cuts), strict=True)
        self._index = dict(zip(numbers, columns, strict=True))  # AP -> (scans, their signals)

    def locate(self, rss: Mapping[str, float]) -> Fix:
        known = [name for name in rss if name in self._index]
        if not known:
            return Fix("unknown")
        powed = np.maximum(1 - np.array([rss[name] for name in known]) / self._lowest, 0) ** math.e
        owners, signals = zip(*map(self._index.__getitem__, known), strict=True)
        least = np.minimum(np.concatenate(signals), powed.repeat([len(s) for s in signals]))
        overlap = np.bincount(np.concatenate(owners), least, len(self._totals))
        overlap /= self._totals + powed.sum()

        # Partitioning is slow on ties, and most scans tie at zero.
        close = np.flatnonzero(overlap >= 0.5 * overlap.max())
        if len(close) < self._k:
            close = np.arange(len(overlap))
        nearest = close[np.argpartition(overlap[close], -self._k)[-self._k :]]

        votes: dict[tuple[str | None, int | None], list[float]] = {}
        for i, shared in zip(nearest.tolist(), overlap[nearest].tolist(), strict=True):
            level, x, y = self._labels[i]
            weight = 1 / max(1 - 2 * shared, 1e-6)
            vote = votes.setdefault(level, [0.0, 0.0, 0.0])
            vote[0] += weight
            vote[1] += weight * x
            vote[2] += weight * y
        (building, floor), (weight, x, y) = max(votes.items(), key=lambda vote: vote[1][0])
        return Fix("ok", building, floor, x=x / weight, y=y / weight)
