"""Check this device, and say how to fix what is wrong.

It checks permissions, settings, the scanner and that its scans are fresh, the runtime, the clock
and the brokers. If the agent is running, the scans are the agent's. It exits with 1 on a failure.
"""

import argparse

from flocate.text import printable
from flocate_agent.home import device_folder
from flocate_cli.options import add_home


def configure(parser: argparse.ArgumentParser) -> None:
    add_home(parser)


def run(args: argparse.Namespace) -> int:
    from flocate_agent.doctor import examine

    failed = False
    for finding in examine(device_folder(args.home)):
        print(f"{finding.verdict:<6}{finding.subject:<13}{printable(finding.text)}", flush=True)
        failed |= finding.verdict == "FAIL"
    return int(failed)
