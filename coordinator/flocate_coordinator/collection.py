"""Bringing the committed statistics up to date with the devices' surveys."""

import os
from typing import Any

from flocate.errors import FlocateError
from flocate.protocol import messages, sparse
from flocate.protocol.fleet import Total
from flocate.protocol.summer import Closing
from flocate_coordinator.rounds.fleet import LiveFleet, Receipt
from flocate_coordinator.state import SiteState

# A surveyor who never pauses, or a group that always fails, must not keep a release waiting.
MAX_PASSES = 20
MAX_FRUITLESS_PASSES = 8


def collect(fleet: LiveFleet, state: SiteState, terms: Any) -> bool:
    """Sum whatever is new, until nothing is. Returns whether anything was."""
    if closing := state.get(Closing):
        _commit(fleet, state, fleet.resume(closing))
    fruitless, any_news = 0, False
    for _ in range(MAX_PASSES):
        pass_id, revision = os.urandom(messages.ID_BYTES), state.committed().revision
        news = list(filter(sparse.has_news, fleet.ask(sparse.sizes_question(pass_id, terms))))
        for done, sizes in enumerate(news):
            fleet.progress("summing surveys", done, len(news))
            if question := sparse.values_question(fleet, pass_id, sizes):
                _commit(fleet, state, fleet.ask(question, sizes.members))
        any_news |= bool(news)
        fruitless = fruitless + 1 if state.committed().revision == revision else 0
        if not news or fruitless == MAX_FRUITLESS_PASSES:
            break
    return any_news


def _commit(fleet: LiveFleet, state: SiteState, totals: list[Total]) -> None:
    with state.transaction():
        state.drop(Closing)
        for total in totals:
            assert isinstance(total, Receipt)
            task = total.task
            seats = dict(zip(task.ids, task.seats, strict=True))
            baselines = {device: seats[device].baseline for device in total.strikes}
            try:
                state.commit(task.id, baselines, sparse.read_change(task.question, total))
            except FlocateError as error:
                fleet.reject(total, str(error))
