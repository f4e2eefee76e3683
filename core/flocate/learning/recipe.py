"""A recipe: the parts and settings of a run, from a short YAML file. See docs/recipes.md."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from flocate import yaml_files
from flocate.errors import FlocateError
from flocate.learning import parts
from flocate.learning.candidate import Candidate
from flocate.learning.parts import Part, check
from flocate.learning.questions import Disclosure, Privacy, Terms, Work, least_consent
from flocate.learning.run import Run
from flocate.model.statistics import Statistics
from flocate.protocol.consent import Consent
from flocate.protocol.fleet import GROUP_SIZE, Fleet
from flocate.records import from_plain, to_plain
from flocate.site import Site

__all__ = ["Candidate", "Recipe", "load", "names"]

FOLDER = Path(__file__).parent / "recipes"
MAX_ROUNDS = 100_000


@dataclass(frozen=True)
class Recipe:
    """What a file leaves out is as in plain FedAvg."""

    about: str = ""
    reveals: tuple[Disclosure, ...] = ()
    network: Part = "regression"
    most_weights: int | None = None  # a site whose fused network would have more gets the map alone
    rehearsals: int = 0  # steps at the coordinator, on scans drawn from the map, before the rounds
    rounds: int = 100
    decay: float = 1.0  # what the optimiser's rate has fallen to by the last rounds
    stand_in: float | None = None  # the least share of each round's update that the map provides
    work: Work = field(default_factory=Work)
    solver: Part = "sgd"
    weighting: Part = "scans"
    compression: Part = "stochastic"
    participants: int | None = None  # None: every device
    scheduler: Part = "random"
    tuner: Part = None
    group_size: int = GROUP_SIZE
    aggregation: Part = "mean"
    optimiser: Part = "fedavg"
    refinement: Part = None
    privacy: Privacy | None = None

    def __post_init__(self) -> None:
        for name in ("rehearsals", "rounds"):
            check(0 <= getattr(self, name) <= MAX_ROUNDS, f"{name} must be 0 to {MAX_ROUNDS:,}")
        check(0 < self.decay <= 1, "decay must be above 0, up to 1")
        check(self.stand_in is None or 0 <= self.stand_in <= 1, "stand_in must be from 0 to 1")
        check(self.participants is None or self.participants > 0, "participants must be 1 or more")
        check(1 <= self.group_size <= GROUP_SIZE, f"group_size must be from 1 to {GROUP_SIZE}")
        check(not (self.privacy and self.refinement), "a private recipe can have no refinement")
        check(
            not self.tuner or bool(self.participants and self.work.passes),
            "a tuner needs `participants` and `work.passes` to start from",
        )

    @property
    def terms(self) -> Any:
        """What the recipe declares to devices, as plain data."""
        return to_plain(Terms(self.reveals, self.privacy))

    @property
    def consent(self) -> Consent:
        """The least that a device's owner must allow."""
        return least_consent(self.reveals)

    def pace(self, along: float) -> float:
        """The optimiser's rate holds for the first half of the steps, and falls over the second."""
        return 1 - (1 - self.decay) * min(max(2 * along - 1, 0), 1)

    def part(self, kind: str, source: str = "the recipe") -> Any:
        return parts.build(kind, getattr(self, kind), source)

    def run(
        self,
        fleet: Fleet,
        statistics: Statistics,
        site: Site,
        seed: int,
        previous: bytes | None = None,
    ) -> Iterator[Candidate]:
        """Better and better models. The same arguments and replies give the same ones."""
        yield from Run(self, fleet, statistics, site, seed, previous).candidates()


def names() -> list[str]:
    return sorted(path.stem for path in FOLDER.glob("*.yaml"))


def load(name_or_path: str | Path = "default", **changes: Any) -> Recipe:
    """One of flocate's recipes, or a file. `changes` are settings, as a file would give them."""
    source = str(name_or_path)
    recipe = from_plain(_read(source) | changes, Recipe, source)
    needed = {"own-update"} if recipe.group_size < Consent.min_group else set()
    for kind in parts.KINDS:
        if getattr(recipe, kind) is not None or kind not in ("tuner", "refinement"):
            needed.update(getattr(recipe.part(kind, source), "reveals", ()))
    if hidden := sorted(needed - set(recipe.reveals)):
        raise FlocateError(
            f"{source} does not declare all that it reveals. Add {', '.join(hidden)} to `reveals`."
        )
    if recipe.privacy and recipe.rounds and recipe.part("compression").bits < 32:
        raise FlocateError(
            f"{source}: noisy updates need long words. Set compression's bits to 32."
        )
    if not (recipe.rounds or recipe.rehearsals or recipe.part("network").fused):
        raise FlocateError(f"{source} trains nothing. Set `rounds` above 0.")
    return recipe


def _read(source: str) -> dict[str, Any]:
    path = FOLDER / f"{source}.yaml" if source in names() else Path(source)
    if not path.is_file():
        raise FlocateError(
            f"There is no recipe {source!r}. Give a YAML file, or one of {', '.join(names())}."
        )
    settings = yaml_files.read(path)
    base = settings.pop("based_on", None)
    if base is not None and base not in names():
        raise FlocateError(
            f"{source}: based_on {base!r} is unknown. Choose from {', '.join(names())}."
        )
    return (_read(base) if base else {}) | settings
