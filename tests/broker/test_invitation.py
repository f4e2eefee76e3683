import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from flocate import invitation as invites
from flocate.errors import FlocateError
from flocate.invitation import PREFIX, Answer, Invitation, Request
from flocate.protocol.identity import Identity
from flocate_agent.federation.joining import read_invite

SITE, DEVICE, STRANGER = (Identity(bytes([number]) * 64) for number in (1, 2, 3))
INVITE = Invitation(SITE.public, bytes(range(16)), "Büro", "mqtts://127.0.0.1:8883")
REQUEST = Request(DEVICE.public, b"nonce")
MAYBE_TEXT = st.none() | st.text()


@given(
    st.builds(
        Invitation,
        st.binary(min_size=64, max_size=64),
        st.binary(min_size=16, max_size=16),
        st.text(),
        st.text(),
        st.sampled_from(["device", "edge"]),
        st.booleans(),
        MAYBE_TEXT,
        MAYBE_TEXT,
        MAYBE_TEXT,
    )
)
def test_an_invite_survives_being_mailed(invitation):
    mailed = "\r\n  ".join(textwrap.wrap(invitation.to_text().replace("f", "F", 1), 40))
    assert Invitation.parse(f' "{mailed}"\n') == invitation


@given(st.integers(0, len(INVITE.to_text()) - 1), st.integers(0, 300), st.text(max_size=3))
def test_a_damaged_invite_is_refused_rather_than_misread(start, length, typed):
    text = INVITE.to_text()
    try:
        parsed = Invitation.parse(text[:start] + typed + text[start + length :])
    except FlocateError as refusal:
        assert "\n" not in str(refusal)
    else:
        assert parsed == INVITE


@given(st.text() | st.text().map(PREFIX.__add__))
def test_other_text_is_no_invite(text):
    with pytest.raises(FlocateError):
        Invitation.parse(text)


def test_a_newer_invite_asks_for_an_upgrade():
    with pytest.raises(FlocateError, match="Upgrade"):
        Invitation.parse(INVITE.to_text().replace("flocate1", "flocate2"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_invite_file_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "invite").write_bytes(f"{INVITE.to_text()}\r\n".encode(encoding))
    assert read_invite(tmp_path / "invite") == INVITE


def test_a_request_needs_both_the_invite_and_the_keys_that_it_names():
    def opened(secret, author):
        return invites.open_request(invites.seal(REQUEST, secret, author), INVITE.secret)

    assert opened(INVITE.secret, DEVICE) == REQUEST
    assert opened(INVITE.secret, STRANGER) is None
    known_to_the_broker = bytes.fromhex(invites.invite_password(INVITE.secret))
    assert opened(known_to_the_broker, DEVICE) is None


def test_only_the_site_can_answer_and_only_to_the_request():
    def opened(request, author):
        sealed = invites.seal(Answer(request, "pi"), INVITE.secret, author)
        return invites.open_answer(sealed, INVITE, REQUEST)

    assert opened(REQUEST, SITE) == Answer(REQUEST, "pi")
    assert opened(REQUEST, STRANGER) is None  # another holder of a batch's invite
    assert opened(Request(STRANGER.public, REQUEST.nonce), SITE) is None
    assert opened(Request(DEVICE.public, b"an earlier try"), SITE) is None


@given(st.integers(0, 200), st.binary(max_size=4))
def test_an_altered_request_is_ignored(start, patch):
    sealed = invites.seal(REQUEST, INVITE.secret, DEVICE)
    assert invites.open_request(sealed[:start] + patch, INVITE.secret) is None
