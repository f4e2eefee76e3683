"""A summer and its members, joined in memory."""

import os
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flocate.protocol import masks, shamir
from flocate.protocol.fleet import Question, RefusalError, wrap
from flocate.protocol.identity import Identity
from flocate.protocol.member import Member
from flocate.protocol.messages import (
    NO_BASELINE,
    Answer,
    Decline,
    Offer,
    Reveal,
    Roster,
    Seat,
    Task,
    Unmask,
    decode,
    encode,
    pieces,
)
from flocate.protocol.summer import Closing, Summer

LAYOUT = ((40, 1), (5, 2), (3, 4), (2, 8))
SITE = Identity()
DEVICES = [Identity() for _ in range(8)]


class Group:
    def __init__(self, size=5, threshold=3, min_group=3, seed=0):
        rng = np.random.default_rng(seed)
        self.devices = {device.id: device for device in DEVICES[:size]}
        self.vectors = {
            name: [rng.integers(-(2**62), 2**62, words) for words, _ in LAYOUT]
            for name in self.devices
        }
        seats = b"".join(bytes(Seat(d.public, bytes(8), 1, NO_BASELINE)) for d in DEVICES[:size])
        self.task = Task(os.urandom(8), Question("test", LAYOUT), seats, threshold, SITE.public)
        self.signed = encode(self.task, SITE)
        self.members = {name: self.member(name, min_group) for name in self.devices}
        self.summer = Summer(SITE, self.task, Closing(self.signed), patience=10, now=0)

    def member(self, name, min_group=3, task=None):
        task = task or self.task
        vector = self.vectors[name]
        return Member(self.devices[name], task, encode(task, SITE), min_group, lambda: vector)

    def step(self, silent=()):
        """Deliver what the summer has to say; the deadline passes if anyone stays silent."""
        outbox, self.summer.outbox = self.summer.outbox, []
        for receivers, data in outbox:
            message = decode(data, SITE.public)
            for name in set(receivers) - set(silent):
                member = self.members[name]
                reply = member.reply if isinstance(message, Task) else member.receive(message)
                self.summer.receive(name, reply, 0)
        while not self.summer.outcome and all(set(r) <= set(silent) for r, _ in self.summer.outbox):
            self.summer.outbox.clear()
            self.summer.tick(self.summer.wake_at)

    def total(self):
        [(members, encoded)] = self.summer.outcome.totals
        return members, masks.Words(LAYOUT, encoded).vector()

    def true_total(self, members):
        parts = zip(*(self.vectors[name] for name in members), strict=True)
        return wrap([np.sum(part, axis=0) for part in parts], LAYOUT)


def same(one, other):
    return all(np.array_equal(a, b) for a, b in zip(one, other, strict=True))


@given(st.lists(st.sampled_from([0, 1, 2, 3, 3, 3, 3]), min_size=3, max_size=8), st.integers(0, 99))
def test_the_total_is_exactly_that_of_the_finishers_whoever_drops_out_when(lasts, seed):
    threshold = max(len(lasts) // 2 + 1, 3)
    group = Group(len(lasts), threshold, seed=seed)
    steps_taken = dict(zip(group.devices, lasts, strict=True))
    for step in range(3):
        if not group.summer.outcome:
            group.step(silent=[name for name, taken in steps_taken.items() if taken <= step])
    if lasts.count(3) < threshold:
        assert group.summer.outcome.totals == []
        return
    members, total = group.total()
    assert members == [name for name, taken in steps_taken.items() if taken >= 2]
    assert same(total, group.true_total(members))


def test_the_summer_sees_nothing_of_one_answer():
    group = Group()
    group.step()
    group.step()
    for name, member in group.members.items():
        seen = SITE.unseal(
            group.devices[name].public, member.reply.sealed, b"answer" + group.task.id
        )
        plain = masks.encode(group.vectors[name], LAYOUT)
        assert len(seen) == len(plain)
        assert sum(a == b for a, b in zip(seen, plain, strict=True)) < 10


def test_a_summer_resumes_from_what_it_saved():
    group = Group()
    group.step()
    group.step(silent=[DEVICES[1].id])
    group.summer = Summer(SITE, group.task, group.summer.closing, patience=10, now=0)
    group.step()
    members, total = group.total()
    assert len(members) == 4
    assert same(total, group.true_total(members))


def test_a_member_reveals_for_one_list_of_finishers_only():
    group = Group()
    group.step()
    group.step()
    member = group.members[DEVICES[0].id]
    first = member.receive(Unmask(group.task.id, bytes([0, 1, 2, 3, 4])))
    assert isinstance(first, Reveal)
    assert member.receive(Unmask(group.task.id, bytes([0, 1, 2]))) == first


@pytest.mark.parametrize("finishers", [[0, 1], [0, 1, 1, 1], [1, 2, 3], [0, 1, 7]])
def test_a_member_reveals_nothing_for_too_few_finishers(finishers):
    group = Group()
    group.step()
    group.step()
    reply = group.members[DEVICES[0].id].receive(Unmask(group.task.id, bytes(finishers)))
    assert isinstance(reply, Decline)


def test_a_member_is_not_fooled_by_keys_that_the_summer_made():
    group = Group()
    offers = [member.reply for member in group.members.values()]
    keys = offers[0].key + b"".join(Identity().public[32:] for _ in offers[1:])
    boxes = b"".join(pieces(offer.boxes, len(offer.boxes) // 5)[0] for offer in offers)
    reply = group.members[DEVICES[0].id].receive(
        Roster(group.task.id, bytes(range(5)), keys, boxes)
    )
    assert isinstance(reply, Decline)


def test_a_device_asked_a_different_question_is_not_summed_with_the_rest():
    group = Group()
    other = replace(group.task, question=Question("test", LAYOUT, {"aimed": True}))
    group.members[DEVICES[0].id] = group.member(DEVICES[0].id, task=other)
    group.step()
    group.step()
    assert isinstance(group.members[DEVICES[0].id].reply, Decline)


@pytest.mark.parametrize(
    ("size", "threshold", "min_group", "reply"),
    [
        (5, 3, 3, Offer),
        (5, 3, 4, Decline),
        (6, 3, 3, Decline),
        (2, 2, 3, Decline),
        (5, 1, 3, Decline),
        (1, 1, 1, Answer),
    ],
)
def test_a_member_enforces_its_own_minimum_and_a_majority(size, threshold, min_group, reply):
    assert isinstance(Group(size, threshold, min_group).members[DEVICES[0].id].reply, reply)


def test_keys_are_fresh_for_each_attempt():
    group = Group()
    assert group.member(DEVICES[0].id).reply.key != group.member(DEVICES[0].id).reply.key


def test_a_refusal_costs_the_group_no_deadline():
    def refuse():
        raise RefusalError("battery low")

    group = Group()
    group.members[DEVICES[0].id] = Member(DEVICES[0], group.task, group.signed, 3, refuse)
    for _ in range(3):
        group.step()
    assert group.summer.outcome.declined == {DEVICES[0].id: "battery low"}
    assert group.summer.outcome.silent == []
    assert len(group.total()[0]) == 4


def test_a_wrong_mask_shows_in_the_closing_zeros():
    group = Group()
    group.members[DEVICES[0].id]._self_seed = os.urandom(32)
    for _ in range(3):
        group.step()
    assert group.total()[1] is None


@given(st.integers(2, 20), st.randoms(use_true_random=False))
def test_a_threshold_of_shares_gives_the_secret_and_one_fewer_does_not(holders, chance):
    secret, threshold = shamir.new_secret(), chance.randint(2, holders)
    shares = chance.sample(list(enumerate(shamir.split(secret, holders, threshold))), threshold)
    assert shamir.combine(dict(shares)) == secret
    assert shamir.combine(dict(shares[1:])) != secret
