"""A fleet in memory, without masks or a broker: for `train`, and for experiments."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from flocate.errors import FlocateError
from flocate.learning import recipe as recipes
from flocate.learning.learner import Learner
from flocate.learning.recipe import Candidate, Recipe
from flocate.model.statistics import Statistics
from flocate.protocol.consent import Consent
from flocate.protocol.fleet import GROUP_SIZE, Device, Question, RefusalError, Total, zeros
from flocate.scans.scan import Scan
from flocate.site import Site

Progress = Callable[[str, int, int], None]


class LocalFleet:
    def __init__(
        self,
        surveys: Mapping[str, Sequence[Scan]],
        consent: Consent | None = None,
        progress: Progress | None = None,
        dropout: float = 0.0,
        seed: int = 0,
    ) -> None:
        """`dropout` is each device's chance of missing each question."""
        consent = consent or Consent(min_group=1)
        self.learners = {name: Learner(name, consent) for name in sorted(surveys)}
        for name, learner in self.learners.items():
            learner.update(surveys[name])
        self.bytes_up = 0  # of all answers, before masks and framing
        self.refusals: dict[str, str] = {}
        self.rejected: list[tuple[Total, str]] = []
        self._progress, self._dropout, self._rng = progress, dropout, np.random.default_rng(seed)

    def statistics(self, recipe: Recipe) -> Statistics:
        """What a real site would have collected. Raises RefusalError if a device would refuse."""
        return Statistics.total(each.statistics(recipe.terms) for each in self.learners.values())

    def run(
        self, recipe: Recipe, site: Site | None = None, seed: int = 0, previous: bytes | None = None
    ) -> Iterator[Candidate]:
        return recipe.run(self, self.statistics(recipe), site or Site(), seed, previous)

    def devices(self) -> Sequence[Device]:
        return [Device(name, each.consent.min_group) for name, each in self.learners.items()]

    def ask(
        self, question: Question, names: Sequence[str] | None = None, group_size: int = GROUP_SIZE
    ) -> list[Total]:
        present = self.reach(question, list(self.learners) if names is None else names)
        if not present:
            return []
        # Groups as even as can be, and never smaller than their members allow.
        fewest = max(self.learners[name].consent.min_group for name in present)
        count = min(-(-len(present) // group_size), len(present) // fewest)
        groups = np.array_split(np.array(present, object), count) if count else []
        totals = (self._sum(question, group.tolist(), fewest) for group in groups)
        return [total for total in totals if len(total.members) >= fewest]

    def reach(self, question: Question, names: Sequence[str]) -> list[str]:
        """Those of the devices whose answers would arrive."""
        return [name for name in names if self._rng.random() >= self._dropout]

    def reject(self, total: Total, reason: str) -> None:
        self.rejected.append((total, reason))

    def progress(self, stage: str, done: int, steps: int) -> None:
        if self._progress:
            self._progress(stage, done, steps)

    def _sum(self, question: Question, group: list[str], fewest: int) -> Total:
        quorum = max(len(group) // 2 + 1, fewest)
        members, vector = [], zeros(question.layout)
        for name in group:
            try:
                answer = self.learners[name].answer(question, quorum)
            except RefusalError as refusal:
                self.refusals[name] = str(refusal)
                continue
            members.append(name)
            self.bytes_up += sum(segment.nbytes for segment in answer)
            for total, segment in zip(vector, answer, strict=True):
                total += segment
        return Total(tuple(members) if len(members) >= quorum else (), vector)


def train(
    scans: Sequence[Scan],
    site: Site | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    recipe: Recipe | None = None,
) -> Iterator[Candidate]:
    """Run a recipe on one device, which has nothing to hide from itself."""
    recipe = recipe or recipes.load()
    fleet = LocalFleet({"local": scans}, replace(recipe.consent, min_group=1), progress)
    try:
        yield from fleet.run(recipe, site, seed)
    except FlocateError as error:
        raise FlocateError(fleet.refusals.get("local") or str(error)) from None
