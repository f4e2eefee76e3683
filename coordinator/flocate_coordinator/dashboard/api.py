"""What the dashboard asks of the site, and does to it."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from flocate.fix import Fix
from flocate.invitation import MemberRole
from flocate_coordinator import status
from flocate_coordinator.dashboard.maps import Maps
from flocate_coordinator.home import SiteHome
from flocate_coordinator.state import SiteState
from flocate_web.links import image_qr
from flocate_web.plans import level_key
from flocate_web.routes import Request, Routes

# Each publishing device's latest fix, and when it came, in Unix seconds.
Fixes = Callable[[], Mapping[str, tuple[Fix, float]]]


@dataclass(frozen=True)
class Inviting:
    name: str
    role: MemberRole = "device"
    count: int = 1
    hours: float = 24


@dataclass(frozen=True)
class Revoking:
    name: str


@dataclass(frozen=True)
class RollingBack:
    release: int


def routes(home: SiteHome, state: SiteState, fixes: Fixes) -> Routes:
    registry, maps = home.registry, Maps(state)

    def overview(_: Request) -> dict[str, Any]:
        now, snapshot = time.time(), status.snapshot(state, registry)
        members = {device.name for device in snapshot.devices if not device.revoked}
        return {
            **vars(snapshot),
            "name": home.settings.name,
            "now": now,
            "revision": state.committed().revision,
            "site_revision": state.site_revision(),
            # Named one by one, since an invite also holds its secret.
            "invites": [
                {"name": one.name, "left": one.count - one.used, "expires": one.expires}
                for one in registry.invites()
                if one.is_open(now)
            ],
            "live": [
                {"name": name, "fix": fix, "seen": seen}
                for name, (fix, seen) in sorted(fixes().items())
                if name in members
            ],
        }

    def invite(request: Request) -> dict[str, str | None]:
        wanted = request.record(Inviting)
        text = registry.invite(wanted.name, wanted.role, wanted.count, 3600 * wanted.hours)
        return {"text": text, "qr": image_qr(text)}

    def revoke(request: Request) -> None:
        registry.revoke(request.record(Revoking).name)

    def roll_back(request: Request) -> None:
        state.rollback(request.record(RollingBack).release)

    return {
        "GET /api/status": overview,
        "GET /api/surveyed": lambda _: maps.levels(),
        "GET /api/map": lambda request: maps.level(level_key(request)),
        "POST /api/invite": invite,
        "POST /api/revoke": revoke,
        "POST /api/rollback": roll_back,
        "POST /api/rebuild": lambda _: state.rebuild(),
    }
