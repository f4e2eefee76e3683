"""The running agent's scans. It owns the radio, and has the permission that its owner may lack."""

import time
from urllib.parse import urlencode

from flocate.scans.log import parse_line
from flocate.scans.scan import Scan
from flocate_agent.running import Client
from flocate_agent.scanners.scanner import ScanError

PATIENCE = 60.0  # seconds: the slowest scan, and a long rest before it


class Attached:
    name = "the running agent"
    interval = 0.0

    def __init__(self, agent: Client) -> None:
        self._agent = agent
        self._given: float | None = None  # the time of the last scan

    def scan(self, since: float | None = None) -> Scan:
        device = self._agent.get("api/state")["device"]
        deadline = time.monotonic() + PATIENCE
        for line in self._agent.follow(f"api/scans?{urlencode({'device': device})}"):
            if line.strip():
                scan = parse_line(line.decode())
                if scan.time != self._given and (since is None or (scan.time or 0) >= since):
                    self._given = scan.time
                    return scan
            elif problem := self._agent.get("api/state")["problems"].get(device):
                raise ScanError(problem)  # a blank line comes each second that there is no scan
            if time.monotonic() > deadline:
                break
        raise ScanError(
            f"The running agent took no scan in {PATIENCE:g} s. "
            "Check `scanning` in agent.yaml, or name a tool with `flocate scan --scanner`."
        )
