"""Many devices to a process, each with its own keys and connection, for `flocate serve` to run."""

import argparse
import json
import random
import resource
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from benchmarks.site.processes import SERVE, ProcessSite
from flocate import invitation
from flocate.protocol import messages
from flocate.protocol.consent import Consent
from flocate.protocol.identity import Identity
from flocate.scans import Scan, read_scans
from flocate.scans.log import write_scans
from flocate.storage import write_whole
from flocate_agent.federation.membership import Membership
from flocate_agent.federation.participant import Participant
from flocate_agent.federation.peer import Outgoing, Peer
from flocate_cli.simulation import SimulatedDevice

PER_PROCESS = 250


def start(site: ProcessSite, surveys: Mapping[str, Sequence[Scan]], dropout: float = 0) -> None:
    site.wait(lambda: "dashboard" in site.log(SERVE))
    home, names = site.home, list(surveys)
    for number, name in enumerate(names):
        folder = site.folder / f"crowd{number // PER_PROCESS}" / name
        identity, public = Identity(), home.identity.public
        password = invitation.member_password(identity, public)
        endpoint = replace(home.endpoint(), username=identity.id, password=password)
        Membership(name, identity, public, endpoint, Consent()).save(folder)
        write_scans(folder / "scans.jsonl", surveys[name])
        home.registry.add(name, identity.public)
        site.surveys[name] = list(surveys[name])
    for folder in site.folder.glob("crowd*/"):
        site.start(folder.name, ["-m", __name__, "--dropout", str(dropout)])


def bytes_per_task(site: ProcessSite) -> dict[str, float]:
    """What a device sent and received for one task of each kind, on average."""
    counts: Counter[str] = Counter()
    for path in site.folder.glob("crowd*/counts.json"):
        counts.update(json.loads(path.read_text()))
    kinds = [key for key in counts if not key.endswith(" tasks")]
    return {kind: counts[kind] / counts[f"{kind} tasks"] for kind in kinds}


def _watch(peer: Peer, counts: Counter[str], dropout: float) -> None:
    """Count a device's bytes by kind of task, and make it vanish at some step of some tasks."""
    receive, answer = peer.receive, peer.contributor.answer
    kind, steps_left = "", -1

    def begin(task: messages.Task, baseline: bytes) -> object:
        nonlocal kind, steps_left
        kind = task.question.kind
        counts[f"{kind} tasks"] += 1
        steps_left = random.randrange(2) if random.random() < dropout else -1
        return answer(task, baseline)

    def take(data: bytes) -> Outgoing | None:
        nonlocal steps_left
        reply = receive(data)
        if not reply or b'["Hello"' in reply[1][:20]:
            return reply
        counts[kind] += len(data) + len(reply[1])
        steps_left -= 1
        return (messages.SITE, messages.GONE) if steps_left == -1 else reply

    peer.receive, peer.contributor.answer = take, begin


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--home", type=Path)
    parser.add_argument("--dropout", type=float)
    args = parser.parse_args()
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    counts: Counter[str] = Counter()
    for folder in sorted(args.home.iterdir()):
        device = SimulatedDevice(read_scans(folder / "scans.jsonl"))
        participant = Participant(Membership.load(folder), None, device)
        _watch(participant._peer, counts, args.dropout)
        participant.start()
    while True:
        write_whole(args.home / "counts.json", json.dumps(dict(counts)).encode())
        time.sleep(0.5)


if __name__ == "__main__":
    main()
