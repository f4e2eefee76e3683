import pytest

from flocate_coordinator.enrolment.desk import Desk
from flocate_coordinator.home import SiteHome
from tests.broker import brokers


@pytest.fixture
def needs_mosquitto():
    if not brokers.installed("mosquitto"):
        pytest.skip("Mosquitto is not installed")


@pytest.fixture
def broker(needs_mosquitto):
    with brokers.mosquitto() as node:
        yield node


@pytest.fixture
def site(needs_mosquitto, tmp_path):
    """A site that takes joins on its own Mosquitto, in the home that `flocate` uses."""
    home = SiteHome.create(tmp_path / "home" / "site")
    with home.broker() as endpoint, Desk(home, endpoint):
        yield home


@pytest.fixture
def connect():
    """Makes a Listener, and closes it after the test."""
    made = []

    def make(endpoint, *subscriptions, wait=True, **options):
        made.append(listener := brokers.Listener(endpoint, subscriptions, **options))
        listener.start()
        if wait:
            brokers.wait_until(lambda: listener.connections)
        return listener

    yield make
    for listener in made:
        listener.close()
