"""A device's side of learning: it answers each question from its own scans, or refuses it."""

import math
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from flocate.errors import FlocateError
from flocate.learning import costs, marking, packing, parts, questions
from flocate.learning.arrays import Array, Weights
from flocate.learning.descent import Descent
from flocate.learning.examples import Examples
from flocate.learning.frame import Frame
from flocate.learning.privacy import keys
from flocate.learning.privacy import questions as private
from flocate.learning.privacy.answers import Answers
from flocate.learning.privacy.budget import Budget
from flocate.learning.questions import Census, Disclosure, Lesson, Selection, Terms, Test, Train
from flocate.model.package import Model
from flocate.model.statistics import Place, Statistics, place_of
from flocate.protocol.consent import Consent
from flocate.protocol.fleet import Layout, Question, RefusalError, Vector, wrap, zeros
from flocate.records import from_plain
from flocate.scans.scan import Scan

# The default recipe stays at least ten times below each of these, on any site.
MAX_WEIGHTS = 32_000_000
MAX_BATCH_VALUES = 256_000_000  # scans in a batch × (access points + cells)
MAX_FLOPS = 1e13  # in one answer

_REMEDIES: dict[Disclosure, str] = {
    "own-update": "a minimum group of 1",
    "device-type": "sharing the device's type",
    "unlabelled-scans": "learning from unlabelled scans",
}

_KINDS: dict[str, type[Any]] = {
    kind.__name__.lower(): kind
    for kind in (Census, Train, Test, private.Votes, private.Sums, private.Marks)
}


class Learner:
    def __init__(self, name: str, consent: Consent, budget_path: Path | None = None) -> None:
        self.name, self.consent, self._budget_path = name, consent, budget_path
        self.speed = 1.0  # against the nominal device, for the costs; simulations vary it
        self.update([])

    def update(self, scans: Sequence[Scan]) -> None:
        """Take up the survey as it is now."""
        self._survey: list[tuple[Scan, Place]] = []
        self._unlabelled = [scan for scan in scans if scan.rss and not scan.labelled]
        self._lesson: tuple[tuple[Terms, Lesson], Examples, Array] | None = None
        distinct: dict[Place, Place] = {}
        for scan in scans:
            if scan.labelled and scan.rss:
                place = place_of(scan, with_device_type=True)
                self._survey.append((scan, distinct.setdefault(place, place)))

    def statistics(self, terms: Any) -> Statistics:
        """What the device adds to the site's statistics, under a recipe's terms."""
        with _refusing():
            agreed = from_plain(terms, Terms, "The site's terms")
            self._permit(agreed)
        if agreed.privacy:
            return keys.statistics(self._survey, agreed.privacy.square)
        return Statistics.of((scan for scan, _ in self._survey), self.consent.share_device_type)

    def answer(self, question: Question, quorum: int = 1) -> Vector:
        """`quorum` is the fewest answers in any total that may be unmasked with this one in it."""
        if question.kind not in _KINDS:
            raise RefusalError(f"It knows no question {question.kind[:40]!r}. Upgrade flocate.")
        with _refusing(), np.errstate(all="ignore"):
            asked = from_plain(question.params, _KINDS[question.kind], "The site's question")
            self._permit(asked.terms)
            if isinstance(asked, Train):
                vector = self._train(asked, question.layout, quorum)
            elif isinstance(asked, private.Noisy):
                _expect(question.layout, asked.layout)
                vector = getattr(self._privately(asked.terms, quorum), question.kind)(asked)
            elif asked.terms.privacy:
                raise ValueError("a private recipe may ask only for noisy sums")
            elif isinstance(asked, Test):
                _expect(question.layout, asked.layout)
                chosen = self._select(asked.terms, asked.selection)
                vector = marking.mark(asked, [pair for pair in chosen if pair[1].held_back])
            else:
                vector = [self._prepare(asked.terms, asked.lesson)[1]]
            return wrap(vector, question.layout)

    def improve(
        self, descent: Descent, weights: Weights, examples: Examples, *work: Any
    ) -> Weights:
        """The device's own step. Experiments override it, to play a device that lies."""
        return descent.update(weights, examples, *work)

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
        if terms.privacy:
            self._budget.check(terms.privacy)

    @cached_property
    def _budget(self) -> Budget:
        return Budget(self._budget_path, self.consent.epsilon)

    def _privately(self, terms: Terms, quorum: int) -> Answers:
        assert terms.privacy
        return Answers(self._budget, terms.privacy, self._survey, quorum)

    def _train(self, asked: Train, layout: Layout, quorum: int) -> Vector:
        examples, tally = self._prepare(asked.terms, asked.lesson)
        frame, privacy, noise = examples.frame, asked.terms.privacy, asked.noise
        network, solver = parts.build("network", asked.network), parts.build("solver", asked.solver)
        descent = Descent(network, solver, asked.work.augment)
        compression, shapes = parts.build("compression", asked.compression), network.shapes(frame)
        packer = packing.Packing(compression, shapes, asked.limits, asked.seed)
        _expect(layout, packer.layout + questions.TRAIN_LAYOUT)
        _bound(asked, frame, shapes, len(examples))
        weights = packing.expand(asked.weights, asked.scales)
        if privacy:
            if not noise:
                raise ValueError("a private recipe may ask only for noisy updates")
            scans, share, divisor, processed = noise.scans, noise.share, 1.0, noise.scans
            factor = share * privacy.clip / (scans if privacy.per == "scan" else 1)
            if 64 * max(packer.steps) > factor / math.sqrt(noise.spend * quorum):
                raise ValueError("its words are too coarse to carry the noise")
            update = self._privately(asked.terms, quorum).update(asked, descent, frame, weights)
        elif scans := len(examples):
            weighting = parts.build("weighting", asked.lesson.weighting)
            share = weighting.share(tally, np.maximum(asked.census, tally))
            steps, batch = asked.work.plan(scans, share)
            rng = packing.generator(asked.seed, self.name, "descent")
            update = self.improve(descent, weights, examples, steps, batch, rng)
            divisor, processed = solver.divisor(steps), steps * batch
            factor = share / divisor
        else:
            update = [np.zeros_like(layer) for layer in weights]
            return [*packer.encode(update, 0, self.name), *zeros(questions.TRAIN_LAYOUT)]
        shares = np.rint(np.array([1, divisor]) * share * questions.SHARE_UNITS)
        counts = np.array([*shares, scans, processed], np.int64)
        return [
            *packer.encode(update, factor, self.name),
            counts,
            costs.mark(processed / self.speed),
        ]

    def _prepare(self, terms: Terms, lesson: Lesson) -> tuple[Examples, Array]:
        """The lesson's scans and their tally, kept from one round to the next."""
        if not self._lesson or self._lesson[0] != (terms, lesson):
            chosen, frame = self._select(terms, lesson.selection), Frame.unpack(lesson.frame)
            scans = [scan for scan, place in chosen if lesson.held_back or not place.held_back]
            if lesson.selection.teacher is not None:
                scans += self._pseudo_labelled(lesson.selection.teacher)
            examples = Examples.of(scans, frame)
            weighting = parts.build("weighting", lesson.weighting)
            blank = np.zeros(weighting.words(frame), np.int64)
            tally = weighting.tally(examples) if len(examples) else blank
            self._lesson = (terms, lesson), examples, tally
        return self._lesson[1:]

    def _select(self, terms: Terms, selection: Selection) -> list[tuple[Scan, Place]]:
        if not selection.reveals <= set(terms.reveals):
            raise RefusalError("The question goes beyond what its recipe declares.")
        return [pair for pair in self._survey if selection.covers(pair[1])]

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


def _bound(asked: Train, frame: Frame, shapes: list[tuple[int, ...]], scans: int) -> None:
    size = sum(map(math.prod, shapes))
    if size > MAX_WEIGHTS or shapes != [layer.shape for layer in asked.weights]:
        raise ValueError(f"the weights do not fit the network, or are over {MAX_WEIGHTS:,}")
    if len(asked.limits) != len(shapes) or not all(0 < x < math.inf for x in asked.limits):
        raise ValueError("each layer needs a limit above 0")
    steps, batch = asked.work.plan(max(scans, 1), 1.0)
    values = batch * (len(frame.aps) + len(frame.cells))
    if values > MAX_BATCH_VALUES or costs.FLOPS_PER_WEIGHT * size * steps * batch > MAX_FLOPS:
        raise ValueError("the round is too much work for one device")


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except FlocateError as error:
        raise RefusalError(str(error)) from None
    except LookupError:  # its words could be a name from the survey, and refusals are sent
        raise RefusalError("The question does not fit its survey. Check the recipe.") from None
    except (ValueError, TypeError, ArithmeticError, zlib.error) as error:
        raise RefusalError(f"It cannot answer: {error}. Check the recipe.") from None
