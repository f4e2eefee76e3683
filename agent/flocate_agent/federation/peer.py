"""A device's conversation with its site: signed bytes in, signed bytes out."""

import logging
import os
import zlib
from dataclasses import replace
from pathlib import Path

from flocate import __version__, wire
from flocate.errors import FlocateError
from flocate.fix import Fix
from flocate.protocol import messages
from flocate.protocol.fleet import RefusalError, Vector
from flocate.protocol.identity import id_of
from flocate.protocol.member import Member
from flocate.protocol.messages import (
    SITE,
    Decline,
    Delivery,
    Hello,
    Roster,
    Seat,
    Sighting,
    Task,
    Unmask,
)
from flocate.records import to_plain
from flocate_agent.federation.contributor import Contributor
from flocate_agent.federation.host import Host
from flocate_agent.federation.membership import Membership

log = logging.getLogger(__name__)

Outgoing = tuple[str, bytes]  # summer, signed message


class Peer:
    def __init__(self, membership: Membership, folder: Path | None, host: Host) -> None:
        self._identity, self._site = membership.identity, membership.site_public
        self._consent, self._host = membership.consent, host
        self.contributor = Contributor(membership.name, membership.consent, folder, host.survey)
        self.refusal: str | None = None  # why the last task was declined
        self._member: Member | None = None
        self._task_turn = self._delivery_turn = self._sightings = 0
        model = host.model()
        self.state = Hello(
            boot=os.urandom(messages.ID_BYTES),
            turn=0,
            software=__version__,
            min_group=self._consent.min_group,
            suffix=host.suffix,
            model=messages.digest(model) if model else None,
            site=messages.site_digest(host.site()),
            wanted_image=self._wanted_image(),
        )

    def obstacle(self) -> str | None:
        return messages.DOWNLOAD_ONLY if self._consent.download_only else self._host.obstacle()

    def has_changed(self) -> bool:
        """Whether a hello would tell the coordinator something new."""
        now = (self.obstacle(), self.contributor.device_type)
        return now != (self.state.obstacle, self.state.device_type)

    def hello(self, afresh: bool = False) -> Outgoing:
        """`afresh`: messages may have been missed, or the coordinator may have restarted."""
        self.state = replace(
            self.state,
            turn=max(self._task_turn, self._delivery_turn),
            note=None if afresh else self.state.note,
            obstacle=self.obstacle(),
            device_type=self.contributor.device_type,
        )
        return SITE, messages.encode(self.state, self._identity)

    def sighting(self, fix: Fix) -> bytes:
        self._sightings += 1
        sealed = self._identity.seal(self._site, wire.pack(to_plain(fix)), b"fix")
        return messages.encode(Sighting(self.state.boot, self._sightings, sealed), self._identity)

    def receive(self, data: bytes) -> Outgoing | None:
        if data == messages.CALL:
            return self.hello(afresh=True)
        member = self._member
        # The site signs everything, but for the steps of a task that it left to an edge.
        for signer in dict.fromkeys([self._site, member.summer if member else self._site]):
            try:
                message = messages.decode(data, signer)
            except messages.OtherVersionError as error:
                self.state = replace(self.state, problem=str(error))
                return None
            except FlocateError:
                continue
            match message:
                case Task() if signer == self._site:
                    return self._take_task(message, data)
                case Delivery() if signer == self._site:
                    return self._take_delivery(message)
                case Roster() | Unmask():
                    if member and (message.task, signer) == (member.task_id, member.summer):
                        return self._to(signer, member.receive(message))
                    return self._to(signer, Decline(message.task, "it has moved on from that task"))
        return None

    def _take_task(self, task: Task, data: bytes) -> Outgoing | None:
        seat = next((seat for seat in task.seats if seat.public == self._identity.public), None)
        if seat is None:
            return None
        if self._member and self._member.task_id == task.id:
            return self._to(task.summer, self._member.reply)
        if seat.boot != self.state.boot or seat.turn <= self._task_turn:
            return self.hello()  # a replay, or the coordinator is out of date
        self._task_turn = seat.turn
        self._member = Member(
            self._identity, task, data, self._consent.min_group, lambda: self._answer(task, seat)
        )
        return self._to(task.summer, self._member.reply)

    def _answer(self, task: Task, seat: Seat) -> Vector:
        try:
            if obstacle := self.obstacle():
                raise RefusalError(obstacle)
            vector = self.contributor.answer(task, seat.baseline)
        except RefusalError as refusal:
            self.refusal = str(refusal)
            raise
        except Exception as error:  # a full disk, say: the group goes on without this device
            if self.refusal is None:
                log.warning("could not answer a task: %s", error, exc_info=True)
            # The error's own words could name a place, so they stay here.
            self.refusal = "it could not work out its answer; see its log"
            raise RefusalError(self.refusal) from error
        self.refusal = None
        return vector

    def _to(self, summer: bytes, step: messages.Step) -> Outgoing:
        name = SITE if summer == self._site else id_of(summer)
        return name, messages.encode(step, self._identity)

    def _take_delivery(self, delivery: Delivery) -> Outgoing:
        if delivery.boot != self.state.boot or delivery.turn <= self._delivery_turn:
            return self.hello()
        self._delivery_turn = delivery.turn
        self.state = replace(self.state, note=delivery.note)
        try:
            if delivery.site:
                self.state = replace(self.state, site=messages.site_digest(delivery.site))
                self._host.set_site(delivery.site)
            if delivery.image:
                self.state = replace(self.state, wanted_image=None)
                self._host.put_image(delivery.image)
            if delivery.site or delivery.image:
                self.state = replace(self.state, wanted_image=self._wanted_image())
            if delivery.model:
                model = zlib.decompress(delivery.model)
                self.state = replace(self.state, model=messages.digest(model), problem=None)
                self._host.install(model)
        except (FlocateError, OSError) as error:
            log.warning("keeping the last model and plans: %s", error)
            self.state = replace(self.state, problem=str(error))
        return self.hello()

    def _wanted_image(self) -> str | None:
        images = (level.plan.image for level in self._host.site().levels if level.plan)
        return next((image for image in images if self._host.image(image) is None), None)
