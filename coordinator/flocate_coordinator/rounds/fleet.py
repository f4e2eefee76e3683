"""The site's real devices, as a `Fleet`: a question becomes a task for each group."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from flocate.protocol import masks, messages
from flocate.protocol.fleet import GROUP_SIZE, Device, Question, Total
from flocate.protocol.identity import id_of
from flocate.protocol.messages import Seat, Task
from flocate.protocol.summer import Closing, Outcome, Summer
from flocate_coordinator.rounds import groups
from flocate_coordinator.rounds.delegation import Delegation
from flocate_coordinator.rounds.roll import Entry
from flocate_coordinator.rounds.switchboard import Switchboard

# Groups run side by side up to these limits, which keep the coordinator's memory flat.
GROUPS_PER_SUMMER = 8
BYTES_UNDER_WAY = 60_000_000

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Receipt(Total):
    """A total, with what is needed to commit or to reject it."""

    task: Task
    strikes: dict[str, int]  # of each member, by id, before this total cleared them


class LiveFleet:
    def __init__(self, board: Switchboard, patience: float) -> None:
        self.stage: tuple[str, int, int] = ("", 0, 0)
        self.refused = False  # whether a device declined the last question
        self._board, self._roll, self._patience = board, board.roll, patience
        self._to_ask_again: set[str] = set()

    def ready(self) -> list[Entry]:
        return self._roll.ready(self._board.port.now())

    def devices(self) -> Sequence[Device]:
        return [entry.as_device() for entry in self.ready()]

    def progress(self, stage: str, done: int, steps: int) -> None:
        self.stage = (stage, done, steps)

    def ask(
        self, question: Question, names: Sequence[str] | None = None, group_size: int = GROUP_SIZE
    ) -> list[Total]:
        """A group that fails is asked again at once, without those who failed it."""
        wanted = {e.enrolled.id for e in self.ready() if names is None or e.enrolled.name in names}
        totals: list[Total] = []
        self.refused = False
        while entries := [entry for entry in self.ready() if entry.enrolled.id in wanted]:
            self._to_ask_again = set()
            tasks = self._tasks(question, groups.plan(entries, group_size))
            totals += self._run(tasks, masks.size_of(question.layout))
            wanted = self._to_ask_again
        return totals

    def resume(self, closing: Closing) -> list[Total]:
        task = messages.decode(closing.signed_task, self._board.identity.public)
        assert isinstance(task, Task)
        return self._run(iter([(task, closing)]), 1)

    def reject(self, total: Total, reason: str) -> None:
        if isinstance(total, Receipt):
            self._strike(total.strikes, total.task.question.kind, reason)

    def _tasks(
        self, question: Question, planned: list[tuple[list[Entry], int]]
    ) -> Iterator[tuple[Task, Closing]]:
        """Made one at a time, each for the edge that has least to do when its turn comes."""
        board = self._board
        for group, threshold in planned:
            busy = [summer.task.summer for summer in board.summers.values()]
            edges = [edge.enrolled.public for edge in self._roll.ready(board.port.now(), "edge")]
            summer = min(edges, key=busy.count, default=board.identity.public)
            seating = b"".join(bytes(self._seat(entry)) for entry in group)
            task = Task(os.urandom(messages.ID_BYTES), question, seating, threshold, summer)
            yield task, Closing(messages.encode(task, board.identity))

    def _seat(self, entry: Entry) -> Seat:
        assert entry.hello
        baseline = self._board.state.baseline(entry.enrolled.id)
        return Seat(entry.enrolled.public, entry.hello.boot, entry.next_turn(), baseline)

    def _run(self, tasks: Iterator[tuple[Task, Closing]], answer_bytes: int) -> list[Total]:
        board = self._board
        totals: list[Total] = []
        by_memory = max(BYTES_UNDER_WAY // (GROUP_SIZE * answer_bytes), 1)
        at_once = min(GROUPS_PER_SUMMER, by_memory) * max(len(self._roll.present("edge")), 1)
        try:
            while True:
                while len(board.summers) < at_once and (following := next(tasks, None)):
                    self._start(*following)
                if not board.summers:
                    return sorted(totals, key=lambda total: total.members)
                board.wait()
                for summer in list(board.summers.values()):
                    if summer.outcome:
                        del board.summers[summer.task.id]
                        totals += self._settle(summer.task, summer.outcome)
        finally:
            board.summers.clear()

    def _start(self, task: Task, start: Closing) -> None:
        board, now = self._board, self._board.port.now()
        kind = Summer if task.summer == board.identity.public else Delegation
        summer = board.summers[task.id] = kind(board.identity, task, start, self._patience, now)
        for device in task.ids:  # some may have left while the task waited its turn
            entry = self._roll.entries.get(device)
            if not entry or (entry.hello and not entry.online):
                summer.lose(device, now)

    def _settle(self, task: Task, outcome: Outcome) -> Iterator[Total]:
        entries, port, kind = self._roll.entries, self._board.port, task.question.kind
        absent = {*outcome.silent, *outcome.lost, *outcome.declined}
        if absent and not outcome.totals:
            self._to_ask_again |= set(task.ids) - absent
        for device in entries.keys() & outcome.silent:
            self._roll.missed(entries[device], port.now())
            port.send([device], messages.CALL)
        for device in entries.keys() & outcome.declined:
            entries[device].remark, self.refused = outcome.declined[device], True
        for device in entries.keys() & outcome.bytes_per_second:
            entries[device].bytes_per_second = outcome.bytes_per_second[device]
            entries[device].misses, entries[device].remark = 0, None
        if outcome.totals and (edge := entries.get(id_of(task.summer))):
            edge.misses = 0
        for ids, encoded in outcome.totals:
            if not entries.keys() >= set(ids):
                continue  # a member was revoked meanwhile
            strikes = {device: entries[device].strikes.pop(kind, 0) for device in ids}
            vector = masks.Words(task.question.layout, encoded).vector()
            if vector is None:
                self._strike(strikes, kind, "its masks do not cancel")
            else:
                names = tuple(sorted(entries[device].enrolled.name for device in ids))
                yield Receipt(names, vector, task, strikes)

    def _strike(self, strikes: dict[str, int], kind: str, reason: str) -> None:
        if not any(strikes.values()):
            log.warning("A group's total was refused, and will be asked for again: %s.", reason)
        if culprit := self._roll.strike(strikes, kind, self._board.port.now()):
            log.warning("%r is left out for an hour: it spoils totals", culprit.enrolled.name)
