"""A device's answer to any task, from its own scans."""

from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from flocate.learning.learner import Learner
from flocate.protocol import sparse
from flocate.protocol.consent import Consent
from flocate.protocol.fleet import Vector, zeros
from flocate.protocol.messages import Task
from flocate.scans.scan import Scan
from flocate_agent.federation.ledger import Ledger


class Contributor:
    def __init__(
        self, name: str, consent: Consent, folder: Path | None, survey: Callable[[], Sequence[Scan]]
    ) -> None:
        self.stale = True  # set when the survey changes
        self.device_type: str | None = None  # known once the survey is read, if its owner shares it
        self._consent, self._survey = consent, survey
        self._ledger = Ledger(folder / "ledger.db" if folder else None)
        self._learner = Learner(name, consent, folder / "budget.json" if folder else None)
        self._basis: tuple[bytes, Any] | None = None  # the baseline and terms of `_difference`
        self._pass: tuple[bytes, bytes] | None = None  # its id and baseline

    def close(self) -> None:
        self._ledger.close()

    def answer(self, task: Task, baseline: bytes) -> Vector:
        question = task.question
        if question.kind not in sparse.KINDS:
            if self._pass is None:
                self._read_survey()
            return self._learner.answer(question, task.threshold)

        this_pass = (question.params["pass"], baseline)
        if question.kind == sparse.SIZES:
            self._take_difference(baseline, question.params["terms"])
            self._pass = this_pass
        # The difference stays as it was declared for a whole pass, or its words could overflow.
        vector, sent = zeros(question.layout), False
        if this_pass == self._pass:
            vector, sent = self._difference.answer(question)
        if question.kind == sparse.VALUES:
            self._ledger.record(task.id, baseline, self._difference.statistics if sent else None)
        return vector

    def _take_difference(self, baseline: bytes, terms: Any) -> None:
        self._read_survey()
        if (baseline, terms) != self._basis:
            committed = self._ledger.committed(baseline)
            self._difference = sparse.Difference(self._learner.statistics(terms), committed)
            self._basis = (baseline, terms)

    def _read_survey(self) -> None:
        """Only between passes, so that learning sees the scans that the statistics hold."""
        if not self.stale:
            return
        self.stale, self._basis = False, None
        try:
            scans = self._survey()
            self._learner.update(scans)
        except Exception:
            self.stale = True
            raise
        if self._consent.share_device_type and scans:
            self.device_type = Counter(scan.device_type for scan in scans).most_common(1)[0][0]
