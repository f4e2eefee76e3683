"""The agent's HTTP interface, which its page, the other commands and users' programs all call."""

import time
import zlib
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import flocate_web.plans
from flocate.errors import FlocateError
from flocate.fix import Fix
from flocate.site import check_name
from flocate_agent.service import Service
from flocate_agent.store import SQUARE_METRES
from flocate_agent.surveying.recorder import Poses, Progress, Stand, Waypoint
from flocate_web.links import lasting_token, network_urls
from flocate_web.routes import Request, Routes, page
from flocate_web.server import Server

VISITS_SHOWN = 50


@dataclass(frozen=True)
class _Device:
    device: str | None = None


@dataclass(frozen=True)
class _Rename:
    room: str
    to: str


@dataclass(frozen=True)
class _Level:
    building: str | None = None
    floor: int | None = None


@dataclass(frozen=True)
class _Delete:
    visit: int | None = None
    room: str | None = None
    level: _Level | None = None


def serve(service: Service) -> Server:
    """The page and the API, listening where the configuration says. Use it in a `with`."""
    api, settings = _Api(service), service.config.page
    routes = {
        **page(Path(__file__).with_name("page")),
        **flocate_web.plans.routes(service.plans),
        "GET /api/state": api.state,
        "GET /api/fix": api.fix,
        "GET /api/fixes": lambda request: api.follow(request, lambda _, fix: fix),
        "GET /api/scans": lambda request: api.follow(request, lambda scan, _: scan),
        "GET /api/survey": api.survey,
        "GET /api/coverage": api.coverage,
        "POST /api/survey/stand": api.starter(Stand, service.recorder.stand),
        "POST /api/survey/waypoint": api.starter(Waypoint, service.recorder.waypoint),
        "POST /api/survey/poses": api.starter(Poses, service.recorder.poses),
        "POST /api/survey/stop": lambda r: service.recorder.stop(r.record(_Device).device),
        "POST /api/survey/back": lambda r: service.recorder.back(r.record(_Device).device),
        "POST /api/survey/undo": api.undo,
        "POST /api/survey/rename": api.rename,
        "POST /api/survey/delete": api.delete,
    }
    # The apps add /data to the address that they are given. Theirs lets them do nothing else.
    find3: Routes = {
        "POST /data": lambda request: service.phones.post(request.json()),
        "GET /now": lambda _: round(time.time() * 1000),
    }
    token, guest = (lasting_token(service.store.folder / n) for n in ("token", "find3-token"))
    server = Server(routes, settings.host, settings.port, token, guests={guest: find3})
    reachable = [*network_urls(server), server.url][0]
    api.find3_url = reachable.replace(f"{token}/", guest)
    return server


class _Api:
    def __init__(self, service: Service) -> None:
        self._service, self._store = service, service.store
        self.find3_url = ""

    def state(self, _: Request) -> dict[str, Any]:
        service = self._service
        return {
            "device": service.config.name,
            "devices": self._devices(),
            "fixes": {
                device: asdict(service.in_frame(fix)) | {"age": age}
                for device, (fix, age) in service.feed.latest().items()
            },
            "last_scan": service.radio and service.radio.last_scan,
            "problems": service.problems(),
            "recordings": service.recorder.progress(),
            "revision": self._store.revision,
            "site_revision": zlib.crc32(service.plans.text().encode()),
            "editable": service.plans.editable,
            "model_is_current": service.model_is_current,
            "has_model": service.positioner.locator is not None,
            "status": service.status(),
            "training_problem": service.trainer.problem,
            "find3_url": self.find3_url,
        }

    def fix(self, request: Request) -> Fix:
        device = request.query.get("device", self._service.config.name)
        return self._service.feed.latest().get(device, (Fix("unknown", device=device), 0))[0]

    def follow(self, request: Request, pick: Callable[..., Any]) -> Generator[Any, None, None]:
        device, locator = request.query.get("device"), self._service.positioner.locator
        with closing(self._service.feed.follow(locator.release if locator else None)) as events:
            for event in events:
                yield pick(*event) if event and device in (None, event[0].device) else None

    def survey(self, _: Request) -> dict[str, Any]:
        coverage = self._service.coverage()
        return {
            "scans": coverage.scans,
            "levels": [
                {"building": building, "floor": floor, "scans": scans}
                for (building, floor), scans in coverage.levels.items()
            ],
            "rooms": [{"name": name, "scans": n} for name, n in sorted(coverage.rooms.items())],
            "visits": self._store.visits(VISITS_SHOWN),
            "advice": coverage.advice(),
        }

    def coverage(self, request: Request) -> dict[str, Any]:
        coverage, level = self._service.coverage(), flocate_web.plans.level_key(request)
        return {
            "pitch": SQUARE_METRES,
            "squares": coverage.squares(level),
            "next": coverage.next_on(level),
        }

    def starter(
        self, kind: type[Any], start: Callable[[Any], Progress]
    ) -> Callable[[Request], Progress]:
        def handle(request: Request) -> Progress:
            order, devices = request.record(kind), self._devices()
            if order.device is None and len(devices) == 1:
                order = replace(order, device=devices[0])
            if (order.device or self._service.config.name) not in devices:
                raise FlocateError(
                    f"No scans have come from {order.device or 'a radio of this device'}. Start a"
                    f" FIND3 app, or name a device that is heard ({', '.join(devices) or 'none'})."
                )
            progress = start(order)
            if radio := self._service.radio:
                radio.hurry()
            return progress

        return handle

    def undo(self, _: Request) -> dict[str, Any]:
        for device, progress in self._service.recorder.progress().items():
            self._service.recorder.stop(device)
            if progress.active and not progress.saved:  # that, not the visit before it, was meant
                return {"deleted": 0, "label": progress.label}
        visit = self._store.undo()
        return {"deleted": visit.scans, "label": visit.label}

    def rename(self, request: Request) -> dict[str, int]:
        order = request.record(_Rename)
        check_name(order.to, "room")
        return {"renamed": self._store.rename(order.room, order.to)}

    def delete(self, request: Request) -> dict[str, int]:
        equal = {k: v for k, v in asdict(request.record(_Delete)).items() if v is not None}
        if len(equal) != 1:
            raise FlocateError("Say what to delete: one of visit, room and level.")
        return {"deleted": self._store.delete(**equal.get("level", equal))}

    def _devices(self) -> list[str]:
        own = [self._service.config.name] if self._service.radio else []
        return [*own, *self._service.phones.problems()]
