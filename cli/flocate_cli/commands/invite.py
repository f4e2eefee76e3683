"""Let a device join: print an invite for `flocate join`.

An invite is good once, and expires. Until then anyone who holds it can join, so pass it on as you
would a password. With --count it enrols a batch from one SD image, named NAME-1, NAME-2, ...
"""

import argparse
import re
import shutil
import sys
import time
from pathlib import Path

from flocate.protocol.consent import Consent
from flocate_cli.options import add_home
from flocate_cli.passwords import ask_password

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_LONGEST_QR = 600  # characters; a denser code is more than a phone reads from a terminal


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", help="what the site will call the device")
    parser.add_argument("--count", type=int, default=1, help="how many devices may use it")
    parser.add_argument(
        "--expires", type=_seconds, default="24h", metavar="TIME", help="30m, 24h (default), 7d"
    )
    parser.add_argument("--edge", action="store_true", help="for an edge aggregator")
    parser.add_argument(
        "--login", metavar="USER", help="its login at an existing broker; asks for the password"
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="write it to a file instead")
    add_home(parser)


def run(args: argparse.Namespace) -> None:
    from flocate.invitation import MemberRole
    from flocate.storage import write_whole
    from flocate_coordinator.enrolment.registry import Login
    from flocate_coordinator.home import SiteHome

    home = SiteHome.open(args.home / "site")
    login = Login(args.login, ask_password(args.login)) if args.login else None
    role: MemberRole = "edge" if args.edge else "device"
    text = home.registry.invite(args.name, role, args.count, args.expires, login)

    # Only the invite goes to standard output, so that scripts can take it from there.
    if args.out:
        write_whole(args.out, f"{text}\n".encode())
    else:
        _show_qr(text)
        print(text, flush=True)
    uses = "once" if args.count == 1 else f"for {args.count} devices"
    until = time.strftime("%Y-%m-%d %H:%M", time.localtime(time.time() + args.expires))
    _say(f"This invite is good {uses}, until {until}. With `flocate serve` running here:")
    _say(f"  on the {role}, run `flocate join {'FILE' if args.out else 'INVITE'}`")
    members = sum(m.role == "device" and not m.revoked for m in home.registry.devices())
    if not args.edge and members + args.count < Consent.min_group:
        _say(
            f"  a device shares its survey only in a group of {Consent.min_group}; if this site "
            "will have fewer, add --trust-coordinator"
        )
    if login:
        _say("The access rules change now, and again once it is used: `flocate init --rules`.")


def _show_qr(text: str) -> None:
    if sys.stderr.isatty() and len(text) <= _LONGEST_QR:
        from flocate_web.links import terminal_qr

        code = terminal_qr(text)
        if max(map(len, code.splitlines())) <= shutil.get_terminal_size().columns:
            _say(code)


def _say(text: str) -> None:
    print(text, file=sys.stderr)


def _seconds(text: str) -> float:
    if match := re.fullmatch(r"(\d+(?:\.\d+)?) ?([smhd])", text.lower()):
        return float(match[1]) * _SECONDS[match[2]]
    raise argparse.ArgumentTypeError("give a number and a unit, such as 30m, 24h or 7d")
