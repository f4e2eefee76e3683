"""TLS from the site's own key: it certifies the broker, and is all that a device needs to know."""

from datetime import datetime

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from flocate.protocol.identity import Identity, id_of

# A Pi has no clock of its own, and may wake in 1970. RFC 5280, 4.1.2.5 gives the date for "never".
_SINCE, _UNTIL = datetime(1960, 1, 1), datetime(9999, 12, 31, 23, 59, 59)


def certify_broker(site: Identity) -> tuple[bytes, bytes]:
    """A new key for the broker and its certificate, as PEM. The site's key stays with the site."""
    key = Ed25519PrivateKey.generate()
    certificate = _draft(site.public, "broker", key.public_key(), authority=False).sign(
        Ed25519PrivateKey.from_private_bytes(site.secret[:32]), None
    )
    return (
        key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
        certificate.public_bytes(Encoding.PEM),
    )


def trust_anchor(site_public: bytes) -> str:
    """The site's key in the form that TLS libraries take, as PEM.

    An anchor is only a name and a key (RFC 5280, 6.1.1), and its own signature is not checked.
    So a device can write it out for itself, which keeps invites short.
    """
    key = Ed25519PublicKey.from_public_bytes(site_public[:32])
    draft = _draft(site_public, id_of(site_public), key, authority=True)
    return draft.sign(Ed25519PrivateKey.generate(), None).public_bytes(Encoding.PEM).decode()


def _draft(
    site_public: bytes, subject: str, key: Ed25519PublicKey, authority: bool
) -> x509.CertificateBuilder:
    return (
        x509.CertificateBuilder()
        .issuer_name(x509.Name.from_rfc4514_string(f"CN=flocate {id_of(site_public)}"))
        .subject_name(x509.Name.from_rfc4514_string(f"CN=flocate {subject}"))
        .public_key(key)
        .serial_number(x509.random_serial_number())
        .not_valid_before(_SINCE)
        .not_valid_after(_UNTIL)
        .add_extension(x509.BasicConstraints(ca=authority, path_length=None), critical=True)
    )
