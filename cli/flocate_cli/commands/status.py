"""Show the site: what it is doing or waiting for, its devices, and its releases."""

import argparse
import json
import time
from typing import Any

from flocate.text import printable
from flocate_cli import options

RELEASES_SHOWN = 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options.add_home(parser)


def run(args: argparse.Namespace) -> None:
    from flocate.records import to_plain
    from flocate_coordinator.home import SiteHome
    from flocate_coordinator.status import Report, snapshot

    home = SiteHome.open(args.home / "site")
    status = snapshot(home.state, home.registry)
    if args.json:
        print(json.dumps(to_plain(status)))
        return
    doing = f"{status.stage} {status.done}/{status.steps}" if status.stage else "idle"
    print(
        f"{home.settings.name}: {doing if status.running else 'stopped'}; {status.scans:,} scans; "
        f"{status.bytes_up / 1e6:.1f} MB up, {status.bytes_down / 1e6:.1f} MB down"
    )
    if status.running and (report := home.state.get(Report)):
        print(f"Dashboard: {report.dashboard}")
    for sentence in status.waiting:
        print(sentence)
    _table(
        ("Device", "State", "Release", "Version", "Seen", ""),
        [
            (
                device.name + (" (edge)" if device.role == "edge" else ""),
                "revoked" if device.revoked else "online" if device.online else "offline",
                device.release,
                device.software,
                _when(device.last_seen),
                device.remark or "",
            )
            for device in status.devices
        ],
    )
    now = time.time()
    _table(
        ("Invite", "Used", "Expires"),
        [
            (invite.name, f"{invite.used}/{invite.count}", _when(invite.expires))
            for invite in home.registry.invites()
            if invite.is_open(now)
        ],
    )
    _table(
        ("Release", "Made", "Stage", "Scans", "On held-back places", ""),
        [
            (
                release.number,
                _when(release.time),
                release.stage,
                f"{release.scans:,}",
                _score(release.score or {}),
                "current" if release.number == status.current else "" if release.kept else "gone",
            )
            for release in status.releases[-RELEASES_SHOWN:]
        ],
    )


def _when(seconds: float | None) -> str | None:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds)) if seconds else None


def _score(score: dict[str, Any]) -> str | None:
    forms = {"mean_error": "{:.1f} m", "level_rate": "level {:.0%}", "room_rate": "room {:.0%}"}
    known = [form.format(score[key]) for key, form in forms.items() if score.get(key) is not None]
    return ", ".join(known) or None


def _table(header: tuple[str, ...], rows: list[tuple[object, ...]]) -> None:
    if not rows:
        return
    lines = [
        ["-" if cell is None else printable(str(cell)) for cell in row] for row in [header, *rows]
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print()
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
