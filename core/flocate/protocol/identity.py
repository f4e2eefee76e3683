"""Long-term keys. A site, a device and an edge aggregator each make their own."""

import hashlib
import os
from functools import lru_cache

from cryptography.exceptions import InvalidSignature, InvalidTag
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

SIGNATURE_BYTES = 64
_NONCE_BYTES = 12
SEAL_BYTES = _NONCE_BYTES + 16  # what sealing adds


class Identity:
    """An Ed25519 key that signs and an X25519 key that agrees secrets, from 64 secret bytes."""

    def __init__(self, secret: bytes | None = None) -> None:
        self.secret = secret or os.urandom(64)
        self._signing = Ed25519PrivateKey.from_private_bytes(self.secret[:32])
        self.agreement = X25519PrivateKey.from_private_bytes(self.secret[32:])
        self.public = raw(self._signing.public_key()) + raw(self.agreement.public_key())
        self.id = id_of(self.public)
        self._channel = lru_cache(maxsize=4096)(self._open_channel)

    def sign(self, body: bytes) -> bytes:
        return self._signing.sign(hashlib.sha256(body).digest())

    def seal(self, peer: bytes, content: bytes, context: bytes) -> bytes:
        """Encrypt for the holder of the public keys `peer`, who must name the same context."""
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._channel(peer).encrypt(nonce, content, context + self.public)

    def unseal(self, peer: bytes, sealed: bytes, context: bytes) -> bytes | None:
        """What `peer` sealed, or None if it did not."""
        try:
            nonce, rest = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
            return self._channel(peer).decrypt(nonce, rest, context + peer)
        except (InvalidTag, ValueError):
            return None

    def _open_channel(self, peer: bytes) -> AESGCM:
        return AESGCM(agree(self.agreement, peer[32:], b"flocate channel"))


def agree(private: X25519PrivateKey, public: bytes, purpose: bytes) -> bytes:
    """A key that both sides can derive. Raises ValueError for an unusable public key."""
    shared = private.exchange(X25519PublicKey.from_public_bytes(public))
    return HKDF(SHA256(), 32, None, purpose).derive(shared)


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
