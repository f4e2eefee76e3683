"""A radio map and a network, quantized into the tables that inference reads.

Cells are stored in tiles, and the map in blocks by access point and tile, so that size follows
the site's area and the work of a fix follows the access points heard.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from flocate.model.cells import Cells
from flocate.model.geometry import Points, split
from flocate.model.inference import CHANCE_STEPS, STEP_DB, TILE_CELLS
from flocate.model.network import INPUT_LENGTH, Network, strength
from flocate.model.radiomap import FAINT_DBM, RAREST, RadioMap

Tables = dict[str, NDArray[Any]]


def quantize(radio_map: RadioMap, cells: Cells, origins: Points, network: Network | None) -> Tables:
    count = len(radio_map.aps) + 1
    members, priors, profiles, blocks, chances, signals = [], [], [], [], [], []
    chances.append(np.zeros((1, TILE_CELLS)))
    signals.append(np.zeros((1, TILE_CELLS)))
    total = 1
    for window in radio_map.windows:
        for group in split(cells.xy[window.cells], TILE_CELLS):
            rows = np.resize(group, TILE_CELLS)
            chance, signal = window.chance[rows], window.signal_dbm[rows]
            live = chance >= RAREST
            missing = 0.3 * np.log(1 - 0.9 * np.minimum(chance, 1)) * np.exp(0.04 * (signal + 80))
            prior = 0.7 * np.log(window.support[rows])
            prior[len(group) :] = -1e3
            priors.append((prior, missing.sum(axis=1)))
            kept = live.any(axis=0)
            profile = np.zeros(count)
            profile[window.aps] = (chance * strength(signal)).mean(axis=0)
            profiles.append(127 * profile / np.linalg.norm(profile))
            block = np.zeros(count, np.int32)
            block[window.aps[kept]] = total + np.arange(kept.sum())
            total += kept.sum()
            blocks.append(block)
            chances.append((live * chance**0.3 * CHANCE_STEPS).T[kept])
            signals.append((live * (signal - FAINT_DBM) / STEP_DB).T[kept])
            members.append(window.cells[rows])
    tiled = np.array(members)
    tables = {
        "profile": np.rint(np.transpose(profiles)).astype(np.int8),
        "block": np.transpose(blocks),
        "chance": np.rint(np.vstack(chances)).astype(np.int8),
        "signal": np.rint(np.vstack(signals)).astype(np.int8),
        "prior": np.array(priors, np.float32)[:, 0],
        "layer": cells.layer[tiled].astype(np.int32),
        "room": (cells.room[tiled] + 1).astype(np.int32),
        "xy": (cells.xy - origins[cells.layer])[tiled].astype(np.float32),
    }
    return {name: np.ascontiguousarray(table) for name, table in tables.items()}
