"""What a user waits for, through the real command: seconds, and the peak of resident memory.

    python -m benchmarks.commands [start-up] [dsi1] [uji] [mall] [generated] ...

`generated` is a site of 200,000 scans, and runs only when it is named.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from flocate_cli.main import COMMANDS

DEFAULT = ("start-up", "dsi1", "uji", "mall")

# In a process of its own, because a child's peak memory starts from its parent's.
_PREPARE = """
import sys
from pathlib import Path
from benchmarks import datasets
from flocate.generated import LARGE, Building
from flocate.scans import read_scans
from flocate.scans.log import write_scans

name, folder = sys.argv[1], Path(sys.argv[2])
if name == "generated":
    building, train, test = Building(0, LARGE), folder / "train.jsonl", folder / "test.jsonl"
    write_scans(train, building.survey())
    write_scans(test, building.spot_checks(10_000))
else:
    train, test = datasets.paths(name)
write_scans(folder / "one.jsonl", read_scans(test)[:1])
print(train, test, sep="\\n")
"""


def run(folder: Path, *args: str | Path) -> tuple[float, float]:
    """Seconds and megabytes."""
    command = [sys.executable, "-m", "flocate_cli", *map(str, args)]
    environment = os.environ | {"FLOCATE_HOME": str(folder / "home")}
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - start, usage.ru_maxrss / 1024


def steps(name: str, folder: Path) -> Iterator[tuple[str, tuple[float, float]]]:
    prepare = [sys.executable, "-c", _PREPARE, name, folder]
    train, test = subprocess.check_output(prepare, text=True).splitlines()
    yield "import", run(folder, "import", train)
    yield "import again", run(folder, "import", train)
    yield "export a log", run(folder, "export", "survey.jsonl.gz")
    if name != "generated":  # a table of it would pass the limit on a file's size
        yield "export a table", run(folder, "export", "survey.csv")
    yield "train", run(folder, "train", train, "--out", "out")
    model = ("--model", "out/model.npz")
    yield "evaluate", run(folder, "evaluate", *model, test)
    locate = ("locate", "--home", "unused", "--json")
    yield "replay, tracked", run(folder, *locate, *model, "--replay", test)
    for path in sorted((folder / "out").glob("model.*")):
        first_fix = (*locate, "--model", path, "--replay", "one.jsonl")
        yield f"load {path.name}, one fix", min(run(folder, *first_fix) for _ in range(3))


def start_up(folder: Path) -> None:
    names = [name for section in COMMANDS.values() for name in section]
    print("| `flocate COMMAND --help` | Seconds | MB |\n|---|---|---|")
    times = {name: min(run(folder, name, "--help") for _ in range(3)) for name in names}
    for name, (seconds, megabytes) in sorted(times.items(), key=lambda row: row[1], reverse=True):
        print(f"| {name} | {seconds:.2f} | {megabytes:.0f} |")
    print()


def main() -> None:
    names = sys.argv[1:] or DEFAULT
    columns: dict[str, dict[str, tuple[float, float]]] = {}
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            if name == "start-up":
                start_up(Path(folder))
            else:
                columns[name] = dict(steps(name, Path(folder)))
    if columns:
        print("| Step |", " | ".join(columns), "|\n|---|" + "---|" * len(columns))
    for step in dict.fromkeys(step for column in columns.values() for step in column):
        found = (column.get(step) for column in columns.values())
        cells = ("{:.2f} s, {:.0f} MB".format(*cost) if cost else "" for cost in found)
        print(f"| {step} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
