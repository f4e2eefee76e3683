"""What taking part in a site needs from the rest of the device."""

from collections.abc import Sequence
from typing import Protocol

from flocate.scans.scan import Scan
from flocate.site import Site


class Host(Protocol):
    @property
    def suffix(self) -> str:
        """The kind of model that this device runs."""

    def survey(self) -> Sequence[Scan]:
        """The scans to contribute: none, once the owner has withdrawn them."""

    def obstacle(self) -> str | None:
        """Why the device should not train now, if there is a reason."""

    def model(self) -> bytes | None: ...

    def install(self, model: bytes) -> None:
        """Start using a model from the site, or raise FlocateError and keep the last."""

    def site(self) -> Site: ...

    def set_site(self, site: Site) -> None: ...

    def image(self, sha256: str) -> bytes | None: ...

    def put_image(self, image: bytes) -> object: ...
