"""The site's side of joining: it hears requests, and answers those that hold an invite."""

import logging

from flocate import invitation
from flocate.errors import FlocateError
from flocate.invitation import Answer, Request
from flocate_broker.link import Endpoint, Link
from flocate_coordinator.enrolment.registry import Invite
from flocate_coordinator.home import SiteHome

_log = logging.getLogger(__name__)


class Desk:
    """It has a link of its own, so that a crowd of joiners does not hold up a round."""

    def __init__(self, home: SiteHome, endpoint: Endpoint) -> None:
        self._home = home
        self.link = Link(
            endpoint,
            f"{home.identity.id}-desk",
            [home.topics.request("+")],
            self._heard,
            max_message=invitation.MAX_MESSAGE,
        )

    def __enter__(self) -> "Desk":
        self.link.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.link.close()

    def _heard(self, topic: str, payload: bytes) -> None:
        home = self._home
        invite = home.registry.get_invite(home.topics.sender(topic))
        if invite and (request := invitation.open_request(payload, invite.secret)):
            sealed = invitation.seal(self._decide(invite, request), invite.secret, home.identity)
            self.link.publish(home.topics.answer(invite.id), sealed)

    def _decide(self, invite: Invite, request: Request) -> Answer:
        try:
            invitation.member_password(self._home.identity, request.public)
        except ValueError:  # keys from which no login follows must never reach the registry
            return Answer(request, "", "this invite was used with keys that do not work")
        try:
            member = self._home.registry.admit(invite.id, request.public)
        except FlocateError as refusal:
            return Answer(request, "", str(refusal))
        _log.info("%s has joined", member.name)
        return Answer(request, member.name)
