"""A site that changes its address under a device. Each side runs in its own network namespace."""

import os
import socket
import subprocess
import sys
from pathlib import Path
from queue import SimpleQueue

from flocate.invitation import Invitation
from flocate.protocol.consent import Consent
from flocate_agent.federation.joining import join
from flocate_broker.link import Link
from flocate_broker.processes import find_program
from flocate_coordinator.enrolment.desk import Desk
from flocate_coordinator.home import SiteHome
from flocate_coordinator.settings import BrokerSettings, Settings


def ip(*commands):
    subprocess.run(
        [find_program("ip"), "-batch", "-"], input="\n".join(commands).encode(), check=True
    )


def site(folder):
    socket.sethostname("localhost.invalid")
    home = SiteHome.create(folder / "site", Settings(broker=BrokerSettings(listen="0.0.0.0")))
    command = ["unshare", "--net", sys.executable, __file__, "device", folder]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as device:
        device.stdout.readline()
        ip(
            "link set lo up",
            f"link add name here type veth peer name there netns {device.pid}",
            "link set here up",
        )
        for address in ("192.0.2.1", "192.0.2.77"):
            ip("address flush dev here", f"address add {address}/24 dev here")
            with home.broker() as endpoint, Desk(home, endpoint):
                if not home.registry.devices():
                    print(home.registry.invite("pi"), file=device.stdin, flush=True)
                assert device.stdout.readline() == "connected\n"
                print("found at", address)


def device(folder):
    print("apart", flush=True)
    invitation = Invitation.parse(input())
    ip(
        "link set there up",
        "address add 192.0.2.2/24 dev there",
        "route add default via 192.0.2.254",
    )
    member, events = join(folder / "device", invitation, Consent()), SimpleQueue()
    with Link(member.endpoint, "pi", [], print, lambda: events.put("connected")):
        for _ in range(2):
            print(events.get(timeout=90), flush=True)


if __name__ == "__main__":
    ours, parents = (Path(f"/proc/{pid}/ns/net").readlink() for pid in ("self", os.getppid()))
    assert ours != parents, "this changes addresses: run it only in a new network namespace"
    {"site": site, "device": device}[sys.argv[1]](Path(sys.argv[2]))
