from contextlib import closing

import pytest

from flocate import Locator
from flocate.learning.local import train
from flocate_agent.plans import PlanStore
from flocate_agent.store import SurveyStore
from tests.agent.rig import House


@pytest.fixture
def house():
    return House()


@pytest.fixture
def home(tmp_path):
    """The one that the `flocate` fixture uses."""
    return tmp_path / "home"


@pytest.fixture
def store(home):
    with SurveyStore(home / "device") as opened:
        yield opened


@pytest.fixture
def plans(home):
    with closing(PlanStore(home / "device")) as opened:
        yield opened


@pytest.fixture(scope="session")
def model_file(tmp_path_factory):
    """The radio map of the whole house."""
    building, path = House().building, tmp_path_factory.mktemp("model") / "model.npz"
    model = next(train(building.survey(), building.site)).model.with_release(1)
    path.write_bytes(model.to_bytes(".npz"))
    return path


@pytest.fixture
def locator(model_file):
    return Locator.open(model_file)
