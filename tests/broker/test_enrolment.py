"""Joining, and what a member may then do, on the site's own Mosquitto."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from flocate import invitation as invites
from flocate.errors import FlocateError
from flocate.invitation import Invitation
from flocate.protocol.consent import Consent
from flocate.protocol.identity import Identity
from flocate_agent.federation import joining, membership
from flocate_agent.federation.membership import Membership
from flocate_broker import chunks
from flocate_broker.link import Endpoint
from flocate_coordinator.enrolment.desk import Desk
from flocate_coordinator.home import SiteHome
from flocate_coordinator.settings import BrokerSettings, Settings
from tests.broker.brokers import wait_until


@pytest.fixture
def join(tmp_path):
    def run(text, folder="device", **options):
        return joining.join(tmp_path / folder, Invitation.parse(text), Consent(), **options)

    return run


@pytest.fixture
def enrol(site, join):
    return lambda name, role="device": join(site.registry.invite(name, role), name)


def test_a_device_joins_with_keys_of_its_own(site, enrol, connect, tmp_path):
    joined = enrol("Zoë's phone")
    member = Membership.load(tmp_path / "Zoë's phone")
    assert (member.name, member.identity.id) == ("Zoë's phone", joined.identity.id)
    assert site.registry.get(member.identity.id).public == member.identity.public
    coordinator = connect(site.endpoint(), site.topics.up("site", "+"))
    topic = member.topics.up("site", member.identity.id)
    connect(member.endpoint).publish(topic, big := bytes(1_000_000))
    assert coordinator.until(big) == []
    secrets = [*tmp_path.glob("Zo*/**/*"), *site.path.glob("**/*")]
    assert not [p for p in secrets if p.is_file() and p.stat().st_size and p.stat().st_mode & 0o77]


@pytest.mark.parametrize("login", [(None, None), ("nobody", "guess"), ("site", "guess")])
def test_no_credential_is_refused(site, connect, login):
    username = site.identity.id if login[0] == "site" else login[0]
    link = connect(replace(site.endpoint(), username=username, password=login[1]), wait=False)
    wait_until(lambda: link.refused)
    assert link.connections == 0
    assert "refused this login" in link.problem


def test_a_broker_that_the_site_did_not_certify_gets_no_password(site, connect):
    link = connect(replace(site.endpoint(), site_public=Identity().public), wait=False)
    assert "not trusted" in wait_until(lambda: link.problem)
    assert link.connections == 0


def test_the_broker_speaks_only_tls(site, connect):
    own = site.endpoint()
    link = connect(
        Endpoint(own.url.replace("mqtts", "mqtt"), own.username, own.password), wait=False
    )
    wait_until(lambda: link.problem)
    assert link.connections == 0


def test_revoking_cuts_a_live_connection_and_no_other(site, enrol, connect):
    lost, kept = connect(enrol("lost").endpoint), connect(enrol("kept").endpoint)
    site.registry.revoke("lost")
    wait_until(lambda: lost.refused)
    assert (lost.connected, lost.connections) == (False, 1)
    assert (kept.connected, kept.connections) == (True, 1)


def test_a_device_can_use_only_its_own_topics(site, enrol, connect):
    topics, nosy, other = site.topics, enrol("nosy"), enrol("other")
    me, them = nosy.identity.id, other.identity.id
    theirs = [topics.up("site", them), topics.fix(them), topics.down(them), topics.answer("x")]
    coordinator = connect(site.endpoint(), "#")
    link = connect(nosy.endpoint, "#", "$SYS/#", *theirs)

    for topic in [*theirs, topics.everyone, topics.members, topics.down(me), topics.request(me)]:
        link.publish(topic, b"not allowed")
    link.publish(topics.fix(me), b"end")
    assert coordinator.until(b"end") == []

    connect(other.endpoint).publish(topics.fix(them), b"a private fix")
    coordinator.until(b"a private fix")
    for topic in theirs:
        coordinator.publish(topic, b"private")
    coordinator.publish(topics.down(me), b"for you")
    assert link.until(b"for you") == []


def test_an_edge_hears_its_own_group_and_no_fixes(site, enrol, connect):
    topics, edge, device = site.topics, enrol("edge", "edge"), enrol("pi")
    assert edge.role == "edge"
    at_edge, at_device = connect(edge.endpoint, "#"), connect(device.endpoint, "#")
    at_device.publish(topics.fix(device.identity.id), b"fix")
    at_device.publish(topics.up("site", device.identity.id), b"not its group")
    at_device.publish(topics.up(edge.identity.id, device.identity.id), b"update")
    assert at_edge.until(b"update") == []
    at_edge.publish(topics.everyone, b"not allowed")
    at_edge.publish(topics.down(device.identity.id), b"task")
    assert at_device.until(b"task") == []


def test_a_device_cannot_take_the_coordinators_client_id(site, enrol, connect):
    coordinator = connect(site.endpoint(), site.topics.fix("+"), client_id=site.identity.id)
    member = enrol("pi")
    link = connect(member.endpoint, client_id=site.identity.id)
    link.publish(site.topics.fix(member.identity.id), b"end")
    coordinator.until(b"end")
    assert coordinator.connections == 1


def test_the_broker_refuses_an_oversized_packet(site, enrol, connect):
    member = enrol("pi")
    coordinator = connect(site.endpoint(), site.topics.fix("+"), chunked=False)
    link = connect(member.endpoint, chunked=False)
    link.publish(site.topics.fix(member.identity.id), bytes(chunks.MAX_PACKET + 1))
    wait_until(lambda: link.connections == 2)
    link.publish(site.topics.fix(member.identity.id), b"end")
    assert coordinator.until(b"end") == []


def test_an_invite_is_good_once_but_its_holder_may_retry(site, join, tmp_path):
    text = site.registry.invite("pi")
    first = join(text)
    (tmp_path / "device" / membership.FILE).unlink()  # as if power failed before it was saved
    assert join(text).identity.id == first.identity.id
    with pytest.raises(FlocateError, match="used already"):
        join(text, "another")
    assert [device.name for device in site.registry.devices()] == ["pi"]


def test_an_expired_invite_is_refused_by_broker_and_site(site, join, connect):
    text = site.registry.invite("pi", seconds=1)
    invite = Invitation.parse(text)
    login = {"username": invite.id, "password": invites.invite_password(invite.secret)}
    link = connect(replace(site.endpoint(), **login), wait=False)
    wait_until(lambda: time.time() > site.registry.invites()[0].expires and link.refused)
    with pytest.raises(FlocateError, match="expired"):
        join(text)
    with pytest.raises(FlocateError, match="expired"):
        site.registry.admit(invite.id, Identity().public)
    assert site.registry.devices() == []


def test_a_batch_from_one_image_joins_at_first_boot(needs_mosquitto, tmp_path):
    home = SiteHome.create(tmp_path / "site")
    home.registry.add("pi-2", Identity().public)
    (tmp_path / "invite").write_text(home.registry.invite("pi", count=5))
    stop = threading.Event()

    def boot(number):
        try:
            folder = tmp_path / str(number)
            return joining.join_from_file(folder, tmp_path / "invite", Consent(), stop).name
        except FlocateError:
            return "refused"

    with ThreadPoolExecutor(6) as pool:
        booted = pool.map(boot, range(6), timeout=60)  # before the site is up
        try:
            with home.broker() as endpoint, Desk(home, endpoint):
                names = list(booted)
        finally:
            stop.set()
    assert sorted(names) == ["pi-1", "pi-3", "pi-4", "pi-5", "pi-6", "refused"]
    assert [boot(number) for number, name in enumerate(names) if name == "pi-1"] == ["pi-1"]


def test_a_revoked_device_needs_a_new_invite_and_is_then_itself_again(site, join):
    batch = site.registry.invite("pi", count=5)
    first = join(batch)
    assert [invite.name for invite in site.registry.revoke("pi-1").invites] == ["pi"]
    with pytest.raises(FlocateError, match="revoked"):
        join(batch, "with new keys")
    assert join(site.registry.invite("found")).identity.id == first.identity.id
    assert [(d.name, d.revoked) for d in site.registry.devices()] == [("found", False)]


def test_useless_keys_are_not_enrolled(site, connect):
    invite, device = Invitation.parse(site.registry.invite("pi")), Identity()
    request = invites.Request(device.public[:32] + bytes(32), b"")
    link = connect(site.endpoint(), site.topics.answer(invite.id))

    def answered():
        link.publish(site.topics.request(invite.id), invites.seal(request, invite.secret, device))
        return link.heard

    assert invites.open_answer(wait_until(answered, pause=0.1)[0][1], invite, request).refusal
    assert site.registry.devices() == []


def test_two_sites_share_a_broker(broker, join, connect, tmp_path):
    settings = Settings(broker=BrokerSettings(url=broker.url))
    a, b = (SiteHome.create(tmp_path / name, settings) for name in "ab")
    with Desk(a, a.endpoint()), Desk(b, b.endpoint()):
        in_a, in_b = join(a.registry.invite("pi"), "1"), join(b.registry.invite("pi"), "2")
    assert [device.id for device in a.registry.devices()] == [in_a.identity.id]
    device, sender = connect(in_b.endpoint, in_b.topics.everyone), connect(broker.endpoint)
    sender.publish(a.topics.everyone, b"for a")
    sender.publish(b.topics.everyone, b"for b")
    assert device.until(b"for b") == []


def test_a_site_that_is_not_running_leaves_the_invite_good(join, tmp_path):
    home = SiteHome.create(tmp_path / "site")
    with pytest.raises(joining.SiteUnreachableError, match="flocate serve"):
        join(home.registry.invite("pi"), patience=0.1)
    assert Membership.load(tmp_path / "device") is None
