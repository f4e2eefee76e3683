"""Signal quality, which each tool reckons in its own way, back to dBm."""

from collections.abc import Callable


def from_percent(quality: float) -> float:
    """Windows documents 0 as -100 dBm and 100 as -50 dBm; whereami uses it on Termux and macOS."""
    return quality / 2 - 100


def from_nmcli(quality: float) -> float:
    """The exact inverse of NetworkManager's scale, on which 100 is -40 dBm or stronger."""
    return 3 * quality // 5 - 100


def from_iwlist(quality: float) -> float:
    """The N of `Quality=N/70`."""
    return quality - 110


SCALES: dict[str, Callable[[float], float]] = {
    "percent": from_percent,
    "netsh": from_percent,
    "termux": from_percent,
    "macos": from_percent,
    "nmcli": from_nmcli,
    "iwlist": from_iwlist,
    "unsigned": lambda loss: -loss,  # dBm, written without the minus sign
}
