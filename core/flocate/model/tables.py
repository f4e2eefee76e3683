"""A radio map and a network, quantized into the tables that `inference` reads.

Cells are stored in tiles, and the map in blocks by access point and tile, so that size follows
the site's area and the work of a fix follows the access points heard.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flocate.model.cells import Cells
from flocate.model.evidence import BANDS
from flocate.model.geometry import Indices, distances, split
from flocate.model.inference import NOT_HEARD, TILE_CELLS
from flocate.model.network import INPUT_LENGTH, Network, strength
from flocate.model.radiomap import FAINT_DBM, RAREST, Matrix, RadioMap, Window

Tables = dict[str, NDArray[Any]]

# The score of a cell; docs/models.md has the formula, and says how these were chosen.
WEIGHTLESS_DBM = -125.0
CHANCE_POWER = 0.3
FLOOR = 0.85  # what a matching signal earns where the access point is never heard; at best, 1 more
WIDTH_DB = 17.0
USUAL = 0.6  # the chance, to its power, above which an access point is missed if it is not heard
OFFSET_PRIOR = 4.0  # in readings
OFFSET_DB = 5.4  # an offset of this size costs as much as 1 earns
FEW_READINGS = 10.0
UNCOVERED = 0.3  # what a reading on a band not surveyed at a cell earns, as a share of a match
FIT_READINGS = 1.0


class Blend(NamedTuple):
    sharpness: float
    missing: float  # the cost of not hearing an access point that always is
    support: float
    network: float


MAP_ALONE = Blend(sharpness=36, missing=0.2, support=1.4, network=0)
FUSED = Blend(sharpness=24, missing=0.12, support=1.0, network=0.55)

CHANCE_STEPS = 5
STEP_DB = 2.0
PROFILE_STEPS = 100
WEIGHT_STEPS = 4  # to one standard deviation of the network's weights
OUTPUT_RANK = 4  # a tile's logits vary smoothly, so a few factors give all of them
MIX_STEPS = 16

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
    tables["chance"] = _bytes(np.vstack([empty, tiles.chance]) - _USUAL_STEPS)
    tables["signal"] = _bytes(np.vstack([empty, tiles.signal]))
    if radio_map.band.any():
        covered = np.where(tiles.covered, 1, UNCOVERED)
        tables |= {
            "band": _floats(np.pad(np.eye(len(BANDS))[radio_map.band], ((1, 0), (0, 0)))),
            "always_listened": _floats(np.equal(BANDS, 0)),
            "expected": _floats(tiles.expected),
            "covered": _floats(covered),
            "tile_covered": _coarse(tiles.covered.mean(axis=1)) + np.float32(0.01),
            "tile_shares": _coarse(tiles.shares) + np.float32(0.01),
        }
    else:
        tables["expected"] = _floats(tiles.expected[..., 0])

    prior = blend.support * np.log(tiles.support)
    if network is not None:
        bias, network_tables = _network_tables(network, radio_map, tiles.cells, blend.network)
        prior, tables = prior + bias, tables | network_tables
    padding = (tiles.cells == tiles.cells[:, :1]) & (np.arange(TILE_CELLS) > 0)
    return tiles.cells, tables | {"prior": _coarse(np.where(padding, -1e4, prior))}


def cell_tables(cells: Cells, tiled: Indices) -> tuple[NDArray[np.float64], Tables]:
    """Each layer's origin, and the tables that turn scores into a fix."""
    origins = np.array([np.rint(cells.xy[own].mean(axis=0)) for _, own in cells.by_layer()])
    x, y = (cells.xy - origins[cells.layer]).T
    return origins, {
        "cell": np.column_stack([np.ones(len(x)), x, y, x * x + y * y])[tiled].astype(np.float32),
        "layer": cells.layer[tiled].astype(np.int32),
        "room": (cells.room[tiled] + 1).astype(np.int32),
        "layers": np.zeros(len(cells.layers), np.float32),
        "rooms": np.zeros(len(cells.rooms) + 1, np.float32),
    }


def _weight(signal_dbm: NDArray[np.float32]) -> NDArray[np.float32]:
    """About 1 for a typical reading."""
    return np.maximum(signal_dbm - WEIGHTLESS_DBM, 1) / (-78 - WEIGHTLESS_DBM)


class _Tiles(NamedTuple):
    cells: Indices  # (tiles, TILE_CELLS); a short tile repeats its first cell
    support: Matrix  # (tiles, TILE_CELLS)
    expected: Matrix  # (tiles, TILE_CELLS, BANDS): the usual access points, in steps
    covered: NDArray[np.bool_]  # (tiles, TILE_CELLS, BANDS)
    shares: Matrix  # (tiles, BANDS), of the profile's squared length
    tile: Indices  # (blocks,)
    ap: Indices  # (blocks,)
    profile: Matrix  # (blocks,): the access point's part in what a scan in the tile is like
    chance: Matrix  # (blocks, TILE_CELLS), in steps
    signal: Matrix  # (blocks, TILE_CELLS), in steps below FAINT_DBM


def _tile(window: Window, radio_map: RadioMap) -> _Tiles:
    cells = radio_map.cells[window.cells]
    groups = split(cells.xy, TILE_CELLS if cells.layers[cells.layer[0]].located else 1)
    rows = np.array([[*group, *[group[0]] * (TILE_CELLS - len(group))] for group in groups])
    bands = np.eye(len(BANDS), dtype=np.float32)[radio_map.band[window.aps]]
    chance, signal_dbm = window.chance[rows], window.signal_dbm[rows]  # (tiles, cells, aps)
    profile = (chance * strength(signal_dbm)).mean(axis=1)
    profile /= np.linalg.norm(profile, axis=1, keepdims=True) + 1e-9
    steps = np.rint(chance**CHANCE_POWER * CHANCE_STEPS) * (chance >= RAREST)
    tile, ap = np.nonzero(steps.any(axis=1))
    return _Tiles(
        window.cells[rows],
        window.support[rows],
        np.maximum(steps - _USUAL_STEPS, 0) @ bands,
        window.covered[rows],
        profile**2 @ bands,
        tile,
        window.aps[ap],
        profile[tile, ap],
        steps[tile, :, ap],
        (FAINT_DBM - signal_dbm[tile, :, ap]) / STEP_DB * (steps[tile, :, ap] > 0),
    )


def _constants(blend: Blend) -> Tables:
    """In units that spare inference from scaling the tables that it reads."""
    always = CHANCE_STEPS - _USUAL_STEPS
    unit = always / blend.missing
    width = (WIDTH_DB / STEP_DB) ** 2
    constants = {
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
    return {name: _floats(value) for name, value in constants.items()}


def _index(blocks: _Tiles, aps: int) -> Tables:
    """From an access point and a tile to its block, and to its part in the tile's profile."""
    row, column, profiles, tiles = blocks.ap + 1, blocks.tile, blocks.profile, len(blocks.cells)
    shape, tables = (aps, tiles), {}
    if tiles > MOST_UNZONED_TILES:
        zones = -(-tiles // ZONE_TILES)
        zone_profile = np.zeros((aps, zones), np.int8)
        np.maximum.at(zone_profile, (row, column // ZONE_TILES), _bytes(profiles * PROFILE_STEPS))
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
    tables["profile"][row, column] = _bytes(profiles * PROFILE_STEPS)
    tables["block"][row, column] = 1 + np.arange(len(row))
    return tables


def _network_tables(
    network: Network, radio_map: RadioMap, tiled: Indices, fusion: float
) -> tuple[NDArray[np.float32], Tables]:
    """The output bias by tile and cell, and the rest of the network."""
    weights = np.vstack([network.output_weights, network.output_bias]).T * fusion
    weights = _interpolate(weights - weights.mean(axis=0), network.cells, radio_map.cells)[tiled]
    known = {name: i for i, name in enumerate(network.aps)}
    rows = [-1] + [known.get(name, -1) for name in radio_map.aps]
    hidden = np.pad(network.hidden_weights, ((0, 1), (0, 0)))[rows]

    # A ReLU passes scales through, so both layers' steps move into one vector before it.
    hidden_step, output_step = _step(hidden), _step(weights[..., :-1].reshape(-1, len(hidden.T)))
    outputs = weights[..., :-1] / output_step
    basis = np.linalg.eigh(outputs @ outputs.transpose(0, 2, 1))[1][..., -OUTPUT_RANK:]
    mix = np.rint(basis * TILE_CELLS**0.5 * MIX_STEPS)
    factors = np.linalg.pinv(mix / MIX_STEPS) @ outputs
    return weights[..., -1], {
        "hidden_weights": _bytes(hidden / hidden_step),
        "hidden_scale": _floats(INPUT_LENGTH * hidden_step * output_step / MIX_STEPS),
        "hidden_bias": _floats(network.hidden_bias * output_step / MIX_STEPS),
        "output_weights": _bytes(factors),
        "output_mix": _bytes(mix),
    }


def _interpolate(values: NDArray[np.float32], source: Cells, target: Cells) -> NDArray[np.float32]:
    """Values on the network's grid, at the map's cells."""
    from flocate.model.geometry import around, nearest

    matched = source.match(target)
    result = values[matched] * (matched >= 0)[:, None]
    sources = dict(source.by_layer())
    for layer, own in target.by_layer():
        grid = sources.get(layer, own[:0])
        if not layer.located or len(grid) < 2:
            continue
        pitch = np.median(nearest(source.xy[grid], source.xy[grid], 1)[1])
        for group in split(target.xy[own], 256):
            cells = own[group]
            near = np.union1d(
                grid[around(target.xy[cells], source.xy[grid], pitch)], matched[cells]
            )
            spread = (distances(target.xy[cells], source.xy[near]) / pitch) ** 2
            kernel = np.exp(-np.minimum(3 * (spread - spread.min(axis=1, keepdims=True)), 30))
            result[cells] = kernel @ values[near] / kernel.sum(axis=1, keepdims=True)
    return result


def _step(weights: NDArray[np.float32]) -> NDArray[np.float32]:
    """A quantization step for each column."""
    return np.maximum(weights.std(axis=0) / WEIGHT_STEPS, np.abs(weights).max(axis=0) / 100) + 1e-9


def _bytes(values: ArrayLike) -> NDArray[np.int8]:
    return np.ascontiguousarray(np.clip(np.rint(values), -127, 127), np.int8)


def _floats(values: ArrayLike) -> NDArray[np.float32]:
    return np.array(values, np.float32, order="C")


def _coarse(values: NDArray[Any]) -> NDArray[np.float32]:
    """Floats in sixteenths, which compress well."""
    return _floats(np.rint(values * 16) / 16)
