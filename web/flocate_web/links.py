"""The link that opens a page: its lasting token, the address that a phone can reach, a QR code."""

import io
import re
import secrets
from pathlib import Path

from flocate.storage import write_whole
from flocate_web.server import Server

_WIRELESS = re.compile("^wl|wi-?fi|wireless", re.IGNORECASE)
_VIRTUAL = ("docker", "br-", "veth", "virbr", "cni", "lxc")


def lasting_token(path: Path) -> str:
    """The token kept in a file, so that bookmarks outlive a restart. Delete it for a new one."""
    if not path.exists() or not path.read_text().strip():
        write_whole(path, secrets.token_hex(16).encode())
    return path.read_text().strip()


def network_urls(server: Server) -> list[str]:
    """The links for other machines, likeliest first; none if the server is on loopback alone."""
    if server.host.startswith("127.") or server.host in ("localhost", "::1"):
        return []
    hosts = own_addresses() if server.host in ("0.0.0.0", "::") else [server.host]
    return [server.url_at(host) for host in hosts]


def announcement(server: Server) -> str:
    """The link for a terminal, under a QR code if a phone could open it."""
    urls = network_urls(server)
    return terminal_qr(urls[0]) + "\n".join(urls) if urls else server.url


def terminal_qr(text: str) -> str:
    import segno

    drawing = io.StringIO()
    segno.make_qr(text).terminal(drawing, compact=True, border=2)
    return drawing.getvalue()


def image_qr(text: str) -> str | None:
    """A data: URL for an <img>, unless the text is too long for a QR code."""
    import segno

    try:
        return segno.make_qr(text).svg_data_uri(light="white", omitsize=True)
    except segno.DataOverflowError:
        return None


def own_addresses() -> list[str]:
    """This machine's IPv4 addresses, WiFi first, since that is where a phone is."""
    import ifaddr

    adapters = sorted(ifaddr.get_adapters(), key=lambda one: not _WIRELESS.search(one.nice_name))
    return [
        address.ip
        for adapter in adapters
        if not adapter.nice_name.startswith(_VIRTUAL)
        for address in adapter.ips
        if isinstance(address.ip, str) and not address.ip.startswith("127.")
    ]
