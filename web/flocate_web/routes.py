"""What a route is given and what it may give back.

A route table maps "METHOD /path" to a function of the request; a last step of * matches any name.
The function returns plain data or a dataclass (sent as JSON), a Response, or a generator, whose
items are streamed as lines of JSON. It yields None now and then while it waits, which sends a blank
line, and is closed once the client has gone. A FlocateError becomes {"error": message}.
"""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from io import BufferedIOBase
from pathlib import Path
from typing import Any, TypeVar

from flocate.errors import FlocateError

MOST_JSON_BYTES = 4_000_000

_CONTENT_TYPES = {
    ".html": "text/html; charset=utf-8",
    ".css": "text/css; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}

T = TypeVar("T")


class HttpError(FlocateError):
    """A refusal with another status than 400."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Request:
    path: str  # without the token
    query: dict[str, str]
    _source: BufferedIOBase
    unread: int  # bytes of the body

    @property
    def name(self) -> str:
        """The path's last step: what a * matched."""
        return self.path.rpartition("/")[2]

    def integer(self, key: str) -> int | None:
        """A whole number from the query, if it is there."""
        try:
            return int(self.query[key]) if key in self.query else None
        except ValueError:
            raise FlocateError(f"The {key} is not a whole number. Correct it.") from None

    def body(self, limit: int = MOST_JSON_BYTES) -> bytes:
        """Read the body, which can be done once."""
        if self.unread > limit:
            raise HttpError(413, f"That is more than {limit / 1e6:g} MB. Send something smaller.")
        body = self._source.read(self.unread)
        self.unread -= len(body)
        if self.unread:
            raise FlocateError("The request was cut short. Send it again.")
        return body

    def json(self) -> Any:
        return parse_json(self.body() or b"{}")

    def record(self, kind: type[T], key: str | None = None) -> T:
        """The JSON in the body, or under a key of the query, as `kind`, strictly."""
        from flocate.records import from_plain

        return from_plain(parse_json(self.query[key]) if key else self.json(), kind, "The request")


@dataclass(frozen=True)
class Response:
    body: bytes
    content_type: str = "application/json"
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


Routes = Mapping[str, Callable[[Request], Any]]


def parse_json(text: str | bytes) -> Any:
    def refuse(constant: str) -> None:
        raise ValueError(f"{constant} is not a number")

    try:
        return json.loads(text, parse_constant=refuse)
    except (ValueError, RecursionError) as error:
        raise FlocateError(f"The request is not JSON ({error}). Correct it.") from None


def to_json(data: Any) -> bytes:
    """Plain data, in which dataclasses and NumPy values may stand anywhere."""

    def plain(value: Any) -> Any:
        if hasattr(value, "tolist"):
            return value.tolist()
        return {one.name: getattr(value, one.name) for one in fields(value)}

    return json.dumps(data, default=plain, separators=(",", ":"), allow_nan=False).encode()


def page(folder: Path) -> Routes:
    """Serve a page's files, with its index.html at /, and the shared ones under /shared/."""

    def serve(path: Path) -> Callable[[Request], Response]:
        return lambda _: Response(path.read_bytes(), _CONTENT_TYPES[path.suffix])

    folders = {"/": folder, "/shared/": Path(__file__).with_name("shared")}
    return {"GET /": serve(folder / "index.html")} | {
        f"GET {prefix}{path.name}": serve(path)
        for prefix, source in folders.items()
        for path in source.glob("*")
        if path.suffix in _CONTENT_TYPES
    }
