"""How a link gets through: which address next, how long to wait, and what went wrong in words."""

import random
import socket
import ssl
from collections.abc import Iterator
from dataclasses import replace

from flocate.errors import FlocateError
from flocate_broker import discovery
from flocate_broker.endpoint import Address, Endpoint

FIRST_PAUSE_SECONDS = 0.2  # a restarted broker is back in about this long
LONGEST_PAUSE_SECONDS = 15.0  # a thousand devices then knock about a hundred times a second


def pause(failures: int) -> float:
    """Capped exponential back-off, jittered so that a fleet does not return all at once."""
    ceiling = min(FIRST_PAUSE_SECONDS * 1.6 ** min(failures, 20), LONGEST_PAUSE_SECONDS)
    return random.uniform(ceiling / 4, ceiling)


def candidates(endpoint: Endpoint, last_good: Address | None) -> Iterator[Address]:
    """Every address worth one try, likeliest first. The network is asked only if that one fails."""
    listed = endpoint.addresses
    if not endpoint.site_public:
        random.shuffle(listed)  # spreads a fleet over a cluster's nodes
    first = last_good or listed[0]
    yield first
    if endpoint.site_public and not endpoint.loopback:
        hosts = discovery.find(endpoint.site_public, first.port)
        listed[:0] = [replace(first, host=host) for host in hosts]
    yield from (address for address in dict.fromkeys(listed) if address != first)


def site_anchor(site_public: bytes) -> str:
    """X.509 is slow and large to import, so a member keeps this as its endpoint's `ca`."""
    from flocate_broker.authority import trust_anchor

    return trust_anchor(site_public)


def tls_context(endpoint: Endpoint) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    if endpoint.site_public:
        context.check_hostname = False  # the site certifies its broker, and nothing else
        context.load_verify_locations(cadata=endpoint.ca or site_anchor(endpoint.site_public))
    elif endpoint.ca:
        try:
            context.load_verify_locations(cadata=endpoint.ca)
        except (ssl.SSLError, TypeError):
            raise FlocateError(
                "the broker's authority is not a certificate. Give it in PEM form."
            ) from None
    else:
        context.load_default_certs()
    return context


def describe(error: OSError) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"has a certificate that is not trusted ({error.verify_message})"
    if isinstance(error, ssl.SSLError):
        return "did not complete a TLS handshake"
    if isinstance(error, socket.gaierror):
        return "has a name that cannot be found"
    if isinstance(error, TimeoutError):
        return "does not answer"
    return f"cannot be reached ({error.strerror or error})"
