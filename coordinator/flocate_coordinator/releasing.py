"""A candidate, made into the files of a release."""

import time

from flocate import wire
from flocate.learning.recipe import Candidate
from flocate.model.package import exportable
from flocate.protocol.messages import digest
from flocate.records import to_plain
from flocate.site import Site
from flocate_coordinator.rounds.courier import model_name
from flocate_coordinator.rounds.switchboard import Switchboard
from flocate_coordinator.state import ERRORS, RUN_STATE, Release


def frame_digest(site: Site) -> str:
    """Of as much of a site as goes into a model: a new plan alone calls for no new release."""
    levels = [(v.building, v.floor, v.rooms, v.pins) for v in site.levels if v.rooms or v.pins]
    return digest(wire.pack(to_plain(levels)))


def prepare(
    board: Switchboard, candidate: Candidate, scans: int, recipe: str, site: Site
) -> tuple[Release, dict[str, bytes]]:
    number = board.state.next_release()
    files = {RUN_STATE: candidate.state, ERRORS: wire.pack(to_plain(candidate.errors))}
    for device_type, model in [(None, candidate.model), *candidate.variants.items()]:
        numbered = model.with_release(number)
        for suffix in exportable():
            files[model_name(suffix, device_type)] = numbered.to_bytes(suffix)
    score = to_plain(candidate.score)
    up, down = board.traffic()
    release = Release(
        number, time.time(), candidate.stage, scans, score, up, down, recipe, frame_digest(site)
    )
    return release, files
