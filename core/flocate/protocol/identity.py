"""Long-term keys. A site, a device and an edge aggregator each make their own."""

import hashlib
import os

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

SIGNATURE_BYTES = 64


class Identity:
    """An Ed25519 key that signs and an X25519 key that agrees secrets, from 64 secret bytes."""

    def __init__(self, secret: bytes | None = None) -> None:
        self.secret = secret or os.urandom(64)
        self._signing = Ed25519PrivateKey.from_private_bytes(self.secret[:32])
        self.agreement = X25519PrivateKey.from_private_bytes(self.secret[32:])
        self.public = raw(self._signing.public_key()) + raw(self.agreement.public_key())
        self.id = id_of(self.public)

    def sign(self, body: bytes) -> bytes:
        return self._signing.sign(hashlib.sha256(body).digest())


def raw(key: Ed25519PublicKey | X25519PublicKey) -> bytes:
    return key.public_bytes(Encoding.Raw, PublicFormat.Raw)


def id_of(public: bytes) -> str:
    """A name that follows from the keys, and is safe in topics and file names."""
    return hashlib.sha256(public).hexdigest()[:20]


def signed_by(public: bytes, body: bytes | memoryview, signature: bytes) -> bool:
    try:
        key = Ed25519PublicKey.from_public_bytes(public[:32])
        key.verify(signature, hashlib.sha256(body).digest())
    except (InvalidSignature, ValueError):
        return False
    return True
