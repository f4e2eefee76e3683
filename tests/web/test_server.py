import socket
import stat
import subprocess
import sys
import threading
import time
import urllib.request
from dataclasses import dataclass

import pytest

from flocate.errors import FlocateError
from flocate_web import links
from flocate_web.routes import MOST_JSON_BYTES, page
from flocate_web.server import Server
from tests.web.client import call


@dataclass
class Greeting:
    name: str


@pytest.fixture
def server(tmp_path):
    (tmp_path / "index.html").write_text("<p>hello")
    (tmp_path / "secret.key").write_text("secret")
    posted, left = [], threading.Event()

    def count(_):
        try:
            yield {"n": 1}
            while True:
                time.sleep(0.01)
                yield None
        finally:
            left.set()

    routes = {
        **page(tmp_path),
        "GET /echo/*": lambda request: [request.name, request.query],
        "POST /greet": lambda request: posted.append(request.record(Greeting)),
        "GET /count": count,
        "GET /broken": lambda _: {}["private detail"],
    }
    with Server(routes, guests={"guest": {"GET /now": lambda _: 5}}) as server:
        server.posted, server.left = posted, left
        server.root = f"http://127.0.0.1:{server.port}/"
        yield server


def test_it_listens_on_loopback_with_a_fresh_token(server):
    assert server.url == f"http://127.0.0.1:{server.port}/{server.token}/"
    assert links.announcement(server) == server.url
    with Server({}) as other:
        assert other.token != server.token
        assert len(other.token) >= 32


@pytest.mark.parametrize("path", ["", "shared/base.css", "echo/a", "wrong/echo/a", "%C3%A9/"])
def test_nothing_is_served_without_the_token(server, path):
    for headers in ({}, {"Authorization": "Bearer "}, {"Authorization": "Bearer é"}):
        reply = call(server.root + path, headers=headers)
        assert reply.status == 401
        assert "link" in reply.data["error"]
    assert call(server.root + server.token[:-1] + "/" + path).status == 401


def test_the_token_may_be_in_the_path_or_a_header(server):
    assert call(server.url + "echo/caf%C3%A9?a=b").data == ["café", {"a": "b"}]
    bearer = {"Authorization": f"Bearer {server.token}"}
    assert call(server.root + "echo/x", headers=bearer).data == ["x", {}]


def test_a_link_that_lost_its_last_slash_still_opens(server):
    with urllib.request.urlopen(server.url[:-1]) as response:
        assert (response.url, response.read()) == (server.url, b"<p>hello")


def test_a_guest_reaches_only_its_own_routes(server):
    assert call(server.root + "guest/now").data == 5
    assert call(server.root + "guest/echo/a").status == 404
    assert server.token not in call(server.root + "guest").headers["Location"]


def test_pages_may_load_only_their_own_files(server):
    policy = call(server.url).headers["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "frame-ancestors 'none'" in policy
    for path in ("secret.key", "shared/../server.py", "shared/%2e%2e/server.py"):
        assert call(server.url + path).status == 404


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://example.org"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_cannot_post_even_with_the_token(server, headers):
    assert call(server.url + "greet", "POST", {"name": "a"}, headers).status == 403
    assert server.posted == []
    own = {"Origin": server.root[:-1]}
    assert call(server.url + "greet", "POST", {"name": "a"}, own).status == 200
    assert server.posted == [Greeting("a")]


def test_another_site_may_link_to_the_page_but_not_fetch_it(server):
    for mode, status in {"navigate": 200, "no-cors": 403}.items():
        headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": mode}
        assert call(server.url, headers=headers).status == status


@pytest.mark.parametrize(
    "body", [b"{", b"\xff", b'{"name": NaN}', b"[" * 100_000, b'{"name": 1}', b'{"nam": ""}', b"3"]
)
def test_a_bad_body_gets_a_one_line_error(server, body):
    reply = call(server.url + "greet", "POST", body)
    assert reply.status == 400
    assert reply.data["error"].startswith("The request")
    assert "\n" not in reply.data["error"]


@pytest.mark.parametrize(("length", "status"), [(MOST_JSON_BYTES + 1, 413), (-1, 411), ("x", 411)])
def test_a_bad_length_is_refused_before_any_body_is_read(server, length, status):
    assert call(server.url + "greet", "POST", headers={"Content-Length": length}).status == status


def test_a_fault_is_logged_and_not_shown(server, caplog):
    reply = call(server.url + "broken")
    assert reply.status == 500
    assert b"private" not in reply.body
    assert "private detail" in caplog.text
    assert server.token not in caplog.text


def test_a_stream_arrives_as_it_is_made_and_ends_with_its_client(server):
    with urllib.request.urlopen(server.url + "count") as response:
        assert response.readline() == b'{"n":1}\n'
    assert server.left.wait(30)


def test_closing_ends_streams(server):
    with urllib.request.urlopen(server.url + "count") as response:
        assert response.readline()
        server.close()
        assert not response.read().strip()
    assert server.left.wait(30)


def test_silent_connections_do_not_hold_up_others(server):
    with socket.create_connection(("127.0.0.1", server.port)):
        assert call(server.url).status == 200


def test_a_port_in_use_is_named(server):
    with pytest.raises(FlocateError, match=f"port {server.port}"):
        Server({}, port=server.port)


def test_a_lasting_token_is_private_and_lasts(tmp_path):
    path = tmp_path / "token"
    token = links.lasting_token(path)
    assert links.lasting_token(path) == token == token.lower()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    path.write_text("\n")
    assert len(links.lasting_token(path)) == len(token)


def test_a_link_for_a_phone_comes_with_a_qr_code(server):
    server.host = "pi.local"  # only printed; the server stays on loopback
    *code, link = links.announcement(server).splitlines()
    assert link == f"http://pi.local:{server.port}/{server.token}/"
    assert "█" in "".join(code)
    assert links.image_qr("x" * 5000) is None


def test_importing_the_server_loads_nothing_heavy():
    code = "import sys, flocate_web.plans, flocate_web.links; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "flocate_web.server" in loaded
    assert not {"numpy", "PIL", "pypdfium2", "segno", "yaml", "cattrs"} & set(loaded)
