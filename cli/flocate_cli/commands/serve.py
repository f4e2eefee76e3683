"""Run the site: its broker, the coordinator and the dashboard.

From then on, new survey data becomes a new model on every device by itself. Stop it with Ctrl-C;
it picks up where it left off.
"""

import argparse
import time
from importlib.util import find_spec

from flocate.errors import FlocateError
from flocate_cli import options, service


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_home(parser)


def run(args: argparse.Namespace) -> None:
    if not find_spec("prometheus_client"):
        raise FlocateError(
            "the coordinator is not installed. "
            "Run `pip install '.[coordinator]'` in flocate's checkout."
        )
    from flocate.fix import Fix
    from flocate.learning import recipe
    from flocate_coordinator.coordinator import Coordinator
    from flocate_coordinator.dashboard import Dashboard
    from flocate_coordinator.enrolment.desk import Desk
    from flocate_coordinator.home import SiteHome
    from flocate_coordinator.reporter import Reporter
    from flocate_coordinator.rounds.port import BrokerPort
    from flocate_web.links import announcement

    home = SiteHome.open(args.home / "site")
    chosen = recipe.load(home.settings.recipe)
    with (
        service.running(),
        home.broker() as endpoint,
        Desk(home, endpoint),
        BrokerPort.of_site(endpoint, home.topics) as port,
    ):
        # With connections of its own, the coordinator notices what the dashboard writes.
        own = SiteHome.open(home.path)
        coordinator = Coordinator(home.identity, own.registry, own.state, port, chosen)

        def fixes() -> dict[str, tuple[Fix, float]]:
            offset = time.time() - port.now()
            seen = coordinator.board.fixes.copy()
            return {name: (fix, at + offset) for name, (fix, at) in seen.items()}

        with Dashboard(home, fixes) as dashboard, Reporter(coordinator, dashboard.url):
            link = service.unless_logged(announcement(dashboard), "status")
            print(f"Serving {home.settings.name}. Its dashboard:\n{link}", flush=True)
            coordinator.serve_forever()
