"""What users of other positioning systems have reported, put to a device that trains by itself."""

import numpy as np

from flocate.generated import ROOM_WIDTH
from flocate.scans import Scan
from flocate_agent import training
from flocate_agent.models import model_path
from flocate_agent.positioning.positioner import Positioner
from tests.agent.rig import ROOMS


def trained(store, plans, scans):
    store.add(scans)
    next(training.retrain(store, plans))
    positioner = Positioner()
    positioner.use(model_path(store.folder))
    return positioner


def by_room(house, **counts):
    return [Scan(s.rss, room=room) for room, n in counts.items() for s in house.scans(room, n)]


def visit(positioner, scans, name):
    return [positioner.fix(Scan(scan.rss, device=name)) for scan in scans]


def test_an_unsurveyed_floor_is_not_a_learned_room(store, plans, house):
    """find#99."""
    positioner = trained(store, plans, by_room(house, kitchen=10, hall=10, study=10))
    for level, least, most in ((0, 0.9, 1), (1, 0, 0.2)):
        fixes = [f for r in ROOMS for f in visit(positioner, house.scans(r, 20, level), r)]
        assert least <= np.mean([fix.status == "ok" for fix in fixes]) <= most


def test_one_heavily_surveyed_room_does_not_harm_the_rest(store, plans, house):
    """find3#194."""
    positioner = trained(store, plans, by_room(house, kitchen=1000, hall=10, study=10))
    for room in ROOMS:
        fixes = visit(positioner, house.scans(room, 20), room)
        assert np.mean([(fix.status, fix.room) == ("ok", room) for fix in fixes]) >= 0.9


def test_losing_half_of_the_access_points_degrades_gently(store, plans, house):
    """find3#66."""
    positioner = trained(store, plans, house.building.survey())
    checks, gone = house.building.spot_checks(200), set(house.building.aps[:12])

    def error_and_radius(lost):
        fixes = [
            positioner.fix(
                Scan({a: v for a, v in s.rss.items() if a not in lost}, device=f"{lost}{i}")
            )
            for i, s in enumerate(checks)
        ]
        errors = [np.hypot(f.x - s.x, f.y - s.y) for f, s in zip(fixes, checks, strict=True)]
        return np.mean(errors), np.mean([fix.radius for fix in fixes])

    (_, radius), (error, wider_radius) = error_and_radius(()), error_and_radius(gone)
    assert error < ROOM_WIDTH * 0.5
    assert wider_radius > 1.1 * radius
