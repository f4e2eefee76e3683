"""Take this device's survey back out of the site's model.

The scans stay on the device, which goes on receiving models. The agent tells the site in its next
round, so it must run, and reach the site, before the device is retired.
"""

import argparse

from flocate.errors import FlocateError
from flocate_agent import running
from flocate_agent.home import device_folder, membership_of
from flocate_agent.store import SurveyStore
from flocate_cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--undo", action="store_true", help="offer the survey to the site again")
    options.add_home(parser)


def run(args: argparse.Namespace) -> None:
    folder = device_folder(args.home)
    if not (membership := membership_of(folder)):
        raise FlocateError(
            "This device has joined no site, so its survey has gone nowhere. To delete scans, see"
            " `flocate survey --help`."
        )
    with SurveyStore(folder) as store:
        store.set("withdrawn", int(not args.undo))
        what = "is offered again" if args.undo else "is withdrawn, and stays on this device"
        print(f"The survey of {len(store):,} scans {what}.")
    if membership.consent.download_only:
        print("A download-only device tells the site nothing: `flocate join --no-download-only`.")
    elif running.attach(folder):
        print("The agent tells the site in the next round.")
    else:
        print("The site does not know yet. Run `flocate agent` to tell it.")
