"""Forget the site's sums, and have every device send its survey afresh.

This is how the survey of a lost or revoked device leaves the model: masks keep the coordinator
from subtracting it. Devices keep their scans, and their model until the next release.
"""

import argparse

from flocate_cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_home(parser)


def run(args: argparse.Namespace) -> None:
    from flocate_coordinator.home import SiteHome
    from flocate_coordinator.status import snapshot

    home = SiteHome.open(args.home / "site")
    devices = snapshot(home.state, home.registry).devices
    home.state.rebuild()
    print("Every device will send its survey afresh, and a new release will follow.")
    if away := [d.name for d in devices if d.role == "device" and not (d.online or d.revoked)]:
        print(f"Offline now, so left out until they return: {', '.join(away)}.")
