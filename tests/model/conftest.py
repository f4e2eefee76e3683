import pytest

from flocate.generated import Building
from flocate.model.package import Model
from tests.model.making import fit, random_network


@pytest.fixture(scope="session")
def building():
    return Building(3)


@pytest.fixture(scope="session")
def survey(building):
    return building.survey()


@pytest.fixture(scope="session")
def checks(building):
    return building.spot_checks(300)


@pytest.fixture(scope="session")
def model(building, survey):
    """One with everything in it: levels, rooms, bands and a network."""
    radio_map = fit(survey)
    return Model.build(radio_map, random_network(radio_map), site=building.site).with_release(7)
