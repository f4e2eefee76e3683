"""A device's folder, and the site that it belongs to."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from flocate_agent.federation.membership import Membership

OWN_FRAME = "own"


def device_folder(home: Path) -> Path:
    return home / "device"


def membership_of(folder: Path) -> "Membership | None":
    return None


def frame_of(membership: "Membership | None") -> str:
    """Names the frame that new positions are in: the site's after joining, else the device's."""
    return membership.site_public.hex()[:32] if membership else OWN_FRAME
