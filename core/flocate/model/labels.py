"""The tables that turn scores into a fix: each cell's position, layer and room."""

from dataclasses import replace

import numpy as np

from flocate.model.cells import Cells, Layer
from flocate.model.geometry import Indices
from flocate.model.steps import Tables, as_floats
from flocate.site import Site


def label(cells: Cells, tiled: Indices, site: Site) -> tuple[list[list[float]], list[str], Tables]:
    """Each layer's origin, which keeps positions within float32; the rooms; and the tables."""
    cells = _with_drawn_rooms(cells, site)
    origins = np.array([np.rint(cells.xy[own].mean(axis=0)) for _, own in cells.by_layer()])
    x, y = (cells.xy - origins[cells.layer]).T
    moments, layer = np.column_stack([np.ones(len(x)), x, y, x * x + y * y]), cells.layer.copy()

    # A room surveyed both by name and by position takes the centre and extent of its other cells.
    for named, own in cells.by_layer():
        if not named.located:
            within = np.array([_within(other, named) for other in cells.layers])[cells.layer]
            for cell in own:
                peers = np.flatnonzero(within & (cells.room == cells.room[cell]))
                if len(set(cells.layer[peers])) == 1:
                    moments[cell], layer[cell] = moments[peers].mean(axis=0), cells.layer[peers[0]]

    tables = {
        "cell": as_floats(moments[tiled]),
        "layer": layer[tiled].astype(np.int32),
        "room": (cells.room[tiled] + 1).astype(np.int32),
        "layers": as_floats(np.zeros(len(cells.layers))),  # inference reads only their lengths
        "rooms": as_floats(np.zeros(len(cells.rooms) + 1)),
    }
    return origins.tolist(), cells.rooms, tables


def _within(layer: Layer, named: Layer) -> bool:
    """Whether a room known by this much of a building and floor could lie on that layer."""
    return (
        layer.located
        and named.building in (None, layer.building)
        and named.floor in (None, layer.floor)
    )


def _with_drawn_rooms(cells: Cells, site: Site) -> Cells:
    """An outline is exact where a label is only near, so it wins."""
    numbers, room = {name: i for i, name in enumerate(cells.rooms)}, cells.room.copy()
    for layer, own in cells.by_layer():
        drawn = site.level(layer.building, layer.floor).rooms_by_size if layer.located else []
        x, y = cells.xy[own].T
        room[own[np.isin(room[own], [numbers.get(outline.name, -1) for outline in drawn])]] = -1
        for outline in reversed(drawn):
            room[own[outline.holds(x, y)]] = numbers.setdefault(outline.name, len(numbers))
    return replace(cells, rooms=list(numbers), room=room)
