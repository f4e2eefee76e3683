"""A device's folder, and the site that it belongs to."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flocate_agent.federation.membership import Membership

OWN_FRAME = "own"


def device_folder(home: Path) -> Path:
    return home / "device"


def membership_of(folder: Path) -> "Membership | None":
    """Cheap to call, and the same object for as long as the file stays the same."""
    try:
        status = (folder / "membership").stat()
    except FileNotFoundError:
        return None
    return _load(folder, status.st_ino, status.st_mtime_ns)


@lru_cache(maxsize=16)
def _load(folder: Path, *_version: int) -> "Membership | None":
    from flocate_agent.federation.membership import Membership  # brings in the cryptography

    membership = Membership.load(folder)
    return membership if membership and membership.role == "device" else None


def frame_of(membership: "Membership | None") -> str:
    """Names the frame that new positions are in: the site's after joining, else the device's."""
    return membership.site_public.hex()[:32] if membership else OWN_FRAME
