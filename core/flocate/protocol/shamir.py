"""Shamir's secret sharing (Communications of the ACM 22(11), 1979), modulo 2^255 − 19."""

import secrets
from collections.abc import Mapping
from functools import lru_cache
from math import prod

SECRET_BYTES = 32
_PRIME = 2**255 - 19


def new_secret() -> bytes:
    return _encode(secrets.randbelow(_PRIME))


def split(secret: bytes, holders: int, threshold: int) -> list[bytes]:
    """One share per holder; any `threshold` of them give the secret, and fewer give nothing."""
    coefficients = [secrets.randbelow(_PRIME) for _ in range(threshold - 1)]
    coefficients.append(int.from_bytes(secret, "little"))
    shares = []
    for x in range(1, holders + 1):
        y = 0
        for coefficient in coefficients:
            y = y * x + coefficient
        shares.append(_encode(y))
    return shares


def combine(shares: Mapping[int, bytes]) -> bytes:
    """The secret, from shares by their holders' numbers, counted from 0."""
    terms = zip(_lagrange(tuple(shares)), shares.values(), strict=True)
    return _encode(sum(weight * int.from_bytes(share, "little") for weight, share in terms))


@lru_cache(maxsize=8)
def _lagrange(holders: tuple[int, ...]) -> list[int]:
    return [
        prod(other + 1 for other in holders if other != holder)
        * pow(prod(other - holder for other in holders if other != holder), -1, _PRIME)
        for holder in holders
    ]


def _encode(value: int) -> bytes:
    return (value % _PRIME).to_bytes(SECRET_BYTES, "little")
