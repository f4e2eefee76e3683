"""A site's topics, and the one table of who may use them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

Role = Literal["coordinator", "edge", "device", "invite"]
Access = Literal["read", "write"]


@dataclass(frozen=True)
class Topics:
    """Everything lies under the site's id, so any number of sites can share a broker."""

    site_id: str

    def up(self, summer: str, sender: str) -> str:
        """To whoever sums the sender's group: "site", or an edge's id."""
        return self._topic("up", summer, sender)

    def down(self, receiver: str) -> str:
        return self._topic("down", receiver)

    @property
    def members(self) -> str:
        """To every device that trains."""
        return self._topic("members")

    @property
    def everyone(self) -> str:
        return self._topic("everyone")

    def fix(self, device: str) -> str:
        return self._topic("fix", device)

    def request(self, invite: str) -> str:
        return self._topic("request", invite)

    def answer(self, invite: str) -> str:
        return self._topic("answer", invite)

    @staticmethod
    def sender(topic: str) -> str:
        """Who wrote to an `up`, `fix` or `request` topic."""
        return topic.rpartition("/")[2]

    def rules(self, role: Role, me: str) -> Iterator[tuple[Access, str]]:
        """All that the holder of an id may do. Whatever is not listed is refused."""
        table: list[tuple[str, Access, set[Role]]] = [
            (self._topic("#"), "read", {"coordinator"}),
            (self._topic("#"), "write", {"coordinator"}),
            (self.up("+", me), "write", {"device", "edge"}),
            (self.down(me), "read", {"device", "edge"}),
            (self.members, "read", {"device", "edge"}),
            (self.everyone, "read", {"device", "edge"}),
            (self.fix(me), "write", {"device"}),
            (self.up(me, "+"), "read", {"edge"}),
            (self.down("+"), "write", {"edge"}),
            (self.request(me), "write", {"invite"}),
            (self.answer(me), "read", {"invite"}),
        ]
        return ((access, topic) for topic, access, roles in table if role in roles)

    def _topic(self, *levels: str) -> str:
        return "/".join(("flocate", self.site_id, *levels))
