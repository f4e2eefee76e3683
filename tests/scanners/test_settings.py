"""agent.yaml, the profiles that start it, and the limits on training that it sets."""

import dataclasses
import json
from pathlib import Path

import pytest

from flocate import yaml_files
from flocate.errors import FlocateError
from flocate_agent import config, readiness
from flocate_agent.config import Config, Training

PROFILES = sorted((Path(__file__).parents[2] / "firmware-config/profiles").glob("*.yaml"))


@pytest.mark.parametrize("path", PROFILES, ids=lambda path: path.stem)
def test_a_profile_is_valid_and_exposes_nothing(path):
    settings = yaml_files.load(path, Config)
    assert settings != Config()
    assert (settings.page, settings.publish) == (Config().page, Config().publish)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("scaning: {}", "'scaning'"),
        ("scanning: {intervall: 3}", "'intervall' at scanning"),
        ("scanning: {interval: soon}", "scanning.interval"),
        ("scanning: {interval: -1}", "interval is -1"),
        ("scanning: {scanner: airport}", "'airport'"),
        ("scanning: {channels: [1, 600]}", "600"),
        ("scanning: {channels: 6}", "scanning.channels"),
        ("scanning: {ignore: Guests}", "scanning.ignore"),
        ("scanning: {interface: '--help'}", "interface"),
        ("page: {port: 70000}", "port"),
        ("runtime: torch", "'torch'"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, named):
    (tmp_path / "agent.yaml").write_text(text)
    with pytest.raises(FlocateError, match=named):
        config.load(tmp_path)


def test_a_section_whose_keys_are_all_commented_out_is_the_default(tmp_path):
    (tmp_path / "agent.yaml").write_text("page:\n  # host: 0.0.0.0\n")
    assert config.load(tmp_path) == Config()


@pytest.fixture
def sysfs(tools, tmp_path, monkeypatch):
    monkeypatch.setattr(readiness, "SYSFS", tmp_path / "sys")

    def add(folder, **files):
        (readiness.SYSFS / folder).mkdir(parents=True, exist_ok=True)
        for name, value in files.items():
            (readiness.SYSFS / folder / name).write_text(f"{value}\n")

    return add


def test_a_low_battery_matters_only_while_it_drains_and_powers_the_device(sysfs):
    sysfs("power_supply/mouse", type="Battery", scope="Device", capacity=2, status="Discharging")
    sysfs("power_supply/BAT0", type="Battery", capacity=12, status="Charging")
    assert readiness.obstacle(Config(), 0) is None
    sysfs("power_supply/BAT0", status="Discharging")
    assert "battery is at 12%" in readiness.obstacle(Config(), 0)


def test_heat_is_the_processors(sysfs):
    sysfs("thermal/thermal_zone0", type="cpu-thermal", temp=55_000)
    sysfs("thermal/thermal_zone1", type="PMIC-Die", temp=100_000)
    sysfs("thermal/thermal_zone2", type="cv0-thermal")  # switched off
    assert readiness.obstacle(Config(), 0) is None
    sysfs("thermal/thermal_zone0", temp=81_200)
    assert "81 °C" in readiness.obstacle(Config(), 0)


def test_the_data_budget(sysfs):
    metered = Config(training=Training(monthly_megabytes=5))
    assert readiness.obstacle(metered, 4_999_999) is None
    assert "5 MB" in readiness.obstacle(metered, 5_000_000)
    assert readiness.obstacle(Config(), 10**12) is None


@pytest.mark.parametrize(
    ("status", "obstacle"),
    [
        ({"percentage": 9, "plugged": "UNPLUGGED", "temperature": None}, "9%"),
        ({"percentage": 9, "plugged": "PLUGGED_USB", "temperature": 30.5}, None),
        ({"percentage": 90, "plugged": "PLUGGED_AC", "temperature": 44.0}, "44 °C"),
        ({"percentage": None}, None),
        ([], None),
    ],
)
def test_a_phones_battery(sysfs, tools, status, obstacle):
    sysfs("thermal/thermal_zone9", type="vbat", temp=4_100_000)
    tools.replies("termux-battery-status", json.dumps(status))
    found = readiness.obstacle(Config(), 0)
    assert obstacle in found if obstacle else found is None


def test_the_manual_lists_every_setting_and_profile_and_its_example_loads(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/install.md").read_text()
    keys = [path.stem for path in PROFILES]
    for key, value in dataclasses.asdict(Config()).items():
        keys += [f"{key}.{inner}" for inner in value] if isinstance(value, dict) else [key]
    assert [key for key in keys if f"`{key}`" not in manual] == []
    (tmp_path / "agent.yaml").write_text(manual.split("```yaml")[1].split("```")[0])
    assert config.load(tmp_path).name == "kitchen-pi"
