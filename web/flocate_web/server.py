"""A small threaded HTTP server that answers nobody without its token.

The token is the first step of the path, so a page's relative links all carry it, and so does an
app that can only be given a base URL. There is no cookie for another site, or another port of this
machine, to ride on. Programs may send `Authorization: Bearer TOKEN` instead.
"""

import hmac
import logging
import secrets
import socket
import threading
from collections.abc import Generator, Mapping
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qsl, unquote

from flocate.errors import FlocateError
from flocate_web.routes import HttpError, Request, Response, Routes, to_json

MOST_CONNECTIONS = 256  # a browser opens six, and each FIND3 phone one
IDLE_SECONDS = 30

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; object-src 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

log = logging.getLogger(__name__)


class Server:
    """Listens from construction; serves inside `with`, or between `start` and `close`.

    `guests` gives further tokens, each good only for routes of its own.
    """

    def __init__(
        self,
        routes: Routes,
        host: str = "127.0.0.1",
        port: int = 0,
        token: str | None = None,
        guests: Mapping[str, Routes] | None = None,
    ) -> None:
        self.token = token or secrets.token_hex(16)  # lower case: the FIND3 app lowers its URL
        try:
            self._listener = _Listener(host, port, {**(guests or {}), self.token: routes})
        except (OSError, OverflowError) as error:
            raise FlocateError(
                f"Cannot listen on {host} port {port}: {error}. Stop what uses that port, "
                "or choose another host or port."
            ) from None
        self.host = host
        self.port: int = self._listener.server_address[1]
        self._thread = threading.Thread(
            target=self._listener.serve_forever, name="web", daemon=True
        )

    @property
    def url(self) -> str:
        """The link for this machine, token included. It ends in a slash."""
        return self.url_at({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host))

    def url_at(self, host: str) -> str:
        return f"http://{f'[{host}]' if ':' in host else host}:{self.port}/{self.token}/"

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        if self._thread.is_alive():
            with suppress(OSError):  # wakes the accepting thread now, where the system allows it
                self._listener.socket.shutdown(socket.SHUT_RDWR)
            self._listener.shutdown()
        self._listener.server_close()
        for connection in self._listener.connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def __enter__(self) -> "Server":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Listener(ThreadingTCPServer):
    allow_reuse_address = not hasattr(socket, "SO_EXCLUSIVEADDRUSE")  # Windows would share the port
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, host: str, port: int, tables: Mapping[str, Routes]) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.tables = tables  # by token
        self.connections: set[socket.socket] = set()
        super().__init__((host, port), _Handler)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        self.connections.add(request)
        return len(self.connections) <= MOST_CONNECTIONS

    def close_request(self, request: Any) -> None:
        self.connections.discard(request)
        request.close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    timeout = IDLE_SECONDS
    disable_nagle_algorithm = True
    server: _Listener

    def handle(self) -> None:
        with suppress(OSError):  # the client has gone
            super().handle()

    def log_message(self, format: str, *args: Any) -> None:
        """Nothing is logged, since paths hold the token."""

    def _serve(self) -> None:
        request = None
        try:
            token, request = self._admit()
            answer = self._route(token, request)
            if not isinstance(answer, Response | Generator):
                answer = Response(to_json({} if answer is None else answer))
        except FlocateError as error:
            status = error.status if isinstance(error, HttpError) else 400
            answer = Response(to_json({"error": str(error)}), status=status)
        except Exception:
            log.exception("A request failed")
            failure = {"error": "flocate failed to answer. Its log has the cause."}
            answer = Response(to_json(failure), status=500)
        if request is None or request.unread:
            self.close_connection = True
        if isinstance(answer, Generator):
            self._stream(answer)
        else:
            self._send_head(answer, {"Content-Length": str(len(answer.body))})
            self.wfile.write(answer.body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _admit(self) -> tuple[str, Request]:
        path, _, query = self.path.partition("?")
        first, slash, rest = path[1:].partition("/")
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if self._is_token(first):
            token, path = first, slash + rest
        elif not self._is_token(token):
            raise HttpError(401, "The token is missing or wrong. Open the whole printed link.")
        origin = self.headers.get("Origin")
        fetched_by = self.headers.get("Sec-Fetch-Site")
        if self.command == "GET":
            foreign = fetched_by == "cross-site" and self.headers["Sec-Fetch-Mode"] != "navigate"
        elif fetched_by:
            foreign = fetched_by != "same-origin"
        else:  # browsers send Sec-Fetch-Site only over HTTPS and to loopback
            foreign = origin is not None and origin.partition("://")[2] != self.headers["Host"]
        if foreign:
            raise HttpError(403, "Other sites may not call this one. Open the printed link.")
        length = self.headers.get("Content-Length", "0")
        if "Transfer-Encoding" in self.headers or not (length.isdecimal() and len(length) < 20):
            raise HttpError(411, "The body's length is not given. Send a Content-Length header.")
        return token, Request(unquote(path), dict(parse_qsl(query)), self.rfile, int(length))

    def _is_token(self, offered: str) -> bool:
        return any(hmac.compare_digest(offered.encode(), t.encode()) for t in self.server.tables)

    def _route(self, token: str, request: Request) -> Any:
        if not request.path:  # without the slash, relative links would lose the token
            return Response(b"", status=308, headers={"Location": f"{token}/"})
        key = f"{self.command} /{request.path.lstrip('/')}"
        routes = self.server.tables[token]
        handler = routes.get(key) or routes.get(f"{key.rpartition('/')[0]}/*")
        if handler is None:
            raise HttpError(404, f"There is no {key[:100]!r} here. Check the method and the path.")
        return handler(request)

    def _stream(self, items: Generator[Any, None, None]) -> None:
        self.close_connection = True
        with closing(items):
            self._send_head(Response(b"", "application/x-ndjson"), {})
            for item in items:
                self.wfile.write(b"\n" if item is None else to_json(item) + b"\n")

    def _send_head(self, response: Response, more: dict[str, str]) -> None:
        self.send_response_only(response.status)
        headers = {**_HEADERS, "Content-Type": response.content_type, **response.headers, **more}
        for name, value in headers.items():
            self.send_header(name, value)
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
