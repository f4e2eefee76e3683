"""The manual as a whole. Each area's own tests run the commands of its pages."""

import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from flocate.generated import Building
from flocate.scans.log import write_scans
from flocate_cli.main import COMMANDS, parse

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def shown_commands(page):
    lines = page.read_text().replace("\\\n", " ")
    for line in re.findall(r"^ *(?:\.venv/bin/|.*\| )?flocate ([a-z]+(?: .*)?)$", lines, re.M):
        words = shlex.split(re.split(r" [|<>&]", line)[0], comments=True)
        if any(words[0] in section for section in COMMANDS.values()):
            yield words


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_shown_is_one_that_flocate_takes(page):
    for words in shown_commands(page):
        assert parse(words)[0].__name__.rstrip("_").endswith(words[0])


def test_the_manual_shows_commands():
    assert sum(1 for page in PAGES for _ in shown_commands(page)) > 40


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@pytest.mark.parametrize("name", [name for section in COMMANDS.values() for name in section])
def test_every_command_explains_itself(name, capsys):
    with pytest.raises(SystemExit) as stop:
        parse([name, "--help"])
    usage, description = capsys.readouterr().out.split("\n\n")[:2]
    assert stop.value.code == 0
    assert usage.startswith(f"usage: flocate {name}")
    assert len(description.split()) >= 4


def start(tmp_path, *words):
    command = [sys.executable, "-m", "flocate_cli", *words]
    pipe = subprocess.PIPE
    return subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=pipe,
        stderr=pipe,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # as at a terminal
    )


def test_ctrl_c_ends_a_simulation_cleanly(tmp_path):
    with start(tmp_path, "demo") as process:
        next(line for line in process.stdout if "radio map" in line)
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60)[1] == ""
    assert process.returncode == 130


def test_a_closed_pipe_ends_a_command_quietly(flocate, tmp_path):
    write_scans(tmp_path / "survey.jsonl", Building(0).survey())
    flocate("import", "survey.jsonl")
    with start(tmp_path, "export", "--home", "home") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == ""
    assert process.returncode == 141
