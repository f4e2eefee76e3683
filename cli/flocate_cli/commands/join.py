"""Become a member of a site, with an invite from its operator.

With no invite, show what this device has agreed to share, and change it by the options given.
"""

import argparse
import math
import os
import sys
import textwrap
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from flocate.errors import FlocateError
from flocate.protocol.consent import Consent
from flocate_cli.options import add_home

if TYPE_CHECKING:
    from flocate.invitation import Invitation
    from flocate_agent.federation.membership import Membership

MAX_MIN_GROUP = 10  # a group of about 20 must survive dropouts


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "invite", nargs="?", help="the invite, a file that holds it, or - for stdin"
    )
    either = argparse.BooleanOptionalAction
    consent = parser.add_argument_group("consent")
    group = consent.add_mutually_exclusive_group()
    group.add_argument(
        "--trust-coordinator",
        action=either,
        help="share the survey even when no other device is there to hide it among",
    )
    group.add_argument(
        "--min-group", type=int, metavar="N", help="share only in sums over N devices (default: 3)"
    )
    consent.add_argument("--download-only", action=either, help="take models, and share nothing")
    consent.add_argument("--share-device-type", action=either, help="say what kind of device it is")
    consent.add_argument(
        "--unlabelled-scans", action=either, help="let the site learn from unlabelled scans too"
    )
    consent.add_argument(
        "--epsilon",
        type=float,
        metavar="E",
        help="share only with differential privacy, within this budget; inf lifts it",
    )
    parser.add_argument("--address", metavar="URL", help="where the site's broker has moved to")
    parser.add_argument("--leave", action="store_true", help="leave this device's present site")
    add_home(parser)


def run(args: argparse.Namespace) -> None:
    from flocate_agent.federation.membership import FILE, Membership

    folder = args.home / "device"
    member = Membership.load(folder)
    if args.invite is not None:
        _join(folder, member, args)
    elif not member:
        raise FlocateError("this device is in no site. Run `flocate join INVITE`.")
    elif args.leave:
        (folder / FILE).unlink()
        print(f"Left {member.site_name}. What it has learned from this device stays in its model.")
    else:
        endpoint = replace(member.endpoint, url=_moved(member.endpoint.url, args.address))
        changed = replace(member, consent=_consent(member.consent, args), endpoint=endpoint)
        if changed != member:
            changed.save(folder)
        print(f"{member.name} is a member of {member.site_name}, at {endpoint.url}")
        if member.role == "device":
            print(_disclosure(changed.consent))


def _join(folder: Path, member: "Membership | None", args: argparse.Namespace) -> None:
    from flocate_agent.federation.joining import join

    invitation = _read(args.invite)
    invitation = replace(invitation, url=_moved(invitation.url, args.address))
    returning = member is not None and member.site_public == invitation.site_public
    if member and not returning and not args.leave:
        raise FlocateError(
            f"this device is a member of {member.site_name}. Add --leave to change sites, after "
            "`flocate withdraw` if its survey should go too; or give another --home."
        )
    consent = _consent(member.consent if member and returning else Consent(), args)
    if invitation.role == "device":
        print(_disclosure(consent), end="\n\n", flush=True)
    joined = join(folder, invitation, consent)
    command = "edge" if joined.role == "edge" else "agent"
    print(f"Joined {joined.site_name} as {joined.name}. Next: `flocate {command}`.")
    if (folder / "survey.db").exists():
        from flocate_agent.store import SurveyStore
        from flocate_agent.surveying import frames

        with SurveyStore(folder) as store:
            if held_back := sum(frames.unaligned(store).values()):
                print(frames.notice(held_back))


def _read(given: str) -> "Invitation":
    from flocate.invitation import MAX_TEXT, Invitation
    from flocate_agent.federation.joining import read_invite

    if given == "-":
        return Invitation.parse(sys.stdin.read(MAX_TEXT))
    if os.path.exists(given):  # noqa: PTH110 (Path raises on a name as long as an invite)
        return read_invite(Path(given))
    return Invitation.parse(given)


def _moved(url: str, new_url: str | None) -> str:
    from flocate_broker.endpoint import Endpoint

    if new_url and Endpoint(url).tls and not Endpoint(new_url).tls:
        raise FlocateError("this site's broker uses TLS. Start the address with mqtts://.")
    return Endpoint(new_url or url).url


def _consent(consent: Consent, args: argparse.Namespace) -> Consent:
    """What was agreed before, changed only where an option was given."""
    switches = ("download_only", "share_device_type", "unlabelled_scans", "min_group")
    changes = {name: value for name in switches if (value := getattr(args, name)) is not None}
    if args.trust_coordinator is not None:
        changes["min_group"] = 1 if args.trust_coordinator else Consent.min_group
    if args.epsilon is not None:
        if not args.epsilon > 0:
            raise FlocateError("--epsilon must be above 0. To share nothing, use --download-only.")
        changes["epsilon"] = None if math.isinf(args.epsilon) else args.epsilon
    if not 1 <= changes.get("min_group", 1) <= MAX_MIN_GROUP:
        raise FlocateError(f"--min-group cannot be met. Give a number from 1 to {MAX_MIN_GROUP}.")
    return replace(consent, **changes)


def _disclosure(consent: Consent) -> str:
    points = ["this device's network address, and when it is online"]
    if consent.download_only:
        points.append(
            "nothing more from its survey: it only takes models. To take back what it has shared, "
            "run `flocate withdraw` first"
        )
    else:
        points.append(
            "a radio map: which access points were heard in each surveyed 2 m square or room, how "
            "strongly, and in which month. A square with one scan is that scan"
        )
        points.append(
            "this device's own part of that map, since you trust the coordinator"
            if consent.min_group == 1
            else f"only sums over at least {consent.min_group} devices. An area that you alone "
            "survey still shows, and joining, withdrawing or dropping out can tie it to you. A "
            "coordinator that invents devices can learn more"
        )
        if consent.share_device_type:
            points.append("what kind of device this is; a rare kind names its owner")
        if consent.unlabelled_scans:
            points.append("from your unlabelled scans too")
        if consent.epsilon is not None:
            points.append(f"values only with noise, until a budget of {consent.epsilon:g} is spent")
    lines = ["The site will learn:"]
    lines += [textwrap.fill(p, 88, initial_indent="  - ", subsequent_indent="    ") for p in points]
    lines.append("Scans taken for positioning are never sent; fixes only if you publish them.")
    if consent.min_group > 1 and not consent.download_only:
        lines.append(
            f"If the site has fewer than {consent.min_group} devices and you trust whoever runs "
            "it, run:\n    flocate join --trust-coordinator"
        )
    lines.append("You can change this at any time, with no new invite: `flocate join --help`.")
    return "\n".join(lines)
