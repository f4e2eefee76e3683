"""Logins, and their access rules written out for Mosquitto, NATS, or a person."""

import base64
import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field

from flocate_broker.topics import Access, Role, Topics

_ITERATIONS = 101  # Mosquitto's own; the passwords are 256 random bits, and need no stretching


@dataclass(frozen=True)
class Account:
    username: str
    role: Role
    id: str  # of the device, edge or invite
    password: str = field(default="", repr=False)  # empty on a broker that someone else runs


def mosquitto_passwords(accounts: Iterable[Account]) -> str:
    lines = []
    for account in accounts:
        salt = hashlib.sha256(account.username.encode()).digest()[:12]
        digest = hashlib.pbkdf2_hmac("sha512", account.password.encode(), salt, _ITERATIONS)
        salt_text, digest_text = (base64.b64encode(part).decode() for part in (salt, digest))
        lines.append(f"{account.username}:$7${_ITERATIONS}${salt_text}${digest_text}\n")
    return "".join(lines)


def mosquitto_rules(topics: Topics, accounts: Iterable[Account]) -> str:
    """An `acl_file`. It reads well enough to be copied into any other broker's rules."""
    return "\n".join(
        f"user {username}\n" + "".join(f"topic {access} {topic}\n" for access, topic in rules)
        for username, rules in _by_username(topics, accounts).items()
    )


def nats_rules(topics: Topics, accounts: Iterable[Account]) -> str:
    """A variable for each user's `permissions`, in the subjects to which NATS maps topics."""
    subject = str.maketrans("/+#", ".*>")
    lines = []
    for number, (username, rules) in enumerate(_by_username(topics, accounts).items(), 1):
        permissions = {
            verb: [topic.translate(subject) for access, topic in rules if access == wanted]
            for verb, wanted in (("publish", "write"), ("subscribe", "read"))
        }
        lines.append(f"# {username}\nFLOCATE_{number} = {json.dumps(permissions)}\n")
    return "".join(lines)


def _by_username(
    topics: Topics, accounts: Iterable[Account]
) -> dict[str, list[tuple[Access, str]]]:
    rules: dict[str, list[tuple[Access, str]]] = {}
    for account in accounts:
        rules.setdefault(account.username, []).extend(topics.rules(account.role, account.id))
    return rules
