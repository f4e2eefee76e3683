"""What a network's inputs and outputs stand for. Every question about training carries it."""

import zlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from flocate import wire
from flocate.learning.arrays import Array
from flocate.model.cells import Cells, Layer
from flocate.model.network import output_cells, output_pitch
from flocate.model.radiomap import RadioMap

MAX_BYTES = 16 << 20  # unpacked; a site of 130 levels and 5,000 access points takes under 1 MB
ROOMS_APART_METRES = 1000.0


@dataclass(frozen=True, eq=False)
class Frame:
    aps: list[str]
    band: Array  # (aps,), as in RadioMap
    cells: Cells
    pitch: float  # metres between cells

    @staticmethod
    def of(radio_map: RadioMap) -> "Frame":
        cells = output_cells(radio_map)
        return Frame(radio_map.aps, radio_map.band, cells, output_pitch(radio_map))

    @cached_property
    def ap_numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.aps)}

    @cached_property
    def centres(self) -> Array:
        """(layers, 2): the middle of each layer, in the site's frame."""
        return np.array([self.cells.xy[own].mean(axis=0) for _, own in self.cells.by_layer()])

    @cached_property
    def located(self) -> Array:
        """(layers,): whether each has coordinates."""
        return np.array([layer.located for layer in self.cells.layers])

    @cached_property
    def spots(self) -> Array:
        """(cells, 2): each cell as `labels` gives it."""
        return self.labels(self.cells)[1]

    @cached_property
    def extent(self) -> float:
        """The cells' root mean square distance from their layers' centres."""
        return max(float(np.sqrt((self.spots**2).sum(axis=1).mean())), 1.0)

    @cached_property
    def by_layer(self) -> tuple[Array, Array]:
        """(layers, most): each layer's cells, padded with repeats; and which are no padding."""
        counts = np.bincount(self.cells.layer)[:, None]
        columns = np.arange(counts.max())
        return np.cumsum(counts)[:, None] - counts + columns % counts, columns < counts

    def labels(self, cells: Cells) -> tuple[Array, Array]:
        """Each spot's layer here (-1 if it has none), and its metres from that layer's centre.

        Rooms without coordinates are set out in a row, too far apart to be mistaken.
        """
        layers = {layer: number for number, layer in enumerate(self.cells.layers)}
        rooms = {room: number for number, room in enumerate(self.cells.rooms)}
        layer = np.array([layers.get(each, -1) for each in cells.layers], np.intp)[cells.layer]
        room = np.array([*(rooms.get(each, -1) for each in cells.rooms), -1])[cells.room]
        located = self.located[layer]
        in_row = np.column_stack([ROOMS_APART_METRES * room, np.zeros(len(room))])
        xy = np.where(located[:, None], cells.xy - self.centres[layer], in_row)
        return np.where(located | (room >= 0), layer, -1), xy.astype(np.float32)

    @cached_property
    def packed(self) -> bytes:
        cells = self.cells
        arrays = [cells.layer.astype("<i4"), cells.xy.astype("<f8"), cells.room.astype("<i4")]
        plain = [self.aps, self.band.astype("|i1"), self.pitch, cells.layers, cells.rooms, *arrays]
        return zlib.compress(wire.pack(plain))

    @staticmethod
    def unpack(packed: bytes) -> "Frame":
        """Raises ValueError, TypeError, zlib.error or FlocateError if it is no sound frame."""
        plain = wire.unpack(zlib.decompressobj().decompress(packed, MAX_BYTES))
        aps, band, pitch, layers, rooms, layer, xy, room = plain
        if not (
            np.shape(xy) == (len(layer), 2)
            and np.shape(room) == np.shape(layer) == (len(layer),)
            and np.isfinite(xy).all()
            and np.array_equal(np.unique(layer), np.arange(len(layers)))
            and (np.diff(layer) >= 0).all()
            and ((room >= -1) & (room < len(rooms))).all()
            and np.shape(band) == (len(aps),)
            and len(aps) > 0 < len(layer)
            and pitch > 0
        ):
            raise ValueError("its cells do not fit together")
        cells = Cells([Layer(*each) for each in layers], rooms, layer.astype(int), xy, room)
        return Frame(aps, band, cells, pitch)
