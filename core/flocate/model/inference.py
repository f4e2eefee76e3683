"""Inference."""

from typing import Any

import numpy as np

TILE_CELLS = 16
CHANCE_STEPS = 7
STEP_DB = 2


def infer(t: Any, aps: Any, rss: Any) -> dict[str, Any]:
    f = np.maximum((rss + 105) / 60, 0.02) ** 2
    cosine = f @ t["profile"][aps] / np.sqrt(f @ f) / 127
    tiles = np.argsort(cosine)[-12:]
    block = t["block"][aps][:, tiles]
    gain = 1.16 + 0.3 * t["chance"][block].reshape(len(aps), -1)
    r = (rss + 92)[:, None] - STEP_DB * t["signal"][block].reshape(len(aps), -1)
    w = np.exp(0.03 * (rss - rss.mean()))
    u = (gain - 1.16) / 2.1
    offset = w @ (u * r) / (w @ u + 3)
    score = (w @ (gain * np.exp(-((r - offset) ** 2) / 220)) - offset**2 / 24) / (
        2.2 * np.sqrt(len(aps) / 20)
    )
    score += t["prior"][tiles].ravel()
    p = np.exp(score - score.max())
    p /= p.sum()
    layers, rooms, xy = (
        t["layer"][tiles].ravel(),
        t["room"][tiles].ravel(),
        t["xy"][tiles].reshape(-1, 2),
    )
    layer = np.bincount(layers, p).argmax()
    q = p * (layers == layer)
    q /= q.sum()
    mean = q @ xy
    spread = np.sqrt(q @ ((xy - mean) ** 2).sum(axis=1))
    summary = np.array([layer, np.bincount(rooms, q).argmax(), *mean, spread, cosine.max()])
    return {
        "summary": summary,
        "probabilities": p,
        "layers": layers,
        "rooms": rooms,
        "positions": xy,
        "tiles": tiles,
    }
