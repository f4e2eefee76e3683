"""The operator's page, and the Prometheus endpoint beside it."""

from pathlib import Path

from flocate_coordinator.dashboard import api, metrics
from flocate_coordinator.dashboard.api import Fixes
from flocate_coordinator.home import SiteHome
from flocate_coordinator.state import SiteState
from flocate_web import plans
from flocate_web.links import lasting_token
from flocate_web.routes import page
from flocate_web.server import Server


class Dashboard(Server):
    """Listens where site.yaml says, unless `host` or `port` is given."""

    def __init__(
        self, home: SiteHome, fixes: Fixes = dict, host: str | None = None, port: int | None = None
    ) -> None:
        self._state = state = SiteState(home.path / "state.db")
        scraping = metrics.routes(state, home.registry)
        routes = {
            **page(Path(__file__).with_name("page")),
            **plans.routes(state),
            **api.routes(home, state, fixes),
            **scraping,
        }
        super().__init__(
            routes,
            host or home.settings.dashboard.host,
            home.settings.dashboard.port if port is None else port,
            lasting_token(home.path / "dashboard.token"),
            # Prometheus gets a token of its own, which can neither invite nor see where anyone is.
            guests={lasting_token(home.path / "metrics.token"): scraping},
        )

    def close(self) -> None:
        super().close()
        self._state.close()
