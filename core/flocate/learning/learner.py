"""A device's side of learning: it answers each question from its own scans, or refuses it."""

import math
import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from flocate.errors import FlocateError
from flocate.learning import costs, marking, packing, parts, questions
from flocate.learning.arrays import Array, Weights
from flocate.learning.descent import Descent
from flocate.learning.examples import Examples
from flocate.learning.frame import Frame
from flocate.learning.questions import Census, Disclosure, Lesson, Selection, Terms, Test, Train
from flocate.model.package import Model
from flocate.model.statistics import Place, Statistics, place_of
from flocate.protocol.consent import Consent
from flocate.protocol.fleet import Layout, Question, RefusalError, Vector, wrap, zeros
from flocate.records import from_plain
from flocate.scans.scan import Scan

# The default recipe, on 130 levels with 5,000 access points, stays ten times below each of these.
MAX_WEIGHTS = 32_000_000
MAX_BATCH_VALUES = 256_000_000  # scans in a batch × (access points + cells)
MAX_FLOPS = 1e13  # in one answer

_REMEDIES: dict[Disclosure, str] = {
    "own-update": "a minimum group of 1",
    "device-type": "sharing the device's type",
    "unlabelled-scans": "learning from unlabelled scans",
}

T = TypeVar("T")


class Learner:
    def __init__(self, name: str, consent: Consent, budget_path: Path | None = None) -> None:
        self.name, self.consent = name, consent
        self.speed = 1.0  # against the nominal device, for the costs; simulations vary it
        self.update([])

    def update(self, scans: Sequence[Scan]) -> None:
        """Take up the survey as it is now."""
        self._labelled = [scan for scan in scans if scan.labelled and scan.rss]
        self._unlabelled = [scan for scan in scans if scan.rss and not scan.labelled]
        distinct: dict[Place, Place] = {}
        places = (place_of(scan, with_device_type=True) for scan in self._labelled)
        self._places = [distinct.setdefault(place, place) for place in places]
        self._lesson: tuple[Lesson, Examples, Array] | None = None

    def statistics(self, terms: Any) -> Statistics:
        """What the device adds to the site's statistics, under a recipe's terms."""
        agreed = self._read(terms, Terms)
        self._permit(agreed)
        return Statistics.of(self._labelled, self.consent.share_device_type)

    def answer(self, question: Question, quorum: int = 1) -> Vector:
        """`quorum` is the fewest answers that this one will ever be summed with, itself included."""
        answerers: dict[str, tuple[type, Callable[[Any, Layout, int], Vector]]] = {
            "census": (Census, self._census),
            "train": (Train, self._train),
            "test": (Test, self._test),
        }
        if question.kind not in answerers:
            raise RefusalError(f"It knows no question {question.kind[:40]!r}. Upgrade flocate.")
        kind, answer = answerers[question.kind]
        asked: Any = self._read(question.params, kind)
        self._permit(asked.terms)
        try:
            with np.errstate(all="ignore"):
                return wrap(answer(asked, question.layout, quorum), question.layout)
        except FlocateError as error:
            raise RefusalError(str(error)) from None
        except (ValueError, TypeError, LookupError, zlib.error) as error:
            raise RefusalError(f"It cannot answer: {error}. Check the recipe.") from None

    def _read(self, plain: Any, kind: type[T]) -> T:
        try:
            return from_plain(plain, kind, "The site's question")
        except FlocateError as error:
            raise RefusalError(str(error)) from None

    def _permit(self, terms: Terms) -> None:
        consent = self.consent
        if consent.download_only:
            raise RefusalError("Its owner has made it download-only.")
        allowed = {
            "own-update": consent.min_group == 1,
            "device-type": consent.share_device_type,
            "unlabelled-scans": consent.unlabelled_scans,
        }
        if needs := [_REMEDIES[each] for each in terms.reveals if not allowed[each]]:
            raise RefusalError(
                f"The recipe needs {' and '.join(needs)}, which the owner has not agreed to. "
                "Change the owner's settings, or the site's recipe."
            )
        if consent.epsilon is not None and not terms.privacy:
            raise RefusalError(
                "Its owner allows only answers with noise. Choose a recipe with `privacy`."
            )

    def _census(self, asked: Census, layout: Layout, quorum: int) -> Vector:
        _, tally = self._prepare(asked.terms, asked.lesson)
        _expect(layout, ((len(tally), 8),))
        return [tally]

    def _train(self, asked: Train, layout: Layout, quorum: int) -> Vector:
        examples, tally = self._prepare(asked.terms, asked.lesson)
        network, solver = parts.build("network", asked.network), parts.build("solver", asked.solver)
        shapes = network.shapes(examples.frame)
        size = sum(map(math.prod, shapes))
        if size > MAX_WEIGHTS or shapes != [layer.shape for layer in asked.weights]:
            raise ValueError(f"the weights do not fit the network, or are over {MAX_WEIGHTS:,}")
        if len(asked.limits) != len(shapes) or not all(0 < x < math.inf for x in asked.limits):
            raise ValueError("each layer needs a limit above 0")
        compression = parts.build("compression", asked.compression)
        packer = packing.Packing(compression, shapes, asked.limits, asked.seed)
        _expect(layout, packer.layout + questions.TRAIN_LAYOUT)
        if not len(examples):
            return zeros(layout)

        weights = packing.expand(asked.weights, asked.scales)
        weighting = parts.build("weighting", asked.lesson.weighting)
        share = weighting.share(tally, np.maximum(asked.census, tally))
        steps, batch = asked.work.plan(len(examples), share)
        values = batch * (len(examples.frame.aps) + len(examples.frame.cells))
        if values > MAX_BATCH_VALUES or costs.FLOPS_PER_WEIGHT * size * steps * batch > MAX_FLOPS:
            raise ValueError("the round is too much work for one device")
        rng = packing.generator(asked.seed, self.name, "descent")
        descent = Descent(network, solver, asked.work.augment)
        update = self.improve(descent, weights, examples, steps, batch, rng)
        divisor = solver.divisor(steps)
        shares = np.rint(np.array([1, divisor]) * share * questions.SHARE_UNITS)
        return [
            *packer.encode(update, share / divisor, self.name),
            np.array([*shares, len(examples), steps * batch], np.int64),
            costs.mark(steps * batch / self.speed),
        ]

    def improve(
        self, descent: Descent, weights: Weights, examples: Examples, *work: Any
    ) -> Weights:
        """The device's own step. Experiments override it, to play a device that lies."""
        return descent.update(weights, examples, *work)

    def _test(self, asked: Test, layout: Layout, quorum: int) -> Vector:
        _expect(layout, asked.layout)
        held_back = [
            pair for pair in self._select(asked.terms, asked.selection) if pair[1].held_back
        ]
        return marking.mark(asked, held_back)

    def _prepare(self, terms: Terms, lesson: Lesson) -> tuple[Examples, Array]:
        """The lesson's scans and their tally, kept from one round to the next."""
        chosen = self._select(terms, lesson.selection)
        if not self._lesson or self._lesson[0] != lesson:
            frame = Frame.unpack(lesson.frame)
            scans = [scan for scan, place in chosen if lesson.held_back or not place.held_back]
            if lesson.selection.teacher is not None:
                scans += self._pseudo_labelled(lesson.selection.teacher)
            examples = Examples.of(scans, frame)
            weighting = parts.build("weighting", lesson.weighting)
            tally = np.zeros(weighting.words(frame), np.int64)
            self._lesson = lesson, examples, weighting.tally(examples) if len(examples) else tally
        return self._lesson[1:]

    def _select(self, terms: Terms, selection: Selection) -> list[tuple[Scan, Place]]:
        if not selection.reveals <= set(terms.reveals):
            raise RefusalError("The question goes beyond what its recipe declares.")
        return [
            (scan, place)
            for scan, place in zip(self._labelled, self._places, strict=True)
            if selection.device_type in (None, place.device_type)
            and (selection.since is None or (place.month or 0) >= selection.since)
        ]

    def _pseudo_labelled(self, teacher: bytes) -> list[Scan]:
        """The unlabelled scans that the teacher is sure of, where it puts them."""
        locator = Model.from_bytes(teacher).locator()
        fixes = ((scan, locator.locate(scan.rss, scan.bands)) for scan in self._unlabelled)
        return [
            replace(scan, building=fix.building, floor=fix.floor, x=fix.x, y=fix.y, room=fix.room)
            for scan, fix in fixes
            if fix.status == "ok"
        ]


def _expect(layout: Layout, wanted: Layout) -> None:
    if tuple(map(tuple, layout)) != wanted:
        raise ValueError("the layout does not fit the question")
