"""A site as an operator runs it: `flocate serve` and `flocate agent`, each its own process."""

import contextlib
import io
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil
import yaml

from flocate import Locator
from flocate.evaluation import measure
from flocate.model.statistics import Statistics
from flocate.scans import Scan
from flocate.scans.log import write_scans
from flocate_broker import processes
from flocate_cli.main import main
from flocate_coordinator.coordinator import Run
from flocate_coordinator.home import SiteHome
from flocate_coordinator.status import Status, snapshot

SERVE = "serve"


class ProcessSite:
    def __init__(self, folder: Path, broker: str | None, recipe: str | None) -> None:
        self.folder = folder
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        self.surveys: dict[str, list[Scan]] = {}
        self._commands: dict[str, list[str]] = {SERVE: ["-m", "flocate_cli", "serve"]}
        where = ["--broker", broker] if broker else ["--listen", "127.0.0.1", "--port", "0"]
        self.command(SERVE, "init", "test", *where, "--dashboard-port", "0")
        if recipe:
            (folder / "recipe.yaml").write_text(recipe)
            settings = folder / SERVE / "site" / "site.yaml"
            changed = yaml.safe_load(settings.read_text()) | {"recipe": str(folder / "recipe.yaml")}
            settings.write_text(yaml.safe_dump(changed))
        self.start(SERVE)

    @property
    def home(self) -> SiteHome:
        return SiteHome.open(self.folder / SERVE / "site")

    def command(self, name: str, *words: object) -> str:
        """Run a short command in that machine's home, in this process to spare the start-up."""
        out, errors = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(errors):
            status = main([*map(str, words), "--home", str(self.folder / name)])
        assert status == 0, errors.getvalue()
        return out.getvalue()

    def join(self, name: str, *options: str, edge: bool = False) -> None:
        self.wait(lambda: "dashboard" in self.log(SERVE))
        invite = self.command(SERVE, "invite", name, *["--edge"] * edge).strip()
        self.command(name, "join", invite, *options)
        words = ["edge"] if edge else ["agent", "--port", "0", "--scanner", "find3"]
        self._commands[name] = ["-m", "flocate_cli", *words]

    def add_devices(self, surveys: Mapping[str, Sequence[Scan]], *options: str) -> None:
        for name, scans in surveys.items():
            self.join(name, *options)
            self.survey(name, scans)
        for name in surveys:
            self.start(name)

    def survey(self, name: str, scans: Sequence[Scan]) -> None:
        self.surveys.setdefault(name, []).extend(scans)
        if scans:  # all of them, since a repeat counts only if one file holds it twice
            write_scans(self.folder / "scans.jsonl", self.surveys[name])
            self.command(name, "import", self.folder / "scans.jsonl")

    def start(self, name: str, words: Sequence[str] = ()) -> None:
        self._commands.setdefault(name, list(words))
        command = [sys.executable, *self._commands[name], "--home", str(self.folder / name)]
        with (self.folder / f"{name}.log").open("ab") as log:
            root = Path(__file__).parents[2]
            self.running[name] = processes.start_tethered(command, stdout=log, stderr=log, cwd=root)

    def kill(self, name: str) -> None:
        processes.stop(self.running.pop(name))

    def kill_broker(self) -> None:
        for child in psutil.Process(self.running[SERVE].pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                if child.name() == "mosquitto":
                    child.kill()

    def log(self, name: str) -> str:
        return (self.folder / f"{name}.log").read_text()

    def megabytes(self, name: str) -> float:
        return float(psutil.Process(self.running[name].pid).memory_info().rss / 1e6)

    def peak_megabytes(self, name: str) -> float:
        status = Path(f"/proc/{self.running[name].pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def on_disk(self, name: str) -> float:
        files = filter(Path.is_file, (self.folder / name).rglob("*"))
        return sum(file.stat().st_size for file in files) / 1e6

    def connections_to(self, port: int) -> int:
        ours = (psutil.Process(process.pid) for process in self.running.values())
        return sum(c.raddr[1:] == (port,) for each in ours for c in each.net_connections())

    def status(self) -> Status:
        home = self.home
        return snapshot(home.state, home.registry)

    def wait(self, until: Callable[[], object], seconds: float = 200) -> None:
        deadline = time.monotonic() + seconds
        while not until():
            dead = [name for name, process in self.running.items() if process.poll() is not None]
            assert not dead, self.log(dead[0])
            assert time.monotonic() < deadline, (self.status(), self.log(SERVE))
            time.sleep(0.2)

    def true_sum(self) -> Statistics:
        return Statistics.total(map(Statistics.of, self.surveys.values()))

    def settle(self, seconds: float = 200) -> None:
        """Wait until the site holds the true sum, its run is over, and all have the release."""
        state, true_sum = self.home.state, self.true_sum()

        def settled() -> bool:
            run, committed = state.get(Run), state.committed()
            done = run and run.finished and run.inputs.startswith(f"{committed.revision} ")
            return bool(done and state.statistics() == true_sum and self.all_hold_current())

        self.wait(settled, seconds)

    def all_hold_current(self) -> bool:
        status = self.status()
        held = {d.release for d in status.devices if d.role == "device" and d.online}
        return status.current is not None and held == {status.current}

    def model_on(self, name: str) -> Path | None:
        models = (self.folder / name / "device" / "models").glob("*.npz")
        return next((model for model in models if model.stem != "own"), None)

    def error(self, test: Sequence[Scan]) -> float:
        state = self.home.state
        model = state.file(state.current().release, "model.npz") or b""
        locator = Locator.from_bytes(model, ".npz")
        return measure(test, [locator.locate(scan.rss, scan.bands) for scan in test]).mean or 0


@contextmanager
def process_site(broker: str | None = None, recipe: str | None = None) -> Iterator[ProcessSite]:
    """`recipe` is a recipe's text."""
    with TemporaryDirectory() as folder:
        site = ProcessSite(Path(folder), broker, recipe)
        try:
            yield site
        finally:
            for name in list(site.running):
                site.kill(name)
        for log in site.folder.glob("*.log"):
            assert "Traceback" not in log.read_text(), log.read_text()
