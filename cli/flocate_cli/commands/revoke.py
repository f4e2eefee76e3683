"""Shut a device out, or end an invite.

A running site drops the device's connection at once. What it has surveyed stays in the model
until `flocate rebuild`.
"""

import argparse

from flocate_cli.options import add_home


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="of the device, edge or invite")
    add_home(parser)


def run(args: argparse.Namespace) -> None:
    from flocate_coordinator.home import SiteHome

    home = SiteHome.open(args.home / "site")
    revoked = home.registry.revoke(args.name)
    if device := revoked.device:
        print(f"Revoked {device.name}.")
        if device.role == "device":
            print("Its survey stays in the model; `flocate rebuild` drops it.")
        if device.username:
            print(
                f"The site ignores it now. Have the broker's login {device.username} removed too."
            )
    for invite in revoked.invites:
        print(f"Ended the invite {invite.name}, with {invite.count - invite.used} unused.")
    if not (device or revoked.invites):
        print(f"The invite {args.name} was used up or had expired. Revoke its devices by name.")
