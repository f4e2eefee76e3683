"""The questions of a private recipe. Each answer is a noisy sum of vectors no longer than 1."""

from dataclasses import dataclass

from flocate.learning.parts import check
from flocate.learning.privacy.keys import Square
from flocate.learning.questions import Terms
from flocate.model.calibration import TALLY_WORDS
from flocate.protocol.fleet import Layout

UNITS = 1024  # to a length of 1
VARIANCE_UNITS = 2**20
MAX_WORDS = 8_000_000

# Of a scan's vector in Votes: its square's part, and all of its access points'.
SQUARE_LENGTH, APS_LENGTH = 0.8, 0.6
MOST_KEYS = 512  # of each kind that one scan, or one device, may vote for

# A scan's vector in Sums, before it is made of length 1: the weight, its position from the middle
# of its square, and then each reading's decibels above the floor.
HEAD = 3
WEIGHT = 30.0
POSITION_WEIGHT = 60.0  # for the side of a square
FLOOR_DBM = -100.0


@dataclass(frozen=True)
class Noisy:
    terms: Terms
    spend: float  # see `accountant`

    def __post_init__(self) -> None:
        check(self.terms.privacy is not None and 0 < self.spend < 1e4, "the noise is unsound")
        check(self.words <= MAX_WORDS, "The site is too large for it. Raise `privacy.square`")

    @property
    def words(self) -> int:
        raise NotImplementedError

    @property
    def layout(self) -> Layout:
        """The sums, then how much of the least noise they hold, as a variance."""
        return (self.words, 4), (1, 8)


@dataclass(frozen=True)
class Votes(Noisy):
    """Votes for the squares, and then for the access points."""

    squares: list[Square]
    aps: list[str]

    @property
    def words(self) -> int:
        return len(self.squares) + len(self.aps)


@dataclass(frozen=True)
class Sums(Votes):
    """A row for each square."""

    @property
    def words(self) -> int:
        return len(self.squares) * (HEAD + len(self.aps))


@dataclass(frozen=True)
class Marks(Noisy):
    """The model's tally on held-back scans."""

    model: bytes

    @property
    def words(self) -> int:
        return TALLY_WORDS
