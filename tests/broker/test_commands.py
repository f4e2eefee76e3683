from datetime import datetime
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from flocate.invitation import Invitation
from flocate.protocol.consent import Consent
from flocate.protocol.identity import Identity
from flocate_agent.federation.membership import Membership
from flocate_broker import accounts
from flocate_broker.accounts import Account
from flocate_broker.endpoint import Endpoint
from flocate_coordinator.enrolment.desk import Desk
from flocate_coordinator.enrolment.registry import Login
from flocate_coordinator.home import SiteHome
from tests.broker import brokers

ON_LOOPBACK = ("--listen", "127.0.0.1", "--port", 0)


def test_from_init_to_revoke(needs_mosquitto, flocate, connect, tmp_path):
    def member():
        return Membership.load(tmp_path / "home" / "device")

    flocate("init", "Büro: 1", *ON_LOOPBACK)
    home = SiteHome.open(tmp_path / "home" / "site")
    assert home.state.site().frame == home.identity.id
    invite = flocate("invite", "phone")
    assert "--trust-coordinator" in invite.stderr
    with home.broker() as endpoint, Desk(home, endpoint):
        joined = flocate("join", invite.stdout, "--share-device-type").stdout
        assert "The site will learn" in joined
        assert "Joined Büro: 1 as phone" in joined
        assert member().consent == Consent(share_device_type=True)

        assert "trust the coordinator" in flocate("join", "--trust-coordinator").stdout
        assert member().consent == Consent(min_group=1, share_device_type=True)
        assert "TLS" in flocate("join", "--address", "mqtt://127.0.0.1", ok=False).stderr

        link = connect(member().endpoint)
        flocate("revoke", "phone")
        brokers.wait_until(lambda: link.refused)

    other = SiteHome.create(tmp_path / "other").registry.invite("phone")
    assert "--leave" in flocate("join", other, ok=False).stderr
    flocate("join", "--leave")
    assert member() is None


def test_an_existing_broker_with_the_printed_rules(needs_mosquitto, flocate, connect, tmp_path):
    """Its administrator made two logins, and applies the rules whenever they change."""
    logins = [Account(name, "device", "", f"{name}-secret") for name in ("hq", "pi")]
    (tmp_path / "passwords").write_text(accounts.mosquitto_passwords(logins))
    (tmp_path / "rules").touch()
    config = f"password_file {tmp_path}/passwords\nacl_file {tmp_path}/rules"

    with brokers.mosquitto(config) as broker:

        def apply_rules():
            (tmp_path / "rules").write_text(flocate("init", "--rules").stdout)
            broker.kill()
            broker.start()

        flocate("init", "--broker", broker.url.replace("//", "//hq@"), input="hq-secret\n")
        assert "--login" in flocate("invite", "pi", ok=False).stderr
        flocate("invite", "pi", "--login", "pi", "--out", "invite", input="pi-secret\n")
        apply_rules()
        home = SiteHome.open(tmp_path / "home" / "site")
        with home.broker() as endpoint, Desk(home, endpoint):
            flocate("join", "invite")
        apply_rules()

        member = Membership.load(tmp_path / "home" / "device")
        assert member.endpoint.username == "pi"
        coordinator, device = connect(endpoint, "#"), connect(member.endpoint)
        device.publish(home.topics.everyone, b"not allowed")
        device.publish(home.topics.fix(member.identity.id), b"end")
        assert coordinator.until(b"end") == []


def test_an_existing_broker_with_an_authority_of_its_own(needs_mosquitto, flocate, tmp_path):
    key = Ed25519PrivateKey.generate()
    name = x509.Name.from_rfc4514_string("CN=broker")
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1)
        .not_valid_before(datetime(2000, 1, 1))
        .not_valid_after(datetime(2999, 1, 1))
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, None)
    )
    (tmp_path / "ca").write_bytes(certificate.public_bytes(Encoding.PEM))
    (tmp_path / "key").write_bytes(
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    config = f"certfile {tmp_path}/ca\nkeyfile {tmp_path}/key\nallow_anonymous true"
    with brokers.mosquitto(config) as broker:
        url = broker.url.replace("mqtt", "mqtts")
        assert "PEM" in flocate("init", "--broker", url, "--ca", "key", ok=False).stderr
        flocate("init", "--broker", url, "--ca", "ca")
        home = SiteHome.open(tmp_path / "home" / "site")
        with Desk(home, home.endpoint()):
            flocate("join", "-", input=flocate("invite", "pi").stdout)
        for doubtful in (
            Endpoint(url),
            Endpoint(url.replace("127.0.0.1", "localhost"), ca=home.endpoint().ca),
        ):
            with brokers.Listener(doubtful, []) as link:
                assert "not trusted" in brokers.wait_until(lambda link=link: link.problem)


@pytest.mark.skipif(not brokers.installed("nats-server"), reason="NATS is not installed")
def test_nats_enforces_the_printed_rules(flocate, connect, tmp_path):
    flocate("init", "--broker", "mqtt://hq:secret@127.0.0.1:1")
    home = SiteHome.open(tmp_path / "home" / "site")
    invite = Invitation.parse(home.registry.invite("pi", login=Login("pi", "secret")))
    topics, me = home.topics, home.registry.admit(invite.id, Identity().public).id
    config = f"""{flocate("init", "--rules", "nats").stdout}
        authorization {{ users = [
            {{ user: hq, password: secret, permissions: $FLOCATE_1 }}
            {{ user: pi, password: secret, permissions: $FLOCATE_2 }}
        ] }}
    """
    with brokers.nats_cluster(1, config) as cluster:
        hq, pi = (Endpoint(cluster.url, name, "secret") for name in ("hq", "pi"))
        coordinator = connect(hq, topics.up("site", "+"), topics.fix("+"))
        device = connect(pi, topics.down(me))
        device.publish(topics.fix("another"), b"not allowed")
        device.publish(topics.up("site", me), b"update")
        assert coordinator.until(b"update") == []
        coordinator.publish(topics.down(me), b"task")
        device.until(b"task")
        nosy = connect(pi, topics.fix("+"), wait=False)
        brokers.wait_until(lambda: nosy.refused)


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        (["invite", "pi"], "flocate init"),
        (["join"], "flocate join INVITE"),
        (["join", "flocate1:abc"], "Copy all of it"),
        (["init", "--broker", "mqtt://broker.invalid"], "needs TLS"),
        (["init", "--listen", "127.0.0.1", "--port", "70000"], "no port"),
        (["init", "two\nlines", *ON_LOOPBACK], "printable"),
    ],
)
def test_mistakes_get_one_line_and_leave_nothing(flocate, tmp_path, arguments, remedy):
    error = flocate(*arguments, ok=False).stderr
    assert remedy in error
    assert error.count("\n") == 1
    assert not (tmp_path / "home").exists()


def test_init_never_replaces_a_site(flocate, tmp_path):
    home = SiteHome.create(tmp_path / "home" / "site")
    assert "already" in flocate("init", *ON_LOOPBACK, ok=False).stderr
    assert SiteHome.open(home.path).identity.id == home.identity.id
