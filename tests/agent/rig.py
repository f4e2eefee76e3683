"""A generated building to stand in, and the real commands as processes."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np

from flocate.generated import Building, Size
from flocate.scans.log import format_line, write_scans
from flocate_agent import running
from tests.broker.brokers import wait_until

SIZE = Size(floors=2, rooms_per_side=3, aps=24, scans=900, surveyors=3)
ROOMS = {"kitchen": (3, 3), "hall": (15, 14), "study": (15, 3)}  # their middles, on floor 0


class House:
    def __init__(self, seed=0):
        self.building = Building(seed, SIZE)
        self._rng = np.random.default_rng(seed)

    def scans(self, room, count, level=0):
        """Labelled, from all over the room."""
        spots = np.array(ROOMS[room]) + self._rng.uniform(-2, 2, (count, 2))
        return [self.building.scan_at(x, y, level) for x, y in spots]

    def lines(self, room, count, **fields):
        return "".join(
            json.dumps({"rss": scan.rss, **fields}) + "\n" for scan in self.scans(room, count)
        )

    def file(self, path, room, count):
        write_scans(path, self.scans(room, count))
        return path


def log_of(scans):
    return "".join(format_line(scan) + "\n" for scan in scans)


@contextmanager
def started(home, *args, env=None):
    """A flocate process with pipes, which is killed afterwards if it is still there."""
    with subprocess.Popen(
        [sys.executable, "-m", "flocate_cli", *map(str, args)],
        env={**os.environ, "FLOCATE_HOME": str(home), **(env or {})},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as at a terminal
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def end(process, how=signal.SIGTERM):
    """Signal it, with its input still open, and give its status and what it said."""
    process.send_signal(how)
    process.wait(60)
    said = process.stdout.read() + process.stderr.read()
    assert "Traceback" not in said and "Fatal" not in said, said
    return process.returncode, said


class Agent:
    """`flocate agent`, hearing the scans that are written to it."""

    def __init__(self, process, client):
        self.process, self.client = process, client

    def hear(self, lines):
        self.process.stdin.write(lines)
        self.process.stdin.flush()

    def state(self):
        return self.client.get("api/state")

    def says(self, words):
        return wait_until(lambda: words in " ".join(self.state()["status"]), 90)

    def recording(self):
        return wait_until(lambda: [r for r in self.state()["recordings"].values() if r["active"]])


@contextmanager
def agent_in(home, *args):
    with started(home, "agent", "--port", 0, *(args or ("--scanner", "stdin"))) as process:
        assert "running" in process.stdout.readline(), process.stderr.read()
        yield Agent(process, running.attach(home / "device"))
        if process.poll() is None:
            assert end(process)[0] == 0
