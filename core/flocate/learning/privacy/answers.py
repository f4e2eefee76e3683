"""A device's side of a private recipe: clip, pay, add noise.

Masks hide single answers, so a device adds only its share of the noise: enough that the fewest
answers that can ever be unmasked hold all of it (Ács and Castelluccia, I Have a DREAM!, 2011).
"""

import math
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from flocate.learning.arrays import Array, Weights
from flocate.learning.descent import Descent
from flocate.learning.examples import Examples
from flocate.learning.frame import Frame
from flocate.learning.privacy import questions as q
from flocate.learning.privacy.budget import Budget
from flocate.learning.privacy.keys import square_of
from flocate.learning.questions import Privacy, Train
from flocate.model import calibration
from flocate.model.package import Model
from flocate.model.statistics import Place
from flocate.protocol.fleet import Vector
from flocate.scans.scan import Scan

_CHUNK = 256  # scans in a batch, when every scan's gradient is wanted


@dataclass(frozen=True)
class Answers:
    budget: Budget
    privacy: Privacy
    survey: Sequence[tuple[Scan, Place]]
    quorum: int

    def votes(self, asked: q.Votes) -> Vector:
        rows, columns = self._layout(asked)

        def vote(scan: Scan) -> tuple[Array, Array]:
            aps, decibels = _readings(scan, columns)
            loudest = np.argsort(-decibels)[: q.MOST_KEYS]
            votes = q.APS_LENGTH * decibels[loudest] / (np.linalg.norm(decibels) or 1)
            at = np.append(rows[id(scan)], len(asked.squares) + aps[loudest])
            return at, np.append(q.SQUARE_LENGTH, votes)

        votes = self._add(asked, [scan for scan, _ in self.survey if id(scan) in rows], vote)
        if self.privacy.per == "device":
            for kind in np.split(votes, [len(asked.squares)]):
                kind[np.argsort(-kind)[q.MOST_KEYS :]] = 0
        return self._finish(asked, votes)

    def sums(self, asked: q.Sums) -> Vector:
        rows, columns = self._layout(asked)
        side, width = self.privacy.square, q.HEAD + len(asked.aps)

        def row(scan: Scan) -> tuple[Array, Array]:
            aps, decibels = _readings(scan, columns)
            xy = [0 if at is None else at % side / side - 0.5 for at in (scan.x, scan.y)]
            values = np.concatenate([[q.WEIGHT], q.POSITION_WEIGHT * np.array(xy), decibels])
            at = np.concatenate([np.arange(q.HEAD), q.HEAD + aps])
            return rows[id(scan)] * width + at, values / np.linalg.norm(values)

        scans = [scan for scan, _ in self.survey if id(scan) in rows]
        return self._finish(asked, self._add(asked, scans, row))

    def marks(self, asked: q.Marks) -> Vector:
        locator, everywhere = Model.from_bytes(asked.model).locator(), np.arange(asked.words)

        def mark(scan: Scan) -> tuple[Array, Array]:
            return everywhere, calibration.tally(locator, [scan]) / calibration.SCAN_NORM

        scans = [scan for scan, place in self.survey if place.held_back]
        return self._finish(asked, self._add(asked, scans, mark))

    def update(self, asked: Train, descent: Descent, frame: Frame, weights: Weights) -> Weights:
        """In clips: the sum of each scan's descent, or the whole device's update.

        Abadi et al., Deep Learning with Differential Privacy, 2016; McMahan et al., Learning
        Differentially Private Recurrent Language Models, 2018.
        """
        assert asked.noise
        scans = [scan for scan, place in self.survey if not place.held_back]
        examples = Examples.of(self.budget.charge(scans, self.privacy, asked.noise.spend), frame)
        clip, total = self.privacy.clip, [np.zeros_like(layer) for layer in weights]
        if self.privacy.per == "scan":
            for start in range(0, len(examples), _CHUNK):
                batch = examples.batch(np.arange(start, min(start + _CHUNK, len(examples))))
                slopes = descent.network.gradient(weights, frame, batch, clip)
                for layer, slope in zip(total, slopes, strict=True):
                    layer -= slope * (len(batch.inputs) / clip)
        elif len(examples):
            work, rng = asked.work.plan(len(examples), asked.noise.share), np.random.default_rng()
            total = descent.update(weights, examples, *work, rng)
            length = math.sqrt(sum(float((layer**2).sum()) for layer in total))
            total = [layer / max(length, clip) for layer in total]
        # A refusal would tell that some scan made training diverge.
        return [
            np.nan_to_num(x, posinf=0, neginf=0) + self._noise(x, asked.noise.spend) for x in total
        ]

    def _layout(self, asked: q.Votes) -> tuple[dict[int, int], dict[str, int]]:
        """The row of each scan that has one, by the scan's id; and each access point's column."""
        numbers = {square: number for number, square in enumerate(asked.squares)}
        squares = (
            (s, square_of(p, self.privacy.square)) for s, p in self.survey if not p.held_back
        )
        rows = {id(scan): numbers[square] for scan, square in squares if square in numbers}
        return rows, {name: number for number, name in enumerate(asked.aps)}

    def _add(
        self, asked: q.Noisy, scans: list[Scan], vector: Callable[[Scan], tuple[Array, Array]]
    ) -> Array:
        total = np.zeros(asked.words)
        for scan in self.budget.charge(scans, self.privacy, asked.spend):
            at, values = vector(scan)
            total[at] += _clipped(values)
        return total

    def _finish(self, asked: q.Noisy, total: Array) -> Vector:
        if self.privacy.per == "device":
            total = _clipped(total)
        noisy = np.rint(q.UNITS * (total + self._noise(total, asked.spend))).astype(np.int64)
        return [noisy, np.array([math.ceil(q.VARIANCE_UNITS / self.quorum)])]

    def _noise(self, like: Array, spend: float) -> Array:
        """Box and Muller's transform of the system's randomness: a seed must not give it again."""
        words = np.frombuffer(secrets.token_bytes(16 * like.size), np.uint64)
        radius, angle = ((words >> np.uint64(11)) / 2.0**53).reshape(2, *like.shape)
        normal: Array = np.sqrt(-2 * np.log1p(-radius)) * np.cos(2 * np.pi * angle)
        return normal / math.sqrt(spend * self.quorum)


def _readings(scan: Scan, columns: dict[str, int]) -> tuple[Array, Array]:
    known = [name for name in scan.rss if name in columns]
    decibels = np.array([scan.rss[name] - q.FLOOR_DBM for name in known], float)
    return np.array([columns[name] for name in known], np.intp), np.maximum(decibels, 0)


def _clipped(values: Array) -> Array:
    return values / max(float(np.linalg.norm(values)), 1.0)
