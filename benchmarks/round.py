"""A round over 18 device processes, beside Flower: the same model out, and the mean update back.

There is no training, so this is all that each system adds to it. flocate's time includes
quantizing, signing and sealing, through Mosquitto; Flower sends floats, in the clear.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.round_task import DEVICES, RATE, SHAPES, Weights, first_weights, time_rounds, update
from flocate.learning import packing
from flocate.learning.compressions.stochastic import Stochastic
from flocate.protocol.consent import Consent
from flocate.protocol.fleet import GROUP_SIZE, Question, Vector, wrap
from flocate.protocol.identity import Identity
from flocate.protocol.messages import Task
from flocate_agent.federation.membership import Membership
from flocate_agent.federation.participant import Participant
from flocate_broker import processes
from flocate_cli.simulation import SimulatedDevice
from flocate_coordinator.home import SiteHome
from flocate_coordinator.rounds.fleet import LiveFleet
from flocate_coordinator.rounds.port import BrokerPort
from flocate_coordinator.rounds.switchboard import Switchboard
from tests.broker.brokers import mosquitto

FLOWER = "flwr==1.42.0"
ROOT = Path(__file__).parents[1]
ENVIRONMENT = os.environ | {
    "OPENBLAS_NUM_THREADS": "1",
    "FLWR_TELEMETRY_ENABLED": "0",
    "FLWR_DISABLE_UPDATE_CHECK": "1",
    "no_grpc_proxy": "127.0.0.1",
}


def packer(bits: int, seed: int) -> packing.Packing:
    return packing.Packing(Stochastic(bits), SHAPES, [RATE] * len(SHAPES), seed)


def run_device(folder: Path) -> None:
    member = Membership.load(folder)

    def answer(task: Task, _: bytes) -> Vector:
        asked = task.question.params
        changes = update(packing.expand(asked["words"], asked["scales"]), int(member.name))
        codes = packer(asked["bits"], asked["seed"]).encode(changes, 1 / DEVICES, member.name)
        return wrap(codes, task.question.layout)

    participant = Participant(member, None, SimulatedDevice([]))
    participant._peer.contributor.answer = answer
    participant.start()
    time.sleep(3600)


def one_round(fleet: LiveFleet, group_size: int, bits: int, weights: Weights) -> Weights:
    seed = time.time_ns() % 2**53
    words, scales = packing.shrink(weights, bits)
    asked = {"words": words, "scales": scales, "bits": bits, "seed": seed}
    codec = packer(bits, seed)
    for total in fleet.ask(Question("train", codec.layout, asked), None, group_size):
        changes, _ = codec.decode(total.vector, total.members)
        weights = [layer + change for layer, change in zip(weights, changes, strict=True)]
    return weights


@contextmanager
def started(command: list[object], **options: object) -> Iterator[subprocess.Popen]:
    process = processes.start_tethered([*map(str, command)], cwd=ROOT, env=ENVIRONMENT, **options)
    try:
        yield process
    finally:
        processes.stop(process)


def time_flocate() -> dict[tuple[str, int], float]:
    with TemporaryDirectory() as scratch, mosquitto() as broker, ExitStack() as stack:
        home = SiteHome.create(Path(scratch) / "site")
        for name in map(str, range(DEVICES)):
            identity, folder = Identity(), Path(scratch) / name
            home.registry.add(name, identity.public)
            consent = Consent(min_group=1)  # so that it answers plain rounds too
            Membership(name, identity, home.identity.public, broker.endpoint, consent).save(folder)
            stack.enter_context(started([sys.executable, "-m", __spec__.name, "--device", folder]))
        port = stack.enter_context(BrokerPort.of_site(broker.endpoint, home.topics))
        board = Switchboard(home.identity, home.registry, home.state, port)
        fleet, deadline = LiveFleet(board, patience=60), time.monotonic() + 120
        while len(fleet.ready()) < DEVICES:
            assert time.monotonic() < deadline, "the devices did not come"
            board.pause()
        return {
            (kind, bits): time_rounds(partial(one_round, fleet, size, bits), first_weights())
            for kind, size in (("plain", 1), ("masked", GROUP_SIZE))
            for bits in (8, 32)
        }


def time_flower(environment: Path) -> dict[str, float]:
    python = environment / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", FLOWER], check=True)
    port = processes.free_port()
    command = [python, "-m", "benchmarks.flower_round", port]
    with ExitStack() as stack:
        server = stack.enter_context(started([*command, "server"], stdout=subprocess.PIPE))
        assert processes.listens(server, "127.0.0.1", port), "Flower did not start"
        for device in range(DEVICES):
            stack.enter_context(started([*command, device]))
        return json.loads(server.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--flower", type=Path, default=ROOT / ".venv-flower", metavar="VENV")
    parser.add_argument("--device", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.device:
        run_device(args.device)
        return
    ours, theirs = time_flocate(), time_flower(args.flower.absolute())
    print("| Round | flocate | Flower | Faster by | flocate, with 32-bit weights |")
    print("|---|---|---|---|---|")
    for label, kind, peer in (
        ("Plain", "plain", "plain"),
        ("Masked; SecAgg+ among all 18", "masked", "masked"),
        ("Masked; SecAgg+ among 7 neighbours", "masked", "masked, 7 shares"),
    ):
        print(
            f"| {label} | {ours[kind, 8] * 1e3:.0f} ms | {theirs[peer] * 1e3:.0f} ms "
            f"| {theirs[peer] / ours[kind, 8]:.1f}× | {ours[kind, 32] * 1e3:.0f} ms |"
        )


if __name__ == "__main__":
    main()
