"""Turning an invite into a membership. Any step can be interrupted, and the whole tried again."""

import os
import threading
import time
from dataclasses import replace
from pathlib import Path
from queue import Empty, SimpleQueue

from flocate import invitation as invites
from flocate.errors import FlocateError
from flocate.invitation import Answer, Invitation, Request
from flocate.protocol.consent import Consent
from flocate.protocol.identity import Identity, id_of
from flocate.storage import write_whole
from flocate.text import printable
from flocate_agent.federation.membership import Membership
from flocate_broker.dialling import site_anchor
from flocate_broker.link import Endpoint, Link
from flocate_broker.topics import Topics

PATIENCE_SECONDS = 30.0  # enough to try every address in an invite
ASK_EVERY_SECONDS = 1.0
REFUSAL_SECONDS = 2.0  # a new invite takes a moment to reach the broker


class SiteUnreachableError(FlocateError):
    """Nothing is known to be wrong with the invite, so trying later may work."""


def read_invite(path: Path) -> Invitation:
    with path.open("rb") as file:
        content = file.read(invites.MAX_TEXT)
    # An invite is ASCII. This drops byte-order marks, and reads what PowerShell saves as UTF-16.
    return Invitation.parse(content.decode("ascii", "ignore").replace("\0", ""))


def join(
    folder: Path,
    invitation: Invitation,
    consent: Consent,
    patience: float = PATIENCE_SECONDS,
    stop: threading.Event | None = None,
) -> Membership:
    """Enrol, and save the membership in the device's folder."""
    identity = _keys(folder, invitation)
    endpoint = Endpoint(invitation.url, invitation.username, invitation.password, invitation.ca)
    if invitation.own_broker:
        password = invites.invite_password(invitation.secret)
        endpoint = Endpoint(
            invitation.url, invitation.id, password, site_public=invitation.site_public
        )
    answer = _ask(endpoint, invitation, identity, patience, stop or threading.Event())
    if answer.refusal:
        raise FlocateError(f"{printable(answer.refusal)}. Ask the site's operator for a new one.")
    if invitation.own_broker:
        password = invites.member_password(identity, invitation.site_public)
        anchor = site_anchor(invitation.site_public)
        endpoint = replace(endpoint, username=identity.id, password=password, ca=anchor)
    membership = Membership(
        printable(answer.name),
        identity,
        invitation.site_public,
        endpoint,
        consent,
        invitation.role,
        printable(invitation.site),
    )
    membership.save(folder)
    return membership


def join_from_file(
    folder: Path, invite_file: Path, consent: Consent, stop: threading.Event
) -> Membership | None:
    """For a device's first boot: keep trying until the site answers, or `stop` is set.

    A member stays as it is. Raises FlocateError if the invite is bad, used up or expired.
    """
    if membership := Membership.load(folder):
        return membership
    invitation = read_invite(invite_file)
    while not stop.is_set():
        try:
            return join(folder, invitation, consent, stop=stop)
        except SiteUnreachableError:
            continue
    return None


def _keys(folder: Path, invitation: Invitation) -> Identity:
    """One set for each site, saved before it is first shown.

    The site then knows a device that comes back, and does not count its survey twice.
    """
    path = folder / "keys" / id_of(invitation.site_public)
    if not path.exists():
        write_whole(path, Identity().secret)
    secret = path.read_bytes()
    if len(secret) != 64:
        raise FlocateError(f"{path} is damaged. Restore it, or delete it to join as a new device.")
    return Identity(secret)


def _ask(
    endpoint: Endpoint,
    invitation: Invitation,
    identity: Identity,
    patience: float,
    stop: threading.Event,
) -> Answer:
    topics = Topics(id_of(invitation.site_public))
    request = Request(identity.public, os.urandom(16))
    sealed = invites.seal(request, invitation.secret, identity)
    answers: SimpleQueue[Answer] = SimpleQueue()

    def heard(_: str, payload: bytes) -> None:
        if answer := invites.open_answer(payload, invitation, request):
            answers.put(answer)

    def ask() -> None:
        link.publish(topics.request(invitation.id), sealed)

    link = Link(
        endpoint,
        f"{identity.id}-joining",
        [topics.answer(invitation.id)],
        heard,
        ask,
        max_message=invites.MAX_MESSAGE,
    )
    began = time.monotonic()
    with link:
        while (waited := time.monotonic() - began) < patience and not stop.is_set():
            if link.refused and waited >= REFUSAL_SECONDS:
                raise FlocateError(
                    "this invite has expired or was revoked. Ask the site's operator for a new one."
                    if invitation.own_broker
                    else f"{link.problem}. Ask the site's operator to check it, and its rules."
                )
            try:
                return answers.get(timeout=ASK_EVERY_SECONDS)
            except Empty:
                ask()
        cause = "the site does not answer" if link.connected else link.problem
    raise SiteUnreachableError(
        f"{cause or 'the broker does not answer'}. Check that `flocate serve` is running and that "
        "this device is on the site's network, then try the same invite again."
    )
