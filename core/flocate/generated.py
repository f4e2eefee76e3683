"""Made-up buildings and the scans heard in them, for the demo, tests and benchmarks.

Every level is a corridor with a row of rooms on each side. Signal falls with the logarithm of
distance and with each wall and floor passed (the COST 231 multi-wall model), under a fixed, smooth
shadowing for each access point and fresh noise for each scan.
"""

from dataclasses import dataclass, replace
from itertools import compress, pairwise

import numpy as np
from numpy.typing import NDArray

from flocate.scans.scan import Scan, band_of
from flocate.site import Level, Room, Site

Floats = NDArray[np.float64]

ROOM_WIDTH, ROOM_DEPTH, CORRIDOR_WIDTH, STOREY_HEIGHT, STREET_WIDTH = 6.0, 7.0, 4.0, 3.5, 40.0
DEPTH = 2 * ROOM_DEPTH + CORRIDOR_WIDTH
WALL_DB, FLOOR_DB, SHADOW_DB, NOISE_DB = 4.0, 15.0, 3.5, 3.0
MISSED_BEACONS = 0.08
START_TIME = 1_735_722_000.0  # a morning in January 2025
SCAN_SECONDS = 2.0
WALKING_SPEED = 0.9  # metres a second

_SCANS_PER_POINT = 4
_WAVES = 6  # cosines summed into one access point's shadowing
_CHANNELS_MHZ = (2412, 5180, 2437, 5500, 2462, 5745)
_ROOM_NAMES = ("kitchen", "office", "lab", "library", "workshop", "lounge", "studio", "store")


@dataclass(frozen=True)
class Radio:
    """A kind of device. It reports `gain × (signal + 60) - 60 + offset`, down to `weakest_dbm`."""

    name: str
    offset_db: float = 0.0
    gain: float = 1.0
    weakest_dbm: float = -92.0
    bands: tuple[int, ...] = (2, 5)


RADIOS = (
    Radio("pi-4"),
    Radio("phone", offset_db=-5, gain=0.92, weakest_dbm=-90),
    Radio("laptop", offset_db=5, gain=1.05, weakest_dbm=-88),
    Radio("pi-zero", offset_db=-3, bands=(2,)),
    Radio("jetson", offset_db=2, weakest_dbm=-94),
)
WALKER = Radio("tablet", offset_db=-4, gain=0.96, weakest_dbm=-89)  # no surveyor has one


@dataclass(frozen=True)
class Size:
    buildings: int = 1
    floors: int = 2
    rooms_per_side: int = 6
    aps: int = 40
    scans: int = 2400
    surveyors: int = 5
    with_freq: bool = True  # published surveys do not say which band an access point is on


DEMO = Size()
TINY = Size(floors=1, rooms_per_side=2, aps=8, scans=240, surveyors=3)
LARGE = Size(26, 5, 20, aps=5000, scans=200_000, surveyors=18, with_freq=False)


class Building:
    """A site of one or more like buildings in a row. A seed and a size fix everything in it."""

    def __init__(self, seed: int = 0, size: Size = DEMO) -> None:
        self.seed, self.size = seed, size
        self.width = size.rooms_per_side * ROOM_WIDTH
        levels = [self._level(b, f) for b in range(size.buildings) for f in range(size.floors)]
        self.site = Site(f"generated-{seed}", "Generated building", tuple(levels))

        self._rng = rng = np.random.default_rng([seed, 0])
        self.aps = [
            (b"\x0c" + rng.bytes(2) + i.to_bytes(3, "big")).hex(":") for i in range(size.aps)
        ]
        turn, self._ap_level = np.divmod(np.arange(size.aps), len(levels))
        self._ap_mhz = np.take(_CHANNELS_MHZ, turn, mode="wrap")
        along = (turn + rng.random(size.aps)) / np.bincount(self._ap_level)[self._ap_level]
        self._ap_xy = np.column_stack([along * self.width, rng.uniform(0, DEPTH, size.aps)])
        self._ap_dbm = rng.normal(-36, 2, size.aps) - 4 * (self._ap_mhz > 3000)  # at one metre
        self._waves = rng.normal(0, 0.3, (2, size.aps, _WAVES))  # radians a metre
        self._phases = rng.uniform(0, 2 * np.pi, (size.aps, _WAVES))

    def survey(self) -> list[Scan]:
        """Labelled scans. Each surveyor covers a stretch of the site, overlapping the next."""
        rng = np.random.default_rng([self.seed, 1])
        count = self.size.scans
        along = np.sort(rng.random(-(-count // _SCANS_PER_POINT)))
        owners = (along * self.size.surveyors + rng.uniform(-0.4, 0.4, len(along))).astype(int)
        owners = owners.clip(0, self.size.surveyors - 1)
        levels, x = np.divmod(along * len(self.site.levels), 1)
        xy = np.column_stack([x * self.width, rng.uniform(0, DEPTH, len(along))])
        points = np.arange(count) // _SCANS_PER_POINT

        scans: list[Scan] = []
        for owner, level in np.unique(np.column_stack([owners, levels]).astype(int), axis=0):
            radio = RADIOS[owner % len(RADIOS)]
            where = xy[points[((owners == owner) & (levels == level))[points]]]
            start = START_TIME + SCAN_SECONDS * len(scans)
            scans += self._scans(level, where, radio, rng, f"{radio.name}-{owner + 1}", start)
        return scans

    def spot_checks(self, count: int = 300, radio: Radio = WALKER) -> list[Scan]:
        """Labelled scans at fresh places all over the site, to test a model on."""
        rng = np.random.default_rng([self.seed, 2])
        scans: list[Scan] = []
        for level, here in enumerate(np.bincount(np.arange(count) % len(self.site.levels))):
            xy = rng.random((here, 2)) * (self.width, DEPTH)
            scans += self._scans(level, xy, radio, rng, "checker", self._later(len(scans)))
        return scans

    def walk(self, rooms_per_floor: int = 3, radio: Radio = WALKER) -> list[Scan]:
        """Labelled scans, in order, of a walker who pauses in some rooms of the first building."""
        rng = np.random.default_rng([self.seed, 3])
        stairs = np.array([1.0, DEPTH / 2])
        scans: list[Scan] = []
        for floor in range(self.size.floors):
            corners = [stairs]
            for room in np.sort(rng.permutation(2 * self.size.rooms_per_side)[:rooms_per_floor]):
                door = np.array([(room // 2 + 0.5) * ROOM_WIDTH, DEPTH / 2])
                desk = door + np.array([0, (room % 2 - 0.5) * (DEPTH - ROOM_DEPTH)])
                corners += [door, *[desk] * 5, door]
            if floor + 1 < self.size.floors:
                corners.append(stairs)
            stride = WALKING_SPEED * SCAN_SECONDS
            legs = [
                np.linspace(a, b, 1 + int(np.hypot(*(b - a)) / stride), endpoint=False)
                for a, b in pairwise(corners)
            ]
            start = self._later(len(scans))
            scans += self._scans(floor, np.vstack(legs), radio, rng, "walker", start)
        return [replace(scan, walk="tour") for scan in scans]

    def scan_at(self, x: float, y: float, level: int = 0, radio: Radio = WALKER) -> Scan:
        """A labelled scan, with fresh noise at each call. `level` indexes `site.levels`."""
        xy = np.array([[x - self._left(level // self.size.floors), y]])
        return self._scans(level, xy, radio, self._rng, radio.name, self._later(0))[0]

    def _later(self, scans: int) -> float:
        return START_TIME + SCAN_SECONDS * (self.size.scans + scans) + 3600

    def _left(self, building: int) -> float:
        return building * (self.width + STREET_WIDTH)

    def _level(self, building: int, floor: int) -> Level:
        name = f"block {building + 1}" if self.size.buildings > 1 else None

        def room(label: str, x: float, y: float, width: float, depth: float) -> Room:
            x += self._left(building)
            outline = ((x, y), (x + width, y), (x + width, y + depth), (x, y + depth))
            return Room(f"{name} {label}" if name else label, outline)

        rooms = [
            room(
                f"{_ROOM_NAMES[(i + 3 * floor) % len(_ROOM_NAMES)]} {floor}.{i + 1}",
                i // 2 * ROOM_WIDTH,
                i % 2 * (DEPTH - ROOM_DEPTH),
                ROOM_WIDTH,
                ROOM_DEPTH,
            )
            for i in range(2 * self.size.rooms_per_side)
        ]
        corridor = room(f"corridor {floor}", 0.0, ROOM_DEPTH, self.width, CORRIDOR_WIDTH)
        return Level(name, floor, rooms=(*rooms, corridor))

    def _signal_dbm(self, floor: int, xy: Floats, aps: NDArray[np.intp]) -> Floats:
        """(points, aps), before noise. `xy` is measured from the building's own corner."""
        floors = np.abs(self._ap_level[aps] % self.size.floors - floor)
        apart = xy[:, None] - self._ap_xy[aps]
        metres = np.sqrt((apart**2).sum(axis=2) + (STOREY_HEIGHT * floors) ** 2 + 1)
        (column, side), (ap_column, ap_side) = _bays(xy[:, None]), _bays(self._ap_xy[aps])
        # A path runs among the rooms for half its length for each of its ends that is in one.
        indoors = (side != 1) / 2 + (ap_side != 1) / 2
        walls = np.abs(side - ap_side) + np.abs(column - ap_column) * indoors
        angles = np.tensordot(xy, self._waves[:, aps], 1) + self._phases[aps] + floor
        shadow = np.cos(angles.astype(np.float32)).sum(axis=2) * np.sqrt(2 / _WAVES)
        loss = 24 * np.log10(metres) + WALL_DB * walls + FLOOR_DB * floors
        return np.asarray(self._ap_dbm[aps] - loss + SHADOW_DB * shadow)

    def _scans(
        self,
        level: int,
        xy: Floats,
        radio: Radio,
        rng: np.random.Generator,
        device: str,
        start: float,
    ) -> list[Scan]:
        building, floor = divmod(int(level), self.size.floors)
        aps = np.flatnonzero(self._ap_level // self.size.floors == building)
        aps = aps[[band_of(mhz) in radio.bands for mhz in self._ap_mhz[aps]]]
        signal = self._signal_dbm(floor, xy, aps) + rng.normal(0, NOISE_DB, (len(xy), len(aps)))
        signal = np.rint(radio.gain * (signal + 60) - 60 + radio.offset_db).astype(int)
        heard = (signal >= radio.weakest_dbm) & (rng.random(signal.shape) > MISSED_BEACONS)

        names = [self.aps[i] for i in aps]
        mhz = dict(zip(names, self._ap_mhz[aps].tolist(), strict=True))
        where = self.site.levels[level]
        column, side = _bays(xy.clip(0, (self.width - 0.01, DEPTH)))
        rooms = np.where(side == 1, -1, 2 * column + side // 2)
        scans = []
        for i, (x, y) in enumerate(xy.tolist()):
            values = map(_DBM.__getitem__, (-signal[i, heard[i]]).clip(1, 127).tolist())
            rss = dict(zip(compress(names, heard[i].tolist()), values, strict=True))
            scans.append(
                Scan(
                    rss,
                    where.building,
                    floor,
                    round(x + self._left(building), 2),
                    round(y, 2),
                    where.rooms[rooms[i]].name,
                    start + SCAN_SECONDS * i,
                    device,
                    radio.name,
                    freq={name: mhz[name] for name in rss} if self.size.with_freq else None,
                    bands=radio.bands if self.size.with_freq else None,
                )
            )
        return scans


_DBM = [float(-loss) for loss in range(128)]  # shared, as millions of readings take these values


def _bays(xy: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Which pair of rooms each point is abreast of, and its side: 0, 1 (the corridor) or 2."""
    side = np.digitize(xy[..., 1], [ROOM_DEPTH, DEPTH - ROOM_DEPTH])
    return (xy[..., 0] // ROOM_WIDTH).astype(np.intp), side
