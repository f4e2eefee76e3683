"""The device as a member of a site: what its Participant may read, and where releases land."""

import time
from collections.abc import Sequence

from flocate.locator import Locator
from flocate.scans.scan import Scan
from flocate.site import Site
from flocate.storage import write_whole
from flocate_agent import readiness
from flocate_agent.config import Config
from flocate_agent.federation.membership import Membership
from flocate_agent.federation.participant import Participant
from flocate_agent.home import frame_of
from flocate_agent.models import SUFFIXES, model_path
from flocate_agent.plans import PlanStore
from flocate_agent.store import SurveyStore
from flocate_agent.surveying.frames import align_by_plans

UNSAVED_BYTES = 1_000_000  # traffic that a crash may leave uncounted, to spare the SD card
OBSTACLE_SECONDS = 10.0  # asking a phone for its battery starts a program


class Member:
    """Runs the Participant, and is its Host."""

    def __init__(
        self, membership: Membership, config: Config, store: SurveyStore, plans: PlanStore
    ) -> None:
        self.membership = membership
        self.suffix = SUFFIXES[config.runtime]
        self._config, self._store, self._plans = config, store, plans
        self._frame = frame_of(membership)
        self._path = model_path(store.folder, self._frame, self.suffix)
        self._offered = self._survey_version()
        self._counted = 0  # the participant's bytes that the store knows of
        self._obstacle: tuple[float, str | None] = (-OBSTACLE_SECONDS, None)
        self.participant = Participant(
            membership, store.folder / "sites" / membership.identity.id, self
        )

    def start(self) -> None:
        align_by_plans(self._store, self._plans)
        self._offered = self._survey_version()
        self.participant.start()

    def tick(self) -> None:
        if (version := self._survey_version()) != self._offered:
            self._offered = version
            self.participant.survey_changed()
        if self._traffic() - self._counted >= UNSAVED_BYTES:
            self._save_traffic()

    def close(self) -> None:
        self.participant.close()
        self._save_traffic()

    def survey(self) -> Sequence[Scan]:
        return [] if self._store.setting("withdrawn") else self._store.usable_scans(self._frame)

    def obstacle(self) -> str | None:
        if time.monotonic() - self._obstacle[0] >= OBSTACLE_SECONDS:
            used = (self._store.setting(_month()) or 0) + self._traffic() - self._counted
            self._obstacle = (time.monotonic(), readiness.obstacle(self._config, used))
        return self._obstacle[1]

    def model(self) -> bytes | None:
        return self._path.read_bytes() if self._path.exists() else None

    def install(self, model: bytes) -> None:
        Locator.from_bytes(model, self.suffix)  # one that cannot be run must not replace the last
        write_whole(self._path, model)
        for other in self._path.parent.glob(f"{self._frame}.*"):
            if other != self._path:  # from before the runtime was changed
                other.unlink()

    def site(self) -> Site:
        return self._plans.site(self._frame)

    def set_site(self, site: Site) -> None:
        self._plans.save(self._frame, site)
        align_by_plans(self._store, self._plans)

    def image(self, sha256: str) -> bytes | None:
        return self._plans.image(sha256)

    def put_image(self, image: bytes) -> str:
        return self._plans.put_image(image)

    def _survey_version(self) -> object:
        return self._store.revision, self._store.setting("withdrawn")

    def _traffic(self) -> int:
        return self.participant.bytes_up + self.participant.bytes_down

    def _save_traffic(self) -> None:
        traffic, month = self._traffic(), _month()
        self._store.set(month, (self._store.setting(month) or 0) + traffic - self._counted)
        self._counted = traffic


def _month() -> str:
    return time.strftime("bytes in %Y-%m")
