"""Cells: the spots that a model chooses between."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from flocate.model.geometry import Indices, Points, grid_near, nearest


class Layer(NamedTuple):
    """The part of a level that has coordinates, or its rooms surveyed without any."""

    building: str | None
    floor: int | None
    located: bool


@dataclass(frozen=True, eq=False)
class Cells:
    """Spots on a site, in order of layer. A room without coordinates is one spot, at (0, 0)."""

    layers: list[Layer]
    rooms: list[str]
    layer: Indices  # (cells,), into `layers`
    xy: Points  # (cells, 2), metres in the site's frame
    room: Indices  # (cells,), into `rooms`; -1 for none

    def __len__(self) -> int:
        return len(self.layer)

    def __getitem__(self, index: Indices) -> "Cells":
        return replace(self, layer=self.layer[index], xy=self.xy[index], room=self.room[index])

    def by_layer(self) -> Iterator[tuple[Layer, Indices]]:
        ends = np.searchsorted(self.layer, np.arange(len(self.layers) + 1))
        for layer, start, stop in zip(self.layers, ends, ends[1:], strict=False):
            yield layer, np.arange(start, stop)

    def match(self, others: "Cells") -> Indices:
        """For each of the others, the nearest of these on its layer, or the same room; else -1."""
        own = dict(self.by_layer())
        found = np.full(len(others), -1)
        for layer, theirs in others.by_layer():
            mine = own.get(layer)
            if mine is None or not len(mine):
                continue
            if layer.located:
                found[theirs] = mine[nearest(others.xy[theirs], self.xy[mine])[0]]
            else:
                named = {self.rooms[self.room[cell]]: cell for cell in mine}
                found[theirs] = [named.get(others.rooms[room], -1) for room in others.room[theirs]]
        return found

    def grid(self, pitch: float, reach: float) -> "Cells":
        """A grid over all within reach of these spots; each cell is in its nearest spot's room."""
        sources, positions = [], []
        for layer, spots in self.by_layer():
            xy = self.xy[spots]
            if layer.located:
                xy = grid_near(xy, pitch, max(reach, 0.75 * pitch))
                spots = spots[nearest(xy, self.xy[spots])[0]]
            sources.append(spots)
            positions.append(xy)
        return replace(self[np.concatenate(sources)], xy=np.concatenate(positions))
