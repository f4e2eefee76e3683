"""How quick both pages are in Chromium, with a small survey and with 100,000 scans on one floor."""

import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from flocate.fix import Fix
from flocate.model.statistics import Statistics
from flocate.protocol.identity import Identity
from flocate.protocol.sparse import Change
from flocate.scans.scan import Scan
from flocate.site import Level, Room, Site
from flocate_agent import api
from flocate_agent.config import Config, Page, Scanning
from flocate_agent.service import Service
from flocate_coordinator.dashboard import Dashboard
from flocate_coordinator.home import SiteHome
from tests.web.browser import DESKTOP, PHONE, chromium, press, settle
from tests.web.client import call

# Scans, rooms along each side of the floor, and devices.
SIZES = {"1,000 scans": (1000, 3, 5), "100,000 scans": (100_000, 20, 1000)}
ROOM_METRES = 15.0
REPEATS = 5

_PAN = """async () => {
    const canvas = document.querySelector("canvas"), start = performance.now();
    for (let frame = 0; frame < 60; frame++) {
        const key = frame % 2 ? "ArrowUp" : "ArrowDown";
        canvas.dispatchEvent(new KeyboardEvent("keydown", {key}));
        await new Promise(requestAnimationFrame);
    }
    return (performance.now() - start) / 60000;
}"""


def heard_at(x: float, y: float, number: int) -> dict[str, float]:
    """Ten nearby access points, with signals unlike the last scan's."""
    row, first = int(y // 30), int(x // 30)
    return {f"0c:00:00:00:{row:02x}:{first + k:02x}": -50 - number % 20 for k in range(10)}


def floor_of(scans: int, across: int) -> tuple[Site, list[Scan]]:
    """One square floor with scans all over it, which is the most that a page must draw at once."""
    corners, side = [(0, 0), (1, 0), (1, 1), (0, 1)], ROOM_METRES
    rooms = tuple(
        Room(f"room {i}.{j}", tuple(((i + x) * side, (j + y) * side) for x, y in corners))
        for i, j in np.ndindex(across, across)
    )
    positions = np.random.default_rng(0).uniform(0, across * ROOM_METRES, (scans, 2)).tolist()
    survey = [Scan(heard_at(x, y, i), None, 0, x, y, time=i) for i, (x, y) in enumerate(positions)]
    return Site(levels=(Level(None, 0, rooms=rooms),)), survey


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def shows(page: Any, selector: str, text: str) -> None:
    test = "([selector, text]) => document.querySelector(selector).textContent.includes(text)"
    page.wait_for_function(test, arg=[selector, text])
    settle(page)


@contextmanager
def opened(browser: Any, device: dict[str, Any]) -> Iterator[Any]:
    with closing(browser.new_context(**device)) as context:
        page = context.new_page()
        settle(page)
        yield page


def agent_times(browser: Any, folder: Path, site: Site, scans: list[Scan]) -> dict[str, float]:
    service = Service(folder, Config("pi", page=Page(port=0), scanning=Scanning("find3")))
    service.plans.set_site(site)
    service.store.add(scans)
    # The service is not entered, so nothing trains on the cores that are being timed.
    with service.store, api.serve(service) as server, opened(browser, PHONE) as page:
        find3, heard = call(server.url + "api/state").data["find3_url"] + "/data", iter(scans)

        def hear() -> None:
            call(find3, "POST", {"d": "phone", "s": {"wifi": next(heard).rss}})

        hear()
        opening = seconds(lambda: (page.goto(server.url), shows(page, "#legend", "scans")))
        press(page, "Survey")
        tap, taps, saves = page.touchscreen.tap, [], []
        for _ in range(REPEATS):
            taps.append(seconds(lambda: (tap(150, 250), shows(page, "#progress", "Waiting"))))
            # Two, since a phone's first scan may have begun before the tap, and not count.
            saves.append(seconds(lambda: (hear(), hear(), shows(page, "#progress", " of 5"))))
        return {
            "Agent: open, with coverage drawn": opening,
            "Agent: tap to recording shown": median(taps),
            "Agent: scan to progress shown": median(saves),
            "Agent: one frame of panning": page.evaluate(_PAN),
        }


def dashboard_times(
    browser: Any, folder: Path, site: Site, scans: list[Scan], devices: int
) -> dict[str, float]:
    home = SiteHome.create(folder)
    home.state.set_site(site)
    home.state.commit(b"task", {}, Change(Statistics.of(scans), False, False))
    fixes = {}
    for number, scan in enumerate(scans[:devices]):
        home.registry.add(f"pi-{number}", Identity().public)
        fixes[f"pi-{number}"] = (Fix("ok", None, 0, None, scan.x, scan.y, 4), time.time())
    with Dashboard(home, fixes.copy, port=0) as server, opened(browser, DESKTOP) as page:
        opening = seconds(lambda: (page.goto(server.url), shows(page, "#legend", "scans")))
        frame, last = page.evaluate(_PAN), f"pi-{devices - 1}"
        search = seconds(lambda: (page.fill("#find-live", last), shows(page, "#live li", last)))
        polls = [seconds(lambda: call(server.url + "api/status")) for _ in range(REPEATS)]
    return {
        "Dashboard: open, with coverage drawn": opening,
        "Dashboard: search the live devices": search,
        "Dashboard: answer one poll": median(polls),
        "Dashboard: one frame of panning": frame,
    }


def main() -> None:
    columns = {}
    with chromium() as browser:
        for name, (count, across, devices) in SIZES.items():
            site, scans = floor_of(count, across)
            with tempfile.TemporaryDirectory() as folder:
                columns[f"{name}, {across**2} rooms, {devices:,} devices"] = {
                    **agent_times(browser, Path(folder, "device"), site, scans),
                    **dashboard_times(browser, Path(folder, "site"), site, scans, devices),
                }
    print(f"| ms | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(f'{1000 * one[row]:.0f}' for one in columns.values())} |")


if __name__ == "__main__":
    main()
