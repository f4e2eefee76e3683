"""Scans, sites, models and their fitting, the round protocol and `Locator`."""

from typing import TYPE_CHECKING, Any

from flocate.errors import FlocateError
from flocate.fix import Fix

if TYPE_CHECKING:
    from flocate.locator import Locator

__version__ = "0.1.0"
__all__ = ["Fix", "FlocateError", "Locator"]


def __getattr__(name: str) -> Any:
    """Import NumPy only for those who ask for `Locator`, so that every command starts quickly."""
    if name != "Locator":
        raise AttributeError(f"module 'flocate' has no attribute {name!r}")
    from flocate.locator import Locator

    return Locator
