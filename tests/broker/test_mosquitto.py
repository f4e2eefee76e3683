"""Keeping the site's own broker running, and finding it again."""

import os
import shutil
import socket
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
from cryptography import x509

from flocate.errors import FlocateError
from flocate.protocol.identity import Identity
from flocate_broker import authority, discovery, processes
from flocate_broker.accounts import Account
from flocate_broker.link import Endpoint
from flocate_broker.mosquitto import Mosquitto
from flocate_coordinator.home import SiteHome
from tests.broker.brokers import wait_until

pytestmark = pytest.mark.usefixtures("needs_mosquitto")

SERVE = """
import pathlib, sys
from flocate_coordinator.home import SiteHome
with SiteHome.open(pathlib.Path(sys.argv[1])).broker():
    print("up", flush=True)
    sys.stdin.read()
"""


def port_is_free(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) != 0


def test_a_broker_that_dies_is_started_again_and_never_as_root(tmp_path, connect):
    site, port = Identity(), processes.free_port()
    accounts = [Account("user", "coordinator", site.id, "password")]
    with Mosquitto(tmp_path / "broker", site, "127.0.0.1", port, lambda: accounts) as broker:
        link = connect(Endpoint(f"mqtts://user:password@127.0.0.1:{port}", site_public=site.public))
        broker.process.kill()
        wait_until(lambda: link.connections == 2)
        if sys.platform == "linux":
            assert "\nUid:\t0" not in Path(f"/proc/{broker.process.pid}/status").read_text()
    assert port_is_free(port)


def test_one_serve_at_a_time_and_no_orphan_after_kill_9(tmp_path):
    home = SiteHome.create(tmp_path / "site")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", SERVE, home.path], **pipes) as serve:
        assert serve.stdout.readline() == b"up\n"
        with pytest.raises(FlocateError, match="being served already"), home.broker():
            pass
        serve.kill()
    with home.broker():
        assert not port_is_free(home.settings.broker.port)


def test_a_port_in_use_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("flocate_broker.mosquitto.PORT_SECONDS", 0)
    home = SiteHome.create(tmp_path / "site")
    taken = socket.create_server(("127.0.0.1", home.settings.broker.port))
    with taken, pytest.raises(FlocateError, match=r"in use.*broker\.port"), home.broker():
        pass


def test_a_missing_or_failing_mosquitto_is_explained(tmp_path, monkeypatch):
    home = SiteHome.create(tmp_path / "site")
    monkeypatch.setattr(processes, "find_program", lambda _: None)
    with pytest.raises(FlocateError, match="apt install mosquitto"), home.broker():
        pass
    monkeypatch.setattr(processes, "find_program", lambda _: shutil.which("cat"))  # it has no -c
    with pytest.raises(FlocateError, match=r"did not start: .*cat"), home.broker():
        pass


def test_certificates_hold_for_a_clock_that_starts_in_1970():
    site = Identity()
    for pem in (authority.certify_broker(site)[1], authority.trust_anchor(site.public).encode()):
        certificate = x509.load_pem_x509_certificate(pem)
        assert certificate.not_valid_before_utc.timestamp() < 0
        assert certificate.not_valid_after_utc.year > datetime.now().year + 100


def test_a_beacon_answers_only_for_its_own_site():
    site, port = Identity().public, processes.free_port()
    with discovery.beacon(site, "127.0.0.1", port):
        assert wait_until(lambda: discovery.find(site, port, "127.0.0.1")) == ["127.0.0.1"]
        assert discovery.find(Identity().public, port, "127.0.0.1") == []


def can_make_networks():
    tools = all(map(processes.find_program, ["unshare", "nsenter", "ip"]))
    return tools and os.geteuid() == 0 and subprocess.call(["unshare", "--net", "true"]) == 0


@pytest.mark.skipif(not can_make_networks(), reason="network namespaces need root and iproute2")
def test_a_device_finds_a_site_whose_address_has_changed(tmp_path):
    """In two new network namespaces, joined to each other and to nothing else."""
    script = Path(__file__).with_name("moving_site.py")
    command = ["unshare", "--net", "--uts", sys.executable, script, "site", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert result.stdout.splitlines() == ["found at 192.0.2.1", "found at 192.0.2.77"], (
        result.stderr
    )
