"""Run an edge aggregator, which sums groups of devices in the coordinator's place.

flocate invite edge-1 --edge     on the coordinator
flocate join INVITE              here
flocate edge
"""

import argparse

from flocate.errors import FlocateError
from flocate_cli import options, service


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_home(parser)


def run(args: argparse.Namespace) -> None:
    from flocate_agent.federation.membership import Membership
    from flocate_coordinator.edge import Edge

    member = Membership.load(args.home / "device")
    if not member or member.role != "edge":
        raise FlocateError(
            "this machine has not joined a site as an edge. Run `flocate invite NAME --edge` on "
            "the coordinator, and `flocate join INVITE` here."
        )
    edge = Edge(member.identity, member.site_public, member.endpoint, member.topics)
    with service.running(), edge.port:
        print(f"Running groups for {member.site_name}.", flush=True)
        edge.serve_forever()
    print(f"Ran {edge.tasks_run} tasks.")
