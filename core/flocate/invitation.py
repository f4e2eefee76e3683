"""Invites, and the one exchange that turns an invite into a membership.

An invite reaches the device by hand. It holds the site's public key and a secret, and the broker
sees neither the secret nor anything from which it follows. The device's request is sealed with the
secret, so the broker cannot enrol keys of its own; the site's answer is signed, and names the
request, so nobody else can give or redirect it.
"""

import base64
import json
import os
import zlib
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF

from flocate import records, wire
from flocate.errors import FlocateError
from flocate.protocol.identity import SIGNATURE_BYTES, Identity, signed_by

PREFIX = "flocate1:"  # the digit is the version, of the text and of the exchange
MAX_TEXT = 32_000  # characters; an invite has about 300, or 2,000 with a certificate
MAX_MESSAGE = 4_000  # bytes; a request or an answer has about 300

MemberRole = Literal["device", "edge"]
T = TypeVar("T")


@dataclass(frozen=True)
class Request:
    public: bytes  # the device's keys
    nonce: bytes


@dataclass(frozen=True)
class Answer:
    request: Request
    name: str  # what the site will call the device
    refusal: str | None = None


@dataclass(frozen=True)
class Invitation:
    site_public: bytes
    secret: bytes = field(repr=False)
    site: str  # its name
    url: str  # as `Endpoint` takes it
    role: MemberRole = "device"
    # On the site's own broker, trust and logins follow from the keys. Any other needs these.
    own_broker: bool = True
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    ca: str | None = field(default=None, repr=False)

    @property
    def id(self) -> str:
        return invite_id(self.secret)

    def to_text(self) -> str:
        details = {
            key: value
            for key, value in records.to_plain(self).items()
            if not isinstance(value, bytes) and value != getattr(Invitation, key, None)
        }
        body = self.site_public + self.secret + json.dumps(details, separators=(",", ":")).encode()
        return PREFIX + base64.urlsafe_b64encode(_checksum(body) + body).decode().rstrip("=")

    @staticmethod
    def parse(text: str) -> "Invitation":
        """Forgives what mail and editors add: line breaks, spaces, quotes, a byte-order mark."""
        label, _, code = "".join(text[:MAX_TEXT].split()).strip("\ufeff'\"<>`").partition(":")
        label = label.lower()  # a phone's keyboard capitalises it
        if f"{label}:" != PREFIX:
            if label.startswith("flocate") and label[7:].isdigit():
                raise FlocateError(
                    "this invite is from a newer flocate. Upgrade flocate to use it."
                )
            raise FlocateError(
                f"this is not an invite: one starts with {PREFIX!r}. Get one from `flocate invite`."
            )
        try:
            data = base64.urlsafe_b64decode(code + "==")
            if data[:4] == _checksum(data[4:]):
                details = json.loads(data[84:]) | {"site_public": data[4:68], "secret": data[68:84]}
                return records.from_plain(details, Invitation, "invite")
        except (ValueError, TypeError, RecursionError, FlocateError):
            pass
        raise FlocateError("this invite is cut short or mistyped. Copy all of it again.")


def new_secret() -> bytes:
    return os.urandom(16)


def invite_id(secret: bytes) -> str:
    return _derive(secret, b"invite id").hex()[:20]


def invite_password(secret: bytes) -> str:
    """What an invite's holder shows the site's own broker, in order to ask at all."""
    return _derive(secret, b"invite password").hex()


def member_password(me: Identity, other_public: bytes) -> str:
    """A member's password at the site's own broker. Both sides work it out, so it is never sent."""
    agreed = me.agreement.exchange(X25519PublicKey.from_public_bytes(other_public[32:]))
    return _derive(agreed, b"member password").hex()


def seal(message: Request | Answer, secret: bytes, author: Identity) -> bytes:
    kind, nonce = type(message), os.urandom(12)
    body = wire.pack(records.to_plain(message))
    signature = author.sign(_signed(kind, secret, body))
    return nonce + _cipher(kind, secret).encrypt(nonce, signature + body, None)


def open_request(sealed: bytes, secret: bytes) -> Request | None:
    """None, unless its author holds both the invite and the keys that it names."""
    return _open(sealed, Request, secret, None)


def open_answer(sealed: bytes, invitation: Invitation, request: Request) -> Answer | None:
    """None, unless the site itself gave it, to this very request."""
    answer = _open(sealed, Answer, invitation.secret, invitation.site_public)
    return answer if answer and answer.request == request else None


def _open(sealed: bytes, kind: type[T], secret: bytes, author: bytes | None) -> T | None:
    try:
        plain = _cipher(kind, secret).decrypt(sealed[:12], sealed[12:], None)
        signature, body = plain[:SIGNATURE_BYTES], plain[SIGNATURE_BYTES:]
        data: Any = wire.unpack(body)
        message = records.from_plain(data, kind, "enrolment")
    except (InvalidTag, ValueError, FlocateError):
        return None
    signed = signed_by(author or data["public"], _signed(kind, secret, body), signature)
    return message if signed else None


def _signed(kind: type, secret: bytes, body: bytes) -> bytes:
    return f"{PREFIX}{kind.__name__} {invite_id(secret)}".encode() + body


def _cipher(kind: type, secret: bytes) -> ChaCha20Poly1305:
    return ChaCha20Poly1305(_derive(secret, kind.__name__.encode()))


def _derive(secret: bytes, purpose: bytes) -> bytes:
    return HKDF(SHA256(), 32, salt=None, info=PREFIX.encode() + purpose).derive(secret)


def _checksum(body: bytes) -> bytes:
    return zlib.crc32(body).to_bytes(4, "little")
