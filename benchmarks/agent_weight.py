"""What the agent costs a device: time to the first fix, memory, and answers with a large survey."""

import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.datasets import load
from benchmarks.site.processes import process_site
from flocate.generated import LARGE, TINY, Building
from flocate.learning import surveyors
from flocate.scans.log import format_line, write_scans
from flocate_agent import api, running
from flocate_agent.config import Config, Page, Scanning
from flocate_agent.service import Service

RUNS = 7


def row(name: str, value: str) -> None:
    print(f"| {name} | {value} |", flush=True)


def median_ms(action: Callable[[], float]) -> str:
    return f"{1000 * statistics.median(action() for _ in range(RUNS)):,.0f} ms"


def compile_as_installed(cache: str) -> None:
    """pip compiles what it installs; a checkout may have no bytecode, and pay at every start."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["PYTHONPYCACHEPREFIX"] = cache
    with process_site() as site:
        site.add_devices({"first": Building(0, TINY).survey()}, "--trust-coordinator")
        site.settle()


def first_fix(home: Path, line: str, *options: object) -> float:
    """Seconds from starting the process to reading its fix. A radio's own time comes on top."""
    command = [sys.executable, "-m", "flocate_cli", "locate", "--json", "--home", home, *options]
    began, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(list(map(str, command)), stdin=pipe, stdout=pipe, text=True) as process:
        print(line, file=process.stdin, flush=True)
        fix = process.stdout.readline()
        seconds = time.perf_counter() - began
        process.kill()
    assert json.loads(fix)["x"] is not None
    return seconds


def as_a_uji_device() -> None:
    train, test = load("uji")
    surveys = {f"d{i}": scans for i, scans in enumerate(surveyors.split(train).values())}
    largest = max(surveys, key=lambda name: len(surveys[name]))
    with process_site() as site:
        site.add_devices(surveys)
        site.settle(900)

        def unshared(name: str) -> float:
            return psutil.Process(site.running[name].pid).memory_full_info().uss / 1e6

        for what, megabytes in [
            ("resident at the peak", site.peak_megabytes),
            ("resident after training", site.megabytes),
            ("of that, not shared with other processes", unshared),
        ]:
            sizes = [megabytes(name) for name in surveys]
            spread = f"median {statistics.median(sizes):.1f} MB, most {max(sizes):.1f} MB"
            row(f"{len(sizes)} UJI agents, {what}", spread)
        for name in list(site.running):
            site.kill(name)
        home, line = site.folder / largest, format_line(test[0])
        row("First fix, `locate`", median_ms(lambda: first_fix(home, line, "--scanner", "stdin")))

        write_scans(site.folder / "test.jsonl", test)
        agent = ["-m", "flocate_cli", "agent", "--port", "0", "--from", site.folder / "test.jsonl"]

        def through_the_agent() -> float:
            began = time.perf_counter()
            site.start("agent", list(map(str, agent)))
            while not (client := running.attach(site.folder / "agent/device")):
                time.sleep(0.005)
            while client.get("api/fix")["x"] is None:
                time.sleep(0.005)
            seconds = time.perf_counter() - began
            site.kill("agent")
            return seconds

        home.rename(site.folder / "agent")
        row("First fix, `agent`, over HTTP, with the site down", median_ms(through_the_agent))
        site.start("agent")
        time.sleep(3)
        row("First fix, `locate` attached", median_ms(lambda: first_fix(site.folder / "agent", "")))
        process = psutil.Process(site.running["agent"].pid)
        row("Processor, at a fix every 3 s", f"{process.cpu_percent(10):.1f}% of a core")


def with_a_large_survey() -> None:
    building = Building(0, replace(LARGE, buildings=1, aps=200, scans=100_000))
    scans, config = building.survey(), Config(page=Page(port=0), scanning=Scanning("find3"))
    with TemporaryDirectory() as folder:
        service = Service(Path(folder), config)  # not entered: training would disturb the timing
        service.plans.set_site(building.site)
        began = time.perf_counter()
        service.store.add(scans)
        row(f"Storing {len(scans):,} scans", f"{time.perf_counter() - began:.1f} s")
        with service.store, api.serve(service) as server:
            client = running.Client(server.url)
            for path in ("state", "survey", "coverage?floor=0", "fix"):

                def after_a_new_scan(path: str = path) -> float:
                    service.store.add([replace(scans[0], time=time.time())])
                    began = time.perf_counter()
                    client.get(f"api/{path}")
                    return time.perf_counter() - began

                row(f"`GET api/{path}`, just after one more", median_ms(after_a_new_scan))


def main() -> None:
    print("| | Measured |\n|---|---|")
    with TemporaryDirectory() as cache:
        compile_as_installed(cache)
        as_a_uji_device()
    with_a_large_survey()


if __name__ == "__main__":
    main()
