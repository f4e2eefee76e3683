import json
import os
import socket
import subprocess
import sys
import time

import pytest

from flocate.protocol.consent import Consent
from flocate.protocol.identity import Identity
from flocate_agent import doctor, running
from flocate_agent.federation.membership import Membership
from flocate_agent.models import model_path
from flocate_broker.embedded import EmbeddedBroker
from flocate_broker.link import Endpoint
from tests.scanners.standins import ap, iw_row, nmcli_row

LISTING = "".join(iw_row(ap(n)) for n in range(5))


@pytest.fixture
def folder(tools, tmp_path):
    tools.replies("iw", LISTING)
    path = tmp_path / "home/device"
    path.mkdir(mode=0o700, parents=True)
    return path


def failures(folder):
    return {f.subject: f.text for f in doctor.examine(folder) if f.verdict == "FAIL"}


def test_a_healthy_device_passes_every_check(folder, flocate):
    lines = [line.split()[:2] for line in flocate("doctor").stdout.splitlines()]
    passed = {subject for verdict, subject in lines if verdict == "ok"}
    assert passed >= {"scanner", "permissions", "freshness", "runtime", "broker"}


def test_each_failure_is_reported_with_its_fix(folder, tools, flocate):
    folder.chmod(0o755)
    (folder / "agent.yaml").write_text("scanning: {scanner: iw}")
    tools.replies("iw", (255, "command failed: Operation not permitted (-1)"))
    report = flocate("doctor", ok=False).stdout
    assert "chmod 700" in report
    assert "install.sh" in report


def test_it_says_why_a_tool_was_passed_over_and_notices_a_cache(folder, tools):
    tools.replies("iw", (255, "denied"))
    tools.nmcli(nmcli_row(ap(1)))
    assert any("iw was passed over: iw may not" in f.text for f in doctor.examine(folder))
    assert failures(folder).keys() == {"freshness"}


def test_a_mistyped_key_does_not_hide_the_other_checks(folder):
    (folder / "agent.yaml").write_text("scaning: {}")
    model_path(folder).parent.mkdir()
    model_path(folder).write_bytes(b"damaged")
    assert failures(folder).keys() == {"settings", "runtime"}


def test_a_missing_runtime(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    (folder / "agent.yaml").write_text("runtime: onnx")
    assert ".[onnx]" in failures(folder)["runtime"]


def test_a_clock_that_was_never_set(folder, tools, monkeypatch):
    tools.replies("timedatectl", "NTPSynchronized=no\n")
    assert [f.verdict for f in doctor.examine(folder) if f.subject == "clock"] == ["note"]
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() - 20 * 365 * 86_400)
    assert "timedatectl" in failures(folder)["clock"]


def test_both_brokers_are_dialled(folder, monkeypatch):
    def use(url):
        (folder / "agent.yaml").write_text(f"publish: {{broker: '{url}'}}")
        site = Identity().public
        Membership("pi", Identity(), site, Endpoint(url), Consent()).save(folder)

    with EmbeddedBroker() as broker:
        use(broker.endpoint.url)
        found = {f.subject: f.text for f in doctor.examine(folder) if f.verdict == "ok"}
        assert "accepts" in found["broker"]
        assert "accepts" in found["publishing"]
    monkeypatch.setattr(doctor, "BROKER_SECONDS", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        use(f"mqtt://127.0.0.1:{closed.getsockname()[1]}")
        found = failures(folder)
    assert "flocate serve" in found["broker"]
    assert "publish.broker" in found["publishing"]


def test_a_user_who_may_not_scan_gets_the_running_services_scans(folder, tools, flocate, tmp_path):
    (tmp_path / "listing").write_text(LISTING)
    tools.shell("iw", f'[ "$PRIVILEGED" ] || exit 255; cat {tmp_path}/listing')
    (folder / "agent.yaml").write_text("scanning: {scanner: iw, interval: 0.2}\npage: {port: 0}")
    assert "CAP_NET_ADMIN" in flocate("scan", ok=False).stderr
    command = [sys.executable, "-m", "flocate_cli", "agent", "--home", folder.parent]
    with subprocess.Popen(command, env={**os.environ, "PRIVILEGED": "1"}) as service:
        try:
            while not running.attach(folder):
                assert service.poll() is None
                time.sleep(0.05)
            assert len(json.loads(flocate("scan", "--json").stdout)["rss"]) == 5
            assert "the running agent heard 5" in flocate("doctor").stdout
        finally:
            service.terminate()
