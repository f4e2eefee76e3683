"""The commands that the manual shows, run in order by a shell, with a stand-in for `iw`."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from flocate.scans import Scan
from flocate.scans.log import write_scans
from flocate_agent import running
from tests.agent.rig import ROOMS, end, started
from tests.agent.test_member import join
from tests.agent.test_publishing import needs_mosquitto, sees
from tests.agent.test_service import send
from tests.broker.brokers import mosquitto, wait_until
from tests.scanners.standins import StandIns, iw_row

DOCS = Path(__file__).parents[2] / "docs"
SETTINGS = "page: {port: 0}\nscanning: {scanner: iw, interval: 0.05}\n"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


class Reader:
    """Someone who follows a page. Each of its commands must be run, and in its turn."""

    def __init__(self, folder, house, stack):
        self.folder, self.home, self._stack = folder, folder / ".flocate", stack
        (self.home / "device").mkdir(parents=True)
        self.configure("")
        self.tools = tools = StandIns(folder / "bin")
        tools.shell("iw", f'cd {folder}; echo >> n; cat "$(cat room).$(($(wc -l < n) % 30))"')
        for room in ROOMS:
            for number, scan in enumerate(house.scans(room, 30)):
                rows = (iw_row(ap, round(dbm), mhz=scan.freq[ap]) for ap, dbm in scan.rss.items())
                (folder / f"{room}.{number}").write_text("".join(rows))
        self.goes_to("kitchen")
        path = f"{tools.folder}:{Path(sys.executable).parent}:{os.environ['PATH']}"
        self.env = {"PATH": path, "HOME": str(folder), "FLOCATE_HOME": "", "no_proxy": "*"}

    def opens(self, page):
        self.commands = "".join(blocks(page, "sh")).splitlines()

    def configure(self, text):
        (self.home / "device/agent.yaml").write_text(SETTINGS + text)

    def goes_to(self, room):
        (self.folder / "next").write_text(room)
        (self.folder / "next").replace(self.folder / "room")

    def _next(self, expected):
        command = self.commands.pop(0)
        assert expected in command
        return command.replace("0.0.0.0", "127.0.0.1")

    def runs(self, expected, before="", port=None):
        command = before + self._next(expected).replace("8471", str(port))
        options = {"cwd": self.folder, "env": os.environ | self.env, "text": True}
        result = subprocess.run(command, shell=True, capture_output=True, **options)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def starts(self, expected):
        words = shlex.split(self._next(expected))[1:]
        return self._stack.enter_context(started(self.home, *words, env=self.env))

    def starts_agent(self):
        process = self.starts("flocate agent")
        assert "running" in process.stdout.readline()
        return process, running.attach(self.home / "device")


@pytest.fixture
def reader(tmp_path, house):
    with ExitStack() as stack:
        reader = Reader(tmp_path, house, stack)
        yield reader
    assert reader.commands == []


def test_one_device(reader):
    reader.opens("one-device.md")
    assert "dBm" in reader.runs("scan")
    assert "Saved 10 scans in kitchen" in reader.runs("--room kitchen")
    reader.goes_to("hall")
    assert "up to date" in reader.runs("--room hall")
    reader.goes_to("kitchen")
    locate = reader.starts("locate")
    assert re.fullmatch(r"\d\d:\d\d:\d\d  kitchen\n", locate.stdout.readline())
    end(locate, signal.SIGINT)
    reader.goes_to("hall")
    agent, _ = reader.starts_agent()
    assert json.loads(reader.runs("--json"))["room"] == "hall"
    reader.runs("export")
    reader.runs("import")
    assert running.attach(reader.home / "device").get("api/survey")["scans"] == 20
    assert end(agent)[0] == 0


def test_surveying(reader):
    reader.opens("surveying.md")
    assert "10 scans in kitchen" in reader.runs("--room")
    assert "5 scans at 12.5, 3.0" in reader.runs("--at")
    assert "8 scans" in reader.runs("--scans")
    assert "23 scans  floor 0, 8 m² covered" in reader.runs("--list")
    walk = reader.starts("--walk")
    walk.stdin.write("0,0\noops\n")
    walk.stdin.flush()
    looked = len(reader.tools.calls("iw"))
    wait_until(lambda: len(reader.tools.calls("iw")) > looked + 2)
    said, complaints = walk.communicate("4,0\n")
    assert "along a walk" in said and "'oops' is no position" in complaints

    agent, client = reader.starts_agent()
    assert "a walk" in reader.runs("--undo")
    assert "Renamed 10" in reader.runs("--rename")
    assert "Deleted 5" in reader.runs("--visit")
    assert "Deleted 10" in reader.runs("--delete")
    assert client.get("api/coverage?floor=0")["squares"] == [[17, 3, 8]]
    end(agent)

    join(reader.home / "device")
    assert "Aligned 8" in reader.runs("--align")
    assert "is withdrawn" in reader.runs("withdraw")
    assert "offered again" in reader.runs("--undo")


@needs_mosquitto
def test_integrations(reader, house, model_file):
    reader.opens("integrations.md")
    with mosquitto() as node:
        (settings,) = blocks("integrations.md", "yaml")
        reader.configure(settings.replace("mqtt://homeassistant.local:1883", node.url))
        agent, _ = reader.starts_agent()
        sees(node, "homeassistant/sensor/flocate_kitchen-pi/room/config")
        end(agent)
    reader.configure("")

    agent, client = reader.starts_agent()
    agent.stdout.readline()
    address, stop = agent.stdout.readline().split()[-1], threading.Event()

    def phone():
        while not stop.wait(0.02):
            send(f"{address}/data", {"d": "pixel", "s": {"wifi": house.scans("kitchen", 1)[0].rss}})

    scanning = threading.Thread(target=phone, daemon=True)
    scanning.start()
    wait_until(lambda: client.get("api/state")["devices"])
    assert "Saved 10" in reader.runs("--device pixel")
    assert "kitchen" in reader.starts("locate").stdout.readline()
    stop.set()
    scanning.join()
    port = client.url.split(":")[2].split("/")[0]
    assert json.loads(reader.runs("curl", port=port))["status"] == "unknown"  # it has no radio
    end(agent)

    began = time.time()
    reader.tools.shell(  # drives until the radio has scanned three times more
        "../print-poses",
        "last=$(($(wc -l < n) + 3)); while [ $(wc -l < n) -lt $last ];"
        " do date '+%s.%N 3 3'; sleep 0.05; done",
    )
    assert "along a drive" in reader.runs("print-poses")
    seconds = range(int(began), int(time.time()) + 2)
    for name in ("corrected.txt", "poses.txt"):
        (reader.folder / name).write_text("".join(f"{second} 4 4\n" for second in seconds))
    assert "Moved" in reader.runs("--relabel")
    recorded = [Scan(scan.rss, time=began) for scan in house.scans("kitchen", 2)]
    write_scans(reader.folder / "scans.jsonl", recorded)
    assert "Saved 2 scans" in reader.runs("--scanner stdin")

    (reader.folder / "model.npz").write_bytes(model_file.read_bytes())
    (program,) = blocks("integrations.md", "python")
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=reader.folder, text=True)
    assert printed.count("kitchen") == reader.runs("--model").count("kitchen") == 2
