"""Put an earlier release back on every device. It stays until the site's surveys next change."""

import argparse

from flocate_cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "release",
        type=int,
        nargs="?",
        help="its number in `flocate status` (default: the one before)",
    )
    options.add_home(parser)


def run(args: argparse.Namespace) -> None:
    from flocate_coordinator.home import SiteHome

    number = SiteHome.open(args.home / "site").state.rollback(args.release)
    print(f"Release {number} is current. Each device gets it as soon as it is online.")
