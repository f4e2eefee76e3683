from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from flocate import wire
from flocate.errors import FlocateError
from flocate.protocol import messages
from flocate.protocol.fleet import Question
from flocate.protocol.identity import Identity
from flocate.protocol.messages import Hello, Task, decode, encode

SENDER = Identity()
HELLO = Hello(b"12345678", 3, "0.1.0", note="", device_type='a "$" \n é')
SIGNED = encode(HELLO, SENDER)


def signed(body):
    return body + SENDER.sign(body)


def test_messages_come_back_as_they_were():
    assert decode(SIGNED, SENDER.public) == HELLO
    question = Question("kind", ((3, 1),), {"weights": np.arange(6, dtype="f4").reshape(2, 3)})
    task = decode(encode(Task(b"id", question, b"", 3, b""), SENDER), SENDER.public)
    assert task.question.layout == ((3, 1),)
    assert np.array_equal(task.question.params["weights"], question.params["weights"])


@given(st.integers(0, len(SIGNED) - 1), st.integers(1, 255))
def test_any_changed_byte_is_refused(position, flip):
    changed = bytearray(SIGNED)
    changed[position] ^= flip
    with pytest.raises(FlocateError, match="signature"):
        decode(bytes(changed), SENDER.public)


def test_another_senders_message_is_refused():
    with pytest.raises(FlocateError, match="signature"):
        decode(SIGNED, Identity().public)


def test_another_version_is_named():
    with pytest.raises(messages.OtherVersionError, match="protocol 2"):
        decode(signed(b"\x02anything"), SENDER.public)


plain = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=4) | st.binary(max_size=4),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("ab", max_size=1), inner),
    max_leaves=6,
)


@given(st.sampled_from(list(vars(HELLO))), plain)
def test_a_genuine_sender_cannot_slip_in_a_wrong_type(key, value):
    data = signed(bytes([messages.VERSION]) + wire.pack(["Hello", vars(HELLO) | {key: value}]))
    with suppress(FlocateError):
        hello = decode(data, SENDER.public)
        assert isinstance(getattr(hello, key), Hello.__annotations__[key])


@given(st.binary(max_size=60) | plain.map(wire.pack))
def test_signed_nonsense_is_refused(body):
    with pytest.raises(FlocateError):
        decode(signed(bytes([messages.VERSION]) + body), SENDER.public)
