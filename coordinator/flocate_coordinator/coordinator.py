"""The site's life: look for new surveys, run the recipe on them, and release what is no worse."""

import logging
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from flocate import wire
from flocate.errors import FlocateError
from flocate.learning.recipe import Candidate, Recipe
from flocate.protocol.fleet import GROUP_SIZE
from flocate.protocol.identity import Identity
from flocate.protocol.messages import digest
from flocate.records import to_plain
from flocate.site import Site
from flocate_coordinator import collection, journal, releasing
from flocate_coordinator.enrolment.registry import Registry
from flocate_coordinator.rounds import groups
from flocate_coordinator.rounds.fleet import LiveFleet
from flocate_coordinator.rounds.port import Port
from flocate_coordinator.rounds.switchboard import Switchboard
from flocate_coordinator.state import RUN_STATE, Release, SiteState

# A device cannot announce its news without tying itself to it, so the coordinator asks, by a sum.
POLL_SECONDS = 20
BUSY_POLL_SECONDS = 5
BUSY_SECONDS = 600  # after the last news
# Devices tend to arrive together, and are better hidden in one large group than in several small.
SETTLE_SECONDS = 1
PATIENCE_SECONDS = 20  # for each step of a task

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Run:
    """One run of the recipe, as far as it has got."""

    inputs: str  # a digest of all that it depends on
    rollbacks: int
    seed: int
    previous: bytes | None  # the state of the release that it builds on
    must_release: bool  # the current release is out of date, whatever it scores
    candidates: int = 0
    finished: bool = False
    outcome: str | None = None  # why its last candidate was not released


class _OvertakenError(Exception):
    """The run's inputs have changed."""


class Coordinator:
    def __init__(
        self,
        identity: Identity,
        registry: Registry,
        state: SiteState,
        port: Port,
        recipe: Recipe,
        seed: int = 0,
        patience: float = PATIENCE_SECONDS,
    ) -> None:
        self.board = Switchboard(identity, registry, state, port)
        self.fleet = LiveFleet(self.board, patience)
        self.on_candidate: Callable[[Candidate, Release | None], None] = lambda *_: None
        self._state, self._port, self._recipe, self._seed = state, port, recipe, seed
        self._recipe_digest = digest(wire.pack(to_plain(recipe)))
        self._polled, self._news = port.now(), float("-inf")
        self._polled_revision: int | None = None

    def serve_forever(self) -> None:
        while True:
            self._poll_if_due()
            try:
                self.train()
            except (OSError, sqlite3.Error):
                raise  # the run is sound, and resumes after a restart
            except Exception as error:  # trying again would only fail again: wait for new surveys
                outcome = f"No model was made: {error}"
                log.error(outcome, exc_info=not isinstance(error, FlocateError))
                if run := self._state.get(Run):
                    self._finish(replace(run, outcome=outcome))
            self.fleet.progress("", 0, 0)
            self.board.pause()

    def poll(self) -> None:
        stage = self.fleet.stage
        if collection.collect(self.fleet, self._state, self._recipe.terms):
            self._news = self._port.now()
        self._polled, self._polled_revision = self._port.now(), self._state.committed().revision
        self.fleet.stage = stage

    def train(self) -> None:
        """Start or resume the run that the site's state calls for, if it calls for one."""
        run = self._state.get(Run)
        if not run or run.inputs != self._inputs():
            run = self._begin()
        if not run.finished:
            with suppress(_OvertakenError):
                self._continue(run)

    def _poll_if_due(self) -> None:
        now, arrival = self._port.now(), self.board.roll.last_arrival
        interval = BUSY_POLL_SECONDS if now - self._news < BUSY_SECONDS else POLL_SECONDS
        rebuilt = self._state.committed().revision != self._polled_revision
        prompted = (rebuilt or arrival > self._polled) and now - arrival >= SETTLE_SECONDS
        if prompted or now - self._polled >= interval:
            self.poll()

    def _inputs(self) -> str:
        frame = releasing.frame_digest(self._state.site())
        return f"{self._state.committed().revision} {frame} {self._recipe_digest}"

    def _begin(self) -> Run:
        state = self._state
        with state.transaction():
            committed, current = state.committed(), state.current()
            last = next((r for r in state.releases() if r.number == current.release), None)
            builds_on = last and last.recipe == self._recipe_digest and not committed.removals
            run = Run(
                self._inputs(),
                current.rollbacks,
                self._seed + state.next_release() - 1,
                state.file(current.release, RUN_STATE) if builds_on else None,
                must_release=not last or last.frame != releasing.frame_digest(state.site()),
                finished=not committed.scans,
            )
            if committed.withdrawal and not committed.scans:
                state.settle_removals()
            journal.clear(state)
            state.put(run)
        self.board.courier.refresh()
        return run

    def _continue(self, run: Run) -> None:
        state = self._state

        def check() -> None:
            """A run always gets as far as a candidate, however busy the surveyors are."""
            if state.current().rollbacks != run.rollbacks:
                self._finish(run)
                raise _OvertakenError
            if run.candidates and run.inputs != self._inputs():
                raise _OvertakenError

        def before_asking() -> None:
            while True:
                self._poll_if_due()
                check()
                quorum = groups.divide(self.fleet.ready(), GROUP_SIZE)
                if quorum and self._polled_revision is not None:
                    return
                self.board.pause()

        fleet = journal.JournalledFleet(self.fleet, state, before_asking)
        statistics, site, replayed = state.statistics(), state.site(), run.candidates
        candidates = self._recipe.run(fleet, statistics, site, run.seed, run.previous)
        for number, candidate in enumerate(candidates, 1):
            if number > replayed:
                check()
                run = self._judge(run, candidate, statistics.scans, site)
        self._finish(run)

    def _judge(self, run: Run, candidate: Candidate, scans: int, site: Site) -> Run:
        run, release = replace(run, candidates=run.candidates + 1, outcome=None), None
        if candidate.worse and not run.must_release:
            outcome = "The last candidate scored worse on held-back places, and was not released."
            run = replace(run, outcome=outcome)
            self._state.put(run)
        else:
            run = replace(run, must_release=False)
            release, files = releasing.prepare(
                self.board, candidate, scans, self._recipe_digest, site
            )
            with self._state.transaction():
                if run.inputs == self._inputs():  # or it predates what was removed
                    self._state.settle_removals()
                self._state.add_release(release, files)
                self._state.put(run)
            self.board.courier.refresh()
            self.board.courier.work(self._port.now())
            log.info("Release %d: %s, from %d scans.", release.number, release.stage, scans)
        self.on_candidate(candidate, release)
        return run

    def _finish(self, run: Run) -> None:
        with self._state.transaction():
            self._state.put(replace(run, finished=True, previous=None))
            journal.clear(self._state)
