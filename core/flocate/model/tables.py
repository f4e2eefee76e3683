"""A radio map and a network, quantized into the tables that `inference` reads.

Cells are stored in tiles, and the map in blocks by access point and tile, so that size follows
the site's area and the work of a fix follows the access points heard.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from flocate.model.cells import Cells
from flocate.model.evidence import BANDS
from flocate.model.geometry import Indices, distances, split
from flocate.model.inference import NOT_HEARD, SHORTLIST_ZONES, TILE_CELLS
from flocate.model.network import INPUT_LENGTH, Network, strength
from flocate.model.radiomap import FAINT_DBM, RAREST, RadioMap

Tables = dict[str, NDArray[Any]]

# The score of a cell; docs/models.md has the formula, and says how these were chosen.
CHANCE_POWER = 0.3
FLOOR = 0.8  # what a matching signal earns where the access point is never heard, against 1 more
USUAL = 0.6  # the chance, to its power, above which an access point is missed if it is not heard
MISSING = 0.5
WIDTH_DB = 21.0
OFFSET_PRIOR = 2.0  # in readings
OFFSET_DB = 5.8
SHARPNESS = 38.0
FEW_READINGS = 10.0
SUPPORT_POWER = 1.0
WEIGHTLESS_DBM = -135.0
FUSION = 0.4  # the network's share of the score
FUSED_SHARPNESS = 1.2

CHANCE_STEPS = 5
STEP_DB = 2.0
PROFILE_STEPS = 100
WEIGHT_STEPS = 4  # to one standard deviation of the network's weights
OUTPUT_RANK = 4  # a tile's logits vary smoothly, so a few factors give all of them
MIX_STEPS = 16

ZONE_TILES = 32
MOST_UNZONED_TILES = 768  # up to here, comparing a scan with every tile is quicker than zones

_READING_DBM = -np.arange(NOT_HEARD + 1, dtype=np.float32)  # by loss
_HEARD = _READING_DBM > -NOT_HEARD


def quantize(radio_map: RadioMap, network: Network | None, fusion: float) -> tuple[Indices, Tables]:
    """The map's cells in tiles, (tiles, TILE_CELLS), and the tables that score them."""
    tiled, tables = _map_tables(radio_map)
    if network is not None:
        bias, network_tables = _network_tables(network, radio_map, tiled, fusion)
        tables["sharpness"] *= FUSED_SHARPNESS * (1 - fusion)
        tables["prior"] = tables["prior"] * FUSED_SHARPNESS * (1 - fusion) + bias
        tables |= network_tables
    repeats = (tiled == tiled[:, :1]) & (np.arange(TILE_CELLS) > 0)
    tables["prior"] = _coarse(np.where(repeats, -1e4, tables["prior"]))
    return tiled, tables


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
    return (signal_dbm - WEIGHTLESS_DBM) / (-78 - WEIGHTLESS_DBM)


def _map_tables(radio_map: RadioMap) -> tuple[Indices, Tables]:
    cells, trust = radio_map.cells, radio_map.trust
    usual_steps = round(USUAL * CHANCE_STEPS)
    bands = np.eye(len(BANDS), dtype=np.float32)[radio_map.band]
    members, supports, expected, entries, profiles, chances, signals = ([] for _ in range(7))
    tiles = 0
    for window in radio_map.windows:
        located = cells.layers[cells.layer[window.cells[0]]].located
        groups = list(split(cells.xy[window.cells], TILE_CELLS if located else 1))
        rows = np.array([np.pad(g - g[0], (0, TILE_CELLS - len(g))) + g[0] for g in groups])
        chance, signal_dbm = window.chance[rows], window.signal_dbm[rows]  # (tiles, cells, aps)
        profile = (chance * _weight(signal_dbm)).mean(axis=1)
        profile /= np.linalg.norm(profile, axis=1, keepdims=True) + 1e-9
        steps = np.rint(chance**CHANCE_POWER * CHANCE_STEPS) * (chance >= RAREST)
        tile, ap = np.nonzero(steps.any(axis=1))
        members.append(window.cells[rows])
        supports.append(window.support[rows])
        expected.append(np.maximum(steps - usual_steps, 0) @ (bands * trust[:, None])[window.aps])
        entries.append(np.column_stack([window.aps[ap] + 1, tile + tiles]))
        profiles.append(profile[tile, ap])
        chances.append(steps[tile, :, ap])
        signals.append((FAINT_DBM - signal_dbm[tile, :, ap]) * (steps[tile, :, ap] > 0))
        tiles += len(rows)

    # Scores are kept in the units that make "found" and "expected" need no scaling.
    unit = (CHANCE_STEPS - usual_steps) / MISSING * 2.1
    width = (WIDTH_DB / STEP_DB) ** 2
    empty = np.zeros((1, TILE_CELLS))
    tables = {
        "weight": _floats(_weight(_READING_DBM) * _HEARD),
        "trust": _floats(np.r_[0, trust]),
        "reading": _floats((_READING_DBM[:, None] - FAINT_DBM) / STEP_DB),
        "chance": _bytes(np.vstack([empty, *chances]) - usual_steps),
        "signal": _bytes(np.vstack([empty, *signals]) / STEP_DB),
        "expected": _coarse(np.vstack(expected)),
        "prior": _floats(SUPPORT_POWER * np.log(np.vstack(supports))),
        "floor": _floats(usual_steps + FLOOR * CHANCE_STEPS),
        "width": _floats(width),
        "match_scale": _floats(unit * width**2 / CHANCE_STEPS),
        "offset_prior": _floats(-OFFSET_PRIOR * (CHANCE_STEPS - usual_steps)),
        "offset_cost": _floats(-unit * (STEP_DB / OFFSET_DB) ** 2),
        "sharpness": _floats(SHARPNESS / unit),
        "few_readings": _floats(FEW_READINGS),
    }
    if radio_map.band.any():
        tables["band"] = _floats(np.vstack([np.zeros(len(BANDS)), bands + np.eye(len(BANDS))[0]]))
    else:
        tables["expected"] = tables["expected"][..., 0].copy()
    index = _index(np.vstack(entries), np.concatenate(profiles), len(trust) + 1, tiles)
    return np.vstack(members), tables | index


def _index(entries: Indices, profiles: NDArray[np.float32], aps: int, tiles: int) -> Tables:
    """From an access point and a tile to its block, and to its part in the tile's profile."""
    row, column = entries.T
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
    weights = np.vstack([network.output_weights, network.output_bias]).T * FUSED_SHARPNESS * fusion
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
        "strength": _floats(strength(_READING_DBM) * _HEARD),
        "hidden_weights": _bytes(hidden / hidden_step),
        "hidden_scale": _floats(INPUT_LENGTH * hidden_step * output_step / MIX_STEPS),
        "hidden_bias": _floats(network.hidden_bias * output_step / MIX_STEPS),
        "output_weights": _bytes(factors),
        "output_mix": _bytes(mix),
    }


def _interpolate(values: NDArray[np.float32], source: Cells, target: Cells) -> NDArray[np.float32]:
    """Values on the network's grid, at the map's cells."""
    from flocate.model.geometry import nearest, around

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
