"""A site's folder: its key, its settings, its members, and the way to its broker."""

import re
import socket
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

from flocate import invitation, records, yaml_files
from flocate.errors import FlocateError
from flocate.invitation import Invitation
from flocate.protocol.identity import Identity
from flocate.storage import write_whole
from flocate_broker.accounts import Account
from flocate_broker.endpoint import EVERYWHERE, Address, Endpoint, local_host
from flocate_broker.topics import Topics
from flocate_coordinator.enrolment.registry import Login, Registry, check_name
from flocate_coordinator.settings import HOST_NAME, BrokerSettings, Settings

if TYPE_CHECKING:
    from flocate_coordinator.state import SiteState

KEY_FILE, SETTINGS_FILE = "site.key", "site.yaml"
MAX_ADDRESSES = 4  # in an invite; each that fails costs a device a few seconds


class SiteHome:
    def __init__(self, path: Path, identity: Identity, settings: Settings) -> None:
        self.path = path
        self.identity = identity
        self.settings = settings
        self.topics = Topics(identity.id)

    @classmethod
    def create(cls, path: Path, settings: Settings | None = None) -> "SiteHome":
        """With no settings, the site's broker is on loopback, at a free port."""
        from flocate.site import Site
        from flocate_broker.processes import free_port

        if (path / KEY_FILE).exists():
            raise FlocateError(
                f"there is a site in {path} already. Edit its {SETTINGS_FILE} to change it, "
                "or give another --home for a second site."
            )
        home = cls(path, Identity(), settings or Settings(broker=BrokerSettings(port=free_port())))
        check_name(home.settings.name)
        if url := home.settings.broker.url:
            _existing(url, home.settings.broker)  # refuses it before anything is written
        plain = records.to_plain(home.settings)
        text = yaml.safe_dump(plain, sort_keys=False, allow_unicode=True)
        write_whole(path / SETTINGS_FILE, text.encode())
        path.chmod(0o700)
        home.state.set_site(Site(frame=home.identity.id, name=home.settings.name))
        write_whole(path / KEY_FILE, home.identity.secret)
        return home

    @classmethod
    def open(cls, path: Path) -> "SiteHome":
        if not (path / KEY_FILE).exists():
            raise FlocateError(f"there is no site in {path}. Run `flocate init`, or give --home.")
        secret = (path / KEY_FILE).read_bytes()
        if len(secret) != 64:
            raise FlocateError(f"{path / KEY_FILE} is damaged. Restore it from a backup.")
        return cls(path, Identity(secret), yaml_files.load(path / SETTINGS_FILE, Settings))

    @cached_property
    def registry(self) -> Registry:
        return Registry(self.path / "registry.db", self._draft_invitation)

    @cached_property
    def state(self) -> "SiteState":
        from flocate_coordinator.state import SiteState  # `invite` and `revoke` do without it

        return SiteState(self.path / "state.db")

    @contextmanager
    def broker(self) -> Iterator[Endpoint]:
        """Run the site's own broker, unless it uses another. Gives the coordinator's endpoint."""
        with self._alone(), nullcontext() if self.settings.broker.url else self._mosquitto():
            yield self.endpoint()

    def endpoint(self) -> Endpoint:
        """How the coordinator reaches the broker."""
        broker, site = self.settings.broker, self.identity
        if not broker.url:
            url = _tls_urls([local_host(broker.listen)], broker.port)
            return Endpoint(url, site.id, self._password(site.public), site_public=site.public)
        ca = (self.path / broker.ca).read_text(errors="replace") if broker.ca else None
        return replace(_existing(broker.url, broker), ca=ca)

    def accounts(self, now: float) -> list[Account]:
        """Who may use the broker. On another's broker, passwords are its administrator's affair."""
        site, own = self.identity, not self.settings.broker.url
        members = [member for member in self.registry.devices() if not member.revoked]
        invites = [invite for invite in self.registry.invites() if invite.expires > now]
        if not own:
            return [
                Account(self.endpoint().username or "coordinator", "coordinator", site.id),
                *(Account(m.username or m.id, m.role, m.id) for m in members),
                *(Account(i.username or i.id, "invite", i.id) for i in invites),
            ]
        return [
            Account(site.id, "coordinator", site.id, self._password(site.public)),
            *(Account(m.id, m.role, m.id, self._password(m.public)) for m in members),
            *(Account(i.id, "invite", i.id, invitation.invite_password(i.secret)) for i in invites),
        ]

    def _password(self, public: bytes) -> str:
        return invitation.member_password(self.identity, public)

    def _mosquitto(self) -> AbstractContextManager[object]:
        from flocate_broker.mosquitto import Mosquitto

        broker = self.settings.broker
        watch = _AccountWatch(SiteHome(self.path, self.identity, self.settings))
        return Mosquitto(self.path / "broker", self.identity, broker.listen, broker.port, watch)

    def _draft_invitation(self, login: Login | None) -> Invitation:
        draft = Invitation(self.identity.public, invitation.new_secret(), self.settings.name, "")
        if not (broker := self.settings.broker).url:
            if login:
                raise FlocateError("the site's own broker needs no --login. Leave it out.")
            hosts = broker.addresses or (
                _this_machine() if broker.listen == EVERYWHERE else [broker.listen]
            )
            return replace(draft, url=_tls_urls(hosts, broker.port))
        endpoint = self.endpoint()
        if endpoint.username and (not login or login.username == endpoint.username):
            raise FlocateError(
                "a device needs a login of its own at this site's broker. Get one from the "
                "broker's administrator, and run `flocate invite NAME --login USER`."
            )
        draft = replace(draft, url=endpoint.url, own_broker=False, ca=endpoint.ca)
        return replace(draft, username=login.username, password=login.password) if login else draft

    @contextmanager
    def _alone(self) -> Iterator[None]:
        """The lock goes with the process, so a crash leaves none behind."""
        import fcntl  # not on Windows, where `simulate` still has a site

        with (self.path / "serve.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise FlocateError(
                    f"the site in {self.path} is being served already. Stop that one first."
                ) from None
            yield


class _AccountWatch:
    """The accounts, worked out again only when the registry changes or an invite expires."""

    def __init__(self, home: SiteHome) -> None:
        self._home = home  # with its own connection to the registry, so `changed` is its own too
        self._accounts: list[Account] = []
        self._good_until = 0.0

    def __call__(self) -> list[Account]:
        registry, now = self._home.registry, time.time()
        if registry.changed() or now >= self._good_until:
            self._good_until = 0.0  # should this fail, the next call tries again
            self._accounts = self._home.accounts(now)
            expiries = [invite.expires for invite in registry.invites() if invite.expires > now]
            self._good_until = min(expiries, default=float("inf"))
        return self._accounts


def _existing(url: str, broker: BrokerSettings) -> Endpoint:
    endpoint = Endpoint(url, broker.username, broker.password)
    if not (endpoint.loopback or (endpoint.tls and endpoint.username)):
        raise FlocateError(
            "a broker on another machine needs TLS and a login. Give its URL as mqtts://USER@HOST."
        )
    return endpoint


def _this_machine() -> list[str]:
    """Its addresses; then its names, which outlast them; then loopback, for a device on it."""
    from flocate_web.links import own_addresses

    name = socket.gethostname()
    names = [name] if "." in name else [f"{name}.local", name]
    usable = [name for name in names if re.fullmatch(HOST_NAME, name)]
    return [*own_addresses()[:MAX_ADDRESSES], *usable, "127.0.0.1"]


def _tls_urls(hosts: list[str], port: int) -> str:
    return ",".join(str(Address(host, port, tls=True)) for host in hosts)
