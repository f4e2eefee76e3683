"""The questions that learning asks, as both sides read them. Each knows its answer's layout."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from flocate.learning import costs
from flocate.learning.parts import Part, check
from flocate.learning.privacy import accountant
from flocate.model.calibration import TALLY_WORDS
from flocate.model.statistics import LATTICE_METRES, Place
from flocate.protocol.consent import Consent
from flocate.protocol.fleet import Layout, Question
from flocate.records import to_plain

Disclosure = Literal["own-update", "device-type", "unlabelled-scans"]

SHARE_UNITS = 2**24  # a share of 1, as a whole number
TRAINING_SHARE = 0.3  # of a privacy budget, if the recipe has rounds
AREA_METRES = 16.0  # the side of the squares that held-back error is reported by

# An area's building, floor, column and row; a room without coordinates has its name instead.
Area = tuple[str | None, int | None, int | None, int | None, str | None]


def area_of(place: Place) -> Area:
    if place.column is None or place.row is None:
        return place.building, place.floor, None, None, place.room
    squares = round(AREA_METRES / LATTICE_METRES)
    return place.building, place.floor, place.column // squares, place.row // squares, None


def least_consent(reveals: tuple[Disclosure, ...]) -> Consent:
    return Consent(
        min_group=1 if "own-update" in reveals else Consent.min_group,
        share_device_type="device-type" in reveals,
        unlabelled_scans="unlabelled-scans" in reveals,
    )


@dataclass(frozen=True)
class Privacy:
    """Differential privacy for all that a recipe releases."""

    epsilon: float
    delta: float = 1e-5
    per: Literal["scan", "device"] = "scan"
    square: int = 6  # metres; larger squares hold more scans, and so stand out from the noise
    clip: float = 1.0  # in rounds: the longest that a scan's gradient or a device's update may be

    def __post_init__(self) -> None:
        check(0.01 <= self.epsilon <= 100, "epsilon must be from 0.01 to 100")
        check(1e-12 <= self.delta <= 1e-3, "delta must be from 1e-12 to 1e-3")
        check(0 < self.clip < 1e6, "clip must be above 0")
        check(self.square in range(2, 65, 2), "square must be an even number from 2 to 64")

    @property
    def allowance(self) -> float:
        """What may be spent on noisy sums. The other half of δ is for thresholds."""
        return accountant.allowance(self.epsilon, self.delta / 2)


@dataclass(frozen=True)
class Terms:
    """What a recipe declares. It comes with every question, and a device may refuse it."""

    reveals: tuple[Disclosure, ...] = ()
    privacy: Privacy | None = None


@dataclass(frozen=True)
class Selection:
    """Which of a device's scans a question is about."""

    device_type: str | None = None
    since: int | None = None  # a month, as in Place
    teacher: bytes | None = None  # a model, to label the scans that have no label

    @property
    def reveals(self) -> set[Disclosure]:
        needs: dict[Disclosure, Any] = {
            "device-type": self.device_type,
            "unlabelled-scans": self.teacher,
        }
        return {disclosure for disclosure, value in needs.items() if value is not None}

    def covers(self, place: Place) -> bool:
        recent = self.since is None or (place.month or 0) >= self.since
        return recent and self.device_type in (None, place.device_type)


EVERY_SCAN = Selection()


@dataclass(frozen=True)
class Lesson:
    """The scans to train on, and how they are weighed."""

    frame: bytes
    selection: Selection
    held_back: bool  # whether those scans are included
    weighting: Part


@dataclass(frozen=True)
class Census:
    """Answered with the weighting's tally, in words of 8 bytes."""

    terms: Terms
    lesson: Lesson


@dataclass(frozen=True)
class Work:
    """A device's work in one round: `passes` over its scans if that is set, or else `steps`."""

    steps: int = 2
    passes: float | None = None
    batch: int = 64
    shared: bool = False  # the batch is the whole fleet's, and a device takes its share of it
    augment: bool = False

    def __post_init__(self) -> None:
        check(1 <= self.steps <= 1000, "steps must be from 1 to 1000")
        check(self.passes is None or 0 < self.passes <= 100, "passes must be above 0, up to 100")
        check(1 <= self.batch <= 1024, "batch must be from 1 to 1024")

    def plan(self, scans: int, share: float) -> tuple[int, int]:
        """A device's steps, and the scans in each."""
        batch = min(max(round(share * self.batch), 8) if self.shared else self.batch, scans)
        steps = self.steps if self.passes is None else max(round(self.passes * scans / batch), 1)
        return steps, batch


@dataclass(frozen=True)
class Noise:
    """Under privacy, nothing in an answer may follow from the scans but the noisy update."""

    spend: float  # see `privacy.accountant`
    share: float  # every device's
    scans: int  # what every device is taken to hold

    def __post_init__(self) -> None:
        check(0 < self.spend < 1e4 and 0 < self.share <= 1 <= self.scans, "the noise is unsound")


@dataclass(frozen=True, eq=False)
class Train:
    """Answered with Packing's layout, then TRAIN_LAYOUT."""

    terms: Terms
    lesson: Lesson
    census: np.ndarray  # the total of the weighting's tallies
    network: Part
    weights: list[np.ndarray]
    scales: list[float]
    solver: Part
    work: Work
    compression: Part
    limits: list[float]
    seed: int
    noise: Noise | None = None


# Share, share times the solver's divisor, scans held, scans processed; then the time histogram.
TRAIN_LAYOUT: Layout = ((4, 8), (costs.TIME_BINS, 2))


@dataclass(frozen=True)
class Test:
    """Score a model on the held-back scans in these areas, and compare it with its rivals."""

    terms: Terms
    selection: Selection
    model: bytes
    rivals: list[bytes]
    areas: list[Area]
    compare_since: int | None  # a month; older places are left out of the comparison

    @property
    def layout(self) -> Layout:
        """The tally; by area, the sums of AreaError; by rival, the sums of Comparison."""
        return (TALLY_WORDS, 8), (3 * len(self.areas), 4), (4 * len(self.rivals), 8)


def question(params: Any, layout: Layout) -> Question:
    return Question(type(params).__name__.lower(), layout, to_plain(params))
