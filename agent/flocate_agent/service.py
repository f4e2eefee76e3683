"""The agent: scans come from the radio or from phones, and leave as survey scans and as fixes.

Other commands change the survey, the membership and the model by writing the device's folder, and
`tick` notices. So each of them works in the same way whether the service is running or not.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from flocate.errors import FlocateError
from flocate.fix import Fix
from flocate.protocol.consent import Consent
from flocate.scans.scan import Scan
from flocate.text import printable
from flocate_agent import readiness, training
from flocate_agent.config import Config
from flocate_agent.find3 import Phones
from flocate_agent.home import frame_of, membership_of
from flocate_agent.models import model_in_use
from flocate_agent.plans import PlanStore
from flocate_agent.positioning.feed import Feed
from flocate_agent.positioning.positioner import Positioner
from flocate_agent.radio import Radio
from flocate_agent.scanners import open_scanner
from flocate_agent.store import SurveyStore
from flocate_agent.surveying import frames
from flocate_agent.surveying.coverage import Coverage
from flocate_agent.surveying.recorder import Recorder

if TYPE_CHECKING:
    from flocate_agent.member import Member
    from flocate_agent.positioning.publisher import Publisher

TICK_SECONDS = 0.25
FIX_SECONDS = 300.0  # a fix lasts this long, beyond the time until the next scan is due
UNLABELLED_EVERY_SECONDS = 60.0  # if the owner allows them to be kept at all
UNLABELLED_BATCH = 30  # written together, to spare the SD card

log = logging.getLogger(__name__)


class Service:
    """Runs inside `with`."""

    def __init__(self, folder: Path, config: Config) -> None:
        self.config = config
        self.store, self.plans = SurveyStore(folder), PlanStore(folder)
        self.recorder = Recorder(self.store, config.name)
        self.phones = Phones(config, self.store, self.recorder, self._locate)
        self.radio: Radio | None = None
        if config.scanning.scanner != "find3":
            self.radio = Radio(config, lambda: open_scanner(config), self.recorder, self._locate)
        self.positioner = Positioner(config.track)
        self.feed = Feed(FIX_SECONDS + config.scanning.interval)
        self.trainer = training.Trainer(
            self.store, self.plans, lambda: readiness.obstacle(config, 0)
        )
        self._member: Member | None = None
        self._publisher: Publisher | None = None
        self._coverage: tuple[object, Coverage] | None = None
        self._unlabelled: deque[Scan] = deque(maxlen=UNLABELLED_BATCH)
        self._unlabelled_due = 0.0
        self._failures: dict[str, str] = {}  # by the step that failed
        self._logged: deque[str] = deque(maxlen=50)
        self._closing = threading.Event()

    def __enter__(self) -> "Service":
        with ExitStack() as stack:
            stack.enter_context(self.store)
            stack.enter_context(closing(self.plans))
            if self.config.publish.broker:
                from flocate_agent.positioning.publisher import Publisher

                self._publisher = Publisher(self.config, self.feed.lifetime)
                stack.enter_context(closing(self._publisher)).start()
            self._attempt(self._follow_model)
            stack.callback(self._attempt, self._leave_site)
            stack.enter_context(closing(self.trainer))
            ticking = threading.Thread(target=self._keep_ticking, name="service", daemon=True)
            ticking.start()
            stack.callback(ticking.join)
            stack.callback(self._closing.set)
            if (self.store.folder / "invite").exists():
                threading.Thread(target=self._attempt, args=[self._join], daemon=True).start()
            if self.radio:
                stack.enter_context(closing(self.radio)).start()
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def model_is_current(self) -> bool:
        """Whether the fixes already reflect the survey, as far as this device can see to that."""
        if training.stale(self.store, self.plans):
            return False
        self._attempt(self._follow_model)
        return True

    def coverage(self) -> Coverage:
        version = (self.store.revision, self.store.frame, self.plans.text())
        if self._coverage is None or self._coverage[0] != version:
            self._coverage = (version, Coverage(self.store, self.plans.site()))
        return self._coverage[1]

    def problems(self) -> dict[str, str]:
        """Why a device gives no scans, for each that does not."""
        own = {self.config.name: self.radio.problem} if self.radio else {}
        return {name: why for name, why in (own | self.phones.problems()).items() if why}

    def faults(self) -> list[str]:
        found = [self.trainer.problem, self._publisher and self._publisher.problem]
        return [fault for fault in (*found, *self._failures.copy().values()) if fault]

    def status(self) -> list[str]:
        """What the agent is doing, and what it lacks, in sentences."""
        locator, member, said = self.positioner.locator, self._member, []
        if locator:
            said.append(f"The model is release {locator.release}.")
        elif member:
            said.append("There is no model yet: the site has sent none.")
        if member:
            said.append(member.participant.status())
            if self.store.setting("withdrawn"):
                said.append("The survey is withdrawn. `flocate withdraw --undo` offers it again.")
        elif training.stale(self.store, self.plans):
            said.append("A model is being trained from the survey.")
        elif not locator and self.plans.editable:
            said.append("There is no model yet, since nothing is surveyed. Survey two rooms.")
        if held_back := self.coverage().unaligned.total():
            said.append(frames.notice(held_back))
        return said + self.faults()

    def in_frame(self, fix: Fix) -> Fix:
        """The fix for the plans now shown, on which a model from before joining has no place."""
        if (path := self.positioner.path) and path.stem == self.store.frame:
            return fix
        return replace(fix, x=None, y=None, radius=None)

    def _locate(self, scan: Scan) -> None:
        fix = self.positioner.fix(scan)
        self.feed.put(scan, fix)
        if self._publisher:
            self._publisher.publish(fix)
        if (member := self._member) and scan.device == self.config.name:
            if self.config.publish.site:
                member.participant.publish_fix(self.in_frame(fix))
            if member.membership.consent.unlabelled_scans and time.time() > self._unlabelled_due:
                self._unlabelled_due = time.time() + UNLABELLED_EVERY_SECONDS
                self._unlabelled.append(scan)

    def _keep_ticking(self) -> None:
        steps = (self._follow_site, self._follow_model, self._train, self._keep_unlabelled)
        while not self._closing.wait(TICK_SECONDS):  # waiting first lets the first fix go ahead
            for step in steps:
                self._attempt(step)
            for message in (*self.problems().values(), *self.faults()):
                if (gist := message.translate(_NO_DIGITS)) not in self._logged:
                    self._logged.append(gist)
                    log.warning("%s", printable(message))

    def _attempt(self, step: Callable[[], None]) -> None:
        """A full disk or a damaged file stops neither the other steps nor the fixes."""
        try:
            step()
        except Exception as error:
            expected = isinstance(error, FlocateError | OSError)
            self._failures[step.__name__] = str(error) if expected else repr(error)
        else:
            self._failures.pop(step.__name__, None)

    def _join(self) -> None:
        """At the first boot of an SD image that carries an invite."""
        from flocate_agent.federation.joining import join_from_file

        folder = self.store.folder
        if join_from_file(folder, folder / "invite", Consent(), self._closing):
            (folder / "invite").unlink()  # or a device that has left would join again

    def _follow_site(self) -> None:
        membership = membership_of(self.store.folder)
        if self._member and self._member.membership is membership:
            self._member.tick()
            return
        self._leave_site()
        if membership:
            from flocate_agent.member import Member

            self.trainer.close()
            if not membership.consent.unlabelled_scans:
                self.store.delete(visit=None)  # those that an earlier consent let it keep
            member = Member(membership, self.config, self.store, self.plans)
            member.start()
            self._member = member

    def _leave_site(self) -> None:
        member, self._member = self._member, None
        if member:
            member.close()

    def _follow_model(self) -> None:
        folder = self.store.folder
        self.positioner.use(model_in_use(folder, frame_of(membership_of(folder))))

    def _train(self) -> None:
        if not any(one.active and one.wanted for one in self.recorder.progress().values()):
            self.trainer.tick()

    def _keep_unlabelled(self) -> None:
        if len(self._unlabelled) == UNLABELLED_BATCH:
            self.store.add([self._unlabelled.popleft() for _ in range(UNLABELLED_BATCH)])


_NO_DIGITS = dict.fromkeys(b"0123456789")  # "is 40 s old" and "is 50 s old" are one complaint
