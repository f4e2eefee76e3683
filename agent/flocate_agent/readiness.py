"""Whether the device can spare the energy, the heat and the data to train."""

import json
from dataclasses import dataclass
from pathlib import Path

from flocate_agent.config import Config
from flocate_agent.scanners import ScanError, programs

SYSFS = Path("/sys/class")
HOT_BATTERY = 42.0  # °C; a phone reports only its battery, which stops charging near 45
# Jetsons have a zone that always reads 100 °C, and the others named here are not the processor's.
_OTHER_ZONES = ("pmic", "iwlwifi", "batt")


@dataclass(frozen=True)
class Battery:
    percent: float
    draining: bool
    celsius: float | None = None


def obstacle(config: Config, bytes_used: int) -> str | None:
    """Why not to train now, if there is a reason. `bytes_used` is this month's traffic."""
    limits = config.training
    budget = limits.monthly_megabytes
    if budget is not None and bytes_used >= budget * 1e6:
        return f"this month's {budget:g} MB of data are spent (training.monthly_megabytes)"
    if battery := _android_battery() or _linux_battery():
        if battery.draining and battery.percent < limits.min_battery:
            return f"the battery is at {battery.percent:.0f}% (training.min_battery)"
        if battery.celsius is not None and battery.celsius > HOT_BATTERY:
            return f"the battery is at {battery.celsius:.0f} °C"
    if (celsius := _processor_celsius()) > limits.max_temperature:
        return f"the processor is at {celsius:.0f} °C (training.max_temperature)"
    return None


def _android_battery() -> Battery | None:
    try:
        status = json.loads(programs.run("termux-battery-status").text)
        celsius = status.get("temperature")
        return Battery(
            float(status["percentage"]),
            draining=status.get("status") != "CHARGING"
            and status.get("plugged") in ("UNPLUGGED", None),
            celsius=None if celsius is None else float(celsius),
        )
    except (ScanError, ValueError, KeyError, TypeError, AttributeError):
        return None


def _linux_battery() -> Battery | None:
    batteries = [
        supply
        for supply in _entries("power_supply/*")
        # A wireless mouse has a battery too, whose scope is Device.
        if _read(supply / "type") == "Battery"
        and _read(supply / "scope") != "Device"
        and _read(supply / "capacity").isdigit()
    ]
    if not batteries:
        return None
    return Battery(
        sum(int(_read(supply / "capacity") or 0) for supply in batteries) / len(batteries),
        draining=any(_read(supply / "status") == "Discharging" for supply in batteries),
    )


def _processor_celsius() -> float:
    if programs.find("termux-battery-status"):
        return 0.0  # a phone's zones mix units, thresholds and voltages
    readings = [
        _read(zone / "temp")
        for zone in _entries("thermal/thermal_zone*")
        if not _read(zone / "type").lower().startswith(_OTHER_ZONES)
    ]
    return max((int(reading) / 1000 for reading in readings if reading.isdigit()), default=0.0)


def _entries(pattern: str) -> list[Path]:
    try:
        return list(SYSFS.glob(pattern))
    except OSError:  # Android forbids the look
        return []


def _read(path: Path) -> str:
    """Sensors that are switched off fail to read: a Jetson's give EAGAIN."""
    try:
        with path.open("rb", buffering=0) as file:
            return (file.read(64) or b"").decode("ascii", "replace").strip()
    except OSError:
        return ""
