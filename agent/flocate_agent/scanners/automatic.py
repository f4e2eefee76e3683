"""The best WiFi tool that works on this device, and why each better one does not."""

from flocate.scans.scan import Scan
from flocate_agent.config import Scanning
from flocate_agent.scanners import programs
from flocate_agent.scanners.iw import Iw
from flocate_agent.scanners.iwlist import Iwlist
from flocate_agent.scanners.netsh import Netsh
from flocate_agent.scanners.nmcli import Nmcli
from flocate_agent.scanners.scanner import UnusableError
from flocate_agent.scanners.termux import Termux
from flocate_agent.scanners.tool import Tool
from flocate_agent.scanners.wpa_cli import WpaCli

_BEST_FIRST: tuple[type[Tool], ...] = (Termux, Netsh, Iw, WpaCli, Nmcli, Iwlist)
TOOLS = {tool.name: tool for tool in _BEST_FIRST}
NOT_INSTALLED = "not installed"


class Automatic:
    """Only a scan shows whether a tool works, so the choice is made by scanning.

    It is made again whenever the chosen tool stops working, as when WiFi comes up after boot.
    """

    def __init__(self, settings: Scanning) -> None:
        self.name = "auto"
        self.interval = settings.interval
        self.passed_over: dict[str, str] = {}  # tool -> reason
        self._tools = [tool(settings) for tool in _BEST_FIRST]

    def scan(self, since: float | None = None) -> Scan:
        for tool in self._tools:
            if tool.name in self.passed_over:
                continue
            if not programs.find(tool.program):
                self.passed_over[tool.name] = NOT_INSTALLED
                continue
            self.name = tool.name
            try:
                return tool.scan(since)
            except UnusableError as error:
                self.passed_over[tool.name] = str(error)
        tried = [f"{name}: {why}" for name, why in self.passed_over.items() if why != NOT_INSTALLED]
        self.name, self.passed_over = "auto", {}
        if tried:
            raise UnusableError(f"No WiFi tool can scan. {' '.join(tried)}")
        raise UnusableError(
            "No WiFi tool is installed. Install iw (Linux) or termux-api (Termux); "
            "macOS has none, so use the find3 or stdin scanner there."
        )
