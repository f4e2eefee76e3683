"""A radio map and a network, quantized into the tables that `inference` reads.

Cells are stored in tiles, and the map in blocks by access point and tile, so that size follows
the site's area and the work of a fix follows the access points heard.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flocate.model.evidence import BANDS
from flocate.model.fusion import network_tables
from flocate.model.geometry import Indices, split
from flocate.model.inference import NOT_HEARD, TILE_CELLS
from flocate.model.network import Network, strength
from flocate.model.radiomap import FAINT_DBM, RAREST, Matrix, RadioMap, Window
from flocate.model.steps import Tables, as_bytes, as_floats, as_sixteenths

# The score of a cell; docs/models.md has the formula, and says how these were chosen.
WEIGHTLESS_DBM = -115.0
CHANCE_POWER = 0.3
FLOOR = 0.85  # what a matching signal earns where the access point is never heard; at best, 1 more
WIDTH_DB = 16.0
USUAL = 0.6  # the chance, to its power, above which an access point is missed if it is not heard
OFFSET_PRIOR = 4.0  # in readings
OFFSET_DB = 5.0  # an offset of this size costs as much as 1 earns
FEW_READINGS = 10.0
UNCOVERED = 0.3  # what a reading on a band not surveyed at a cell earns, as a share of a match
FIT_READINGS = 1.0


class Blend(NamedTuple):
    sharpness: float
    missing: float  # the cost of not hearing an access point that always is
    support: float
    network: float


MAP_ALONE = Blend(sharpness=36, missing=0.2, support=1.4, network=0)
FUSED = Blend(sharpness=24, missing=0.12, support=1.2, network=0.6)

CHANCE_STEPS = 5
STEP_DB = 2.0
PROFILE_STEPS = 100

# With many access points dead, the right tile may rank far down. So a shortlist of small tiles is
# longer, to span as much ground.
SHORTLIST_SQUARE_METRES = 640
SHORTLIST_TILES = 10, 32

ZONE_TILES = 32
MOST_UNZONED_TILES = 768  # up to here, comparing a scan with every tile is quicker than zones

_USUAL_STEPS = round(USUAL * CHANCE_STEPS)
_READING_DBM = -np.arange(NOT_HEARD + 1, dtype=np.float32)  # by loss
_HEARD = _READING_DBM > -NOT_HEARD


def quantize(radio_map: RadioMap, network: Network | None, blend: Blend) -> tuple[Indices, Tables]:
    """The map's cells in tiles, (tiles, TILE_CELLS), and the tables that score them."""
    parts = [_tile(window, radio_map) for window in radio_map.windows]
    starts = np.cumsum([0] + [len(part.cells) for part in parts])
    parts = [p._replace(tile=p.tile + start) for p, start in zip(parts, starts, strict=False)]
    tiles = _Tiles(*map(np.concatenate, zip(*parts, strict=True)))

    empty = np.zeros((1, TILE_CELLS))  # block 0, for an access point not heard in a tile
    tables = _constants(blend) | _index(tiles, len(radio_map.aps) + 1)
    shortlist = round(SHORTLIST_SQUARE_METRES / TILE_CELLS / radio_map.pitch**2)
    tables["shortlist"] = as_floats(np.zeros(np.clip(shortlist, *SHORTLIST_TILES)))  # its length
    tables["chance"] = as_bytes(np.vstack([empty, tiles.chance]) - _USUAL_STEPS)
    tables["signal"] = as_bytes(np.vstack([empty, tiles.signal]))
    tables["strength_profile"] = as_bytes(np.r_[0, tiles.strength_profile] * PROFILE_STEPS)
    if radio_map.band.any():
        covered = np.where(tiles.covered, 1, UNCOVERED)
        tables |= {
            "band": as_floats(np.pad(np.eye(len(BANDS))[radio_map.band], ((1, 0), (0, 0)))),
            "always_listened": as_floats(np.equal(BANDS, 0)),
            "expected": as_floats(tiles.expected),
            "covered": as_floats(covered),
            "tile_covered": as_sixteenths(tiles.covered.mean(axis=1)) + np.float32(0.01),
            "tile_shares": as_sixteenths(tiles.shares) + np.float32(0.01),
        }
    else:
        tables["expected"] = as_floats(tiles.expected[..., 0])

    prior = blend.support * np.log(tiles.support)
    if network is not None:
        bias, added = network_tables(network, radio_map, tiles.cells, blend.network)
        prior, tables = prior + bias, tables | added
    padding = (tiles.cells == tiles.cells[:, :1]) & (np.arange(TILE_CELLS) > 0)
    return tiles.cells, tables | {"prior": as_sixteenths(np.where(padding, -1e4, prior))}


def _weight(signal_dbm: NDArray[np.float32]) -> NDArray[np.float32]:
    """About 1 for a typical reading."""
    return as_floats(np.maximum(signal_dbm - WEIGHTLESS_DBM, 1) / (-78 - WEIGHTLESS_DBM))


class _Tiles(NamedTuple):
    cells: Indices  # (tiles, TILE_CELLS); a short tile repeats its first cell
    support: Matrix  # (tiles, TILE_CELLS)
    expected: Matrix  # (tiles, TILE_CELLS, BANDS): the usual access points, in steps
    covered: NDArray[np.bool_]  # (tiles, TILE_CELLS, BANDS)
    shares: Matrix  # (tiles, BANDS), of the strength profile's squared length
    tile: Indices  # (blocks,)
    ap: Indices  # (blocks,)
    profile: Matrix  # (blocks,): the access point's part in what a scan in the tile is like
    strength_profile: Matrix  # (blocks,): the same, in strengths rather than weights
    chance: Matrix  # (blocks, TILE_CELLS), in steps
    signal: Matrix  # (blocks, TILE_CELLS), in steps below FAINT_DBM


def _tile(window: Window, radio_map: RadioMap) -> _Tiles:
    cells = radio_map.cells[window.cells]
    groups = split(cells.xy, TILE_CELLS if cells.layers[cells.layer[0]].located else 1)
    rows = np.array([[*group, *[group[0]] * (TILE_CELLS - len(group))] for group in groups])
    bands = np.eye(len(BANDS), dtype=np.float32)[radio_map.band[window.aps]]
    chance, signal_dbm = window.chance[rows], window.signal_dbm[rows]  # (tiles, cells, aps)
    profiles = np.array([(chance * f(signal_dbm)).mean(axis=1) for f in (_weight, strength)])
    profile, strength_profile = profiles / (np.linalg.norm(profiles, axis=2, keepdims=True) + 1e-9)
    steps = np.rint(chance**CHANCE_POWER * CHANCE_STEPS) * (chance >= RAREST)
    tile, ap = np.nonzero(steps.any(axis=1))
    return _Tiles(
        window.cells[rows],
        window.support[rows],
        np.maximum(steps - _USUAL_STEPS, 0) @ bands,
        window.covered[rows],
        strength_profile**2 @ bands,
        tile,
        window.aps[ap],
        profile[tile, ap],
        strength_profile[tile, ap],
        steps[tile, :, ap],
        (FAINT_DBM - signal_dbm[tile, :, ap]) / STEP_DB * (steps[tile, :, ap] > 0),
    )


def _constants(blend: Blend) -> Tables:
    """In units that spare inference from scaling the tables that it reads."""
    always = CHANCE_STEPS - _USUAL_STEPS
    unit = always / blend.missing
    width = (WIDTH_DB / STEP_DB) ** 2
    constants: dict[str, ArrayLike] = {
        "weight": _weight(_READING_DBM) * _HEARD,
        "strength": strength(_READING_DBM) * _HEARD,
        "reading": (_READING_DBM[:, None] - FAINT_DBM) / STEP_DB,
        "floor": _USUAL_STEPS + FLOOR * CHANCE_STEPS,
        "width": width,
        "match_scale": unit * width**2 / CHANCE_STEPS,
        "offset_prior": -OFFSET_PRIOR * always,
        "offset_cost": -unit * (STEP_DB / OFFSET_DB) ** 2,
        "sharpness": blend.sharpness / unit,
        "few_readings": FEW_READINGS,
        "fit_scale": 1 / unit / (1 + FLOOR) / PROFILE_STEPS,
        "fit_readings": FIT_READINGS,
    }
    return {name: as_floats(value) for name, value in constants.items()}


def _index(blocks: _Tiles, aps: int) -> Tables:
    """From an access point and a tile to its block, and to its part in the tile's profile."""
    row, column, profiles, tiles = blocks.ap + 1, blocks.tile, blocks.profile, len(blocks.cells)
    shape = aps, tiles
    tables: Tables = {}
    if tiles > MOST_UNZONED_TILES:
        zones = -(-tiles // ZONE_TILES)
        zone_profile = np.zeros((aps, zones), np.int8)
        np.maximum.at(zone_profile, (row, column // ZONE_TILES), as_bytes(profiles * PROFILE_STEPS))
        used, row = np.unique(row * zones + column // ZONE_TILES, return_inverse=True)
        zone_row = np.zeros(aps * zones, np.int32)
        zone_row[used] = 1 + np.arange(len(used))
        zone_tiles = np.minimum(np.arange(zones * ZONE_TILES, dtype=np.int32), tiles - 1)
        tables = {
            "zone_profile": zone_profile,
            "zone_row": zone_row.reshape(aps, zones),
            "zone_tiles": zone_tiles.reshape(zones, ZONE_TILES),
        }
        row, column, shape = row + 1, column % ZONE_TILES, (len(used) + 1, ZONE_TILES)
    tables["profile"], tables["block"] = np.zeros(shape, np.int8), np.zeros(shape, np.int32)
    tables["profile"][row, column] = as_bytes(profiles * PROFILE_STEPS)
    tables["block"][row, column] = 1 + np.arange(len(row))
    if tiles <= MOST_UNZONED_TILES:  # flat, so that no whole row is copied to pick a few
        tables["block"] = tables["block"].ravel()
        tables["first_block"] = np.arange(aps, dtype=np.int32)[:, None] * np.int32(tiles)
    return tables
