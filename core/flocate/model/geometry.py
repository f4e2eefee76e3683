"""Points on one level, in time that grows with their number and not with its square."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]  # (points, 2), metres
Indices = NDArray[np.intp]

_BATCH = 512


def distances(a: Points, b: Points) -> NDArray[np.float32]:
    """(a, b). Projected coordinates are beyond float32, so they are first made small."""
    ax, ay = (a - a[0]).astype(np.float32).T
    bx, by = (b - a[0]).astype(np.float32).T
    apart: NDArray[np.float32] = np.sqrt((ax[:, None] - bx) ** 2 + (ay[:, None] - by) ** 2)
    return apart


def split(points: Points, size: int) -> Iterator[Indices]:
    """Compact groups of `size` points, and one of fewer: the leaves of a k-d tree, in order."""
    pending = [np.arange(len(points))]
    while pending:
        group = pending.pop()
        if len(group) <= size:
            yield group
            continue
        members = points[group]
        axis = np.ptp(members, axis=0).argmax()
        group = group[np.lexsort((members[:, 1 - axis], members[:, axis]))]
        half = size * (-(-len(group) // size) // 2)
        pending += [group[half:], group[:half]]


def around(group: Points, points: Points, margin: float) -> Indices:
    """The points in the group's bounding box, widened by the margin."""
    low, high = group.min(axis=0) - margin, group.max(axis=0) + margin
    return np.flatnonzero(((points >= low) & (points <= high)).all(axis=1))


def nearest(queries: Points, points: Points, rank: int = 0) -> tuple[Indices, NDArray[np.float64]]:
    """For each query, its nearest point (or with rank 1 the next, and so on), and how far it is."""
    index, metres = np.zeros(len(queries), np.intp), np.zeros(len(queries))
    for batch in split(queries, _BATCH):
        margin = 16.0
        while len(batch):
            close = around(queries[batch], points, margin)
            if len(close) > rank:
                apart = distances(queries[batch], points[close])
                found = apart.argpartition(rank, axis=1)[:, rank] if rank else apart.argmin(axis=1)
                index[batch], metres[batch] = close[found], apart[np.arange(len(batch)), found]
                batch = batch[metres[batch] > margin]  # a nearer point may lie outside the box
            margin *= 4
    return index, metres


def grid_near(points: Points, pitch: float, reach: float) -> Points:
    """The centres of the grid's squares that lie within reach of some point."""
    steps = np.arange(-np.ceil(reach / pitch), np.ceil(reach / pitch) + 1)
    stamp = (steps[:, None] + 1j * steps).ravel()
    spots = (points[:, 0] + 1j * points[:, 1]) / pitch
    centres = (np.floor(spots.real) + 0.5 + 1j * (np.floor(spots.imag) + 0.5))[:, None] + stamp
    kept = np.unique(centres[np.abs(centres - spots[:, None]) <= reach / pitch]) * pitch
    return np.column_stack([kept.real, kept.imag])
