"""A model that is offered for release, and what the next run needs to build on it."""

from dataclasses import astuple, dataclass, field

from flocate import wire
from flocate.errors import FlocateError
from flocate.learning import packing
from flocate.learning.arrays import Weights
from flocate.learning.costs import Costs
from flocate.learning.frame import Frame
from flocate.learning.scoring import AreaError
from flocate.model.calibration import Calibration, Score
from flocate.model.package import Model
from flocate.model.statistics import Statistics

STATE_VERSION = 1


@dataclass(frozen=True, eq=False)
class Candidate:
    model: Model
    stage: str
    score: Score | None
    worse: bool  # clearly, than the previous release or this run's last good candidate
    errors: list[AreaError]
    state: bytes  # a packed State; it comes back as `previous`, if this candidate is released
    costs: Costs  # of the run so far
    variants: dict[str, Model] = field(default_factory=dict)  # by device type

    def summary(self) -> str:
        if not self.score:
            return f"{self.stage}: too few held-back scans for a score"
        score = self.score
        rates = {"floor right": score.level_rate, "room right": score.room_rate}
        figures = [] if score.mean_error is None else [f"mean error {score.mean_error:.2f} m"]
        figures += [f"{name} {rate:.1%}" for name, rate in rates.items() if rate is not None]
        dropped = "; worse than the last, and dropped" if self.worse else ""
        return f"{self.stage}, on {score.scans:,} held-back scans: {', '.join(figures)}{dropped}"


@dataclass(frozen=True, eq=False)
class State:
    twin: bytes | None = None  # the model to beat
    calibration: Calibration = field(default_factory=Calibration)
    network: tuple[Frame, Weights] | None = None  # the twin's
    private: Statistics | None = None  # a private recipe's, since scans can pay for them only once

    def pack(self) -> bytes:
        network = self.network and [self.network[0].packed, *packing.shrink(self.network[1], 16)]
        private = self.private.to_bytes() if self.private else None
        return wire.pack([STATE_VERSION, self.twin, astuple(self.calibration), network, private])

    @staticmethod
    def unpack(packed: bytes) -> "State":
        version, *fields = wire.unpack(packed)
        if version != STATE_VERSION:
            raise FlocateError("The last release was made by a newer flocate. Upgrade flocate.")
        twin, calibration, network, private = fields
        return State(
            twin,
            Calibration(*calibration),
            network and (Frame.unpack(network[0]), packing.expand(*network[1:])),
            private and Statistics.from_bytes(private),
        )
