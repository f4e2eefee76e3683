"""Train on with the unlabelled scans too, each taken to be where the model so far puts it.

Li et al., Pseudo Label-Driven Federated Learning-Based Decentralized Indoor Localization via
Mobile Crowdsourcing, 2020. The labels go to the network alone: in the radio map they do harm.
"""

from dataclasses import dataclass

from flocate.learning.parts import check
from flocate.learning.questions import Selection
from flocate.model.statistics import Statistics


@dataclass
class PseudoLabels:
    rounds: int = 20
    reveals = ("unlabelled-scans",)

    def __post_init__(self) -> None:
        check(self.rounds > 0, "rounds must be 1 or more")

    def selections(self, statistics: Statistics, twin: bytes) -> list[Selection]:
        return [Selection(teacher=twin)]
