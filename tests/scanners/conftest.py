import pytest

from flocate_agent.scanners import programs, tool, wpa_cli
from tests.scanners.standins import StandIns


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """Stand-ins, and no real tool or adapter in reach. Retries do not wait."""
    standins = StandIns(tmp_path / "bin")
    monkeypatch.setenv("PATH", str(standins.folder))
    monkeypatch.delenv("RUNTIME_DIRECTORY", raising=False)
    monkeypatch.setattr(programs, "SYSTEM_FOLDERS", ())
    monkeypatch.setattr(tool, "INTERFACES", tmp_path / "net")
    monkeypatch.setattr(tool, "PAUSES", (0,) * len(tool.PAUSES))
    monkeypatch.setattr(wpa_cli, "POLL", 0)
    return standins
