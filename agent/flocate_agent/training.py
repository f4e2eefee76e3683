"""Retraining from the device's own survey, for as long as it belongs to no site.

The service trains in a child process, so that it stays small and never misses a fix.
"""

import hashlib
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path

from flocate.errors import FlocateError
from flocate.storage import write_whole
from flocate_agent.models import model_path
from flocate_agent.plans import PlanStore
from flocate_agent.store import SurveyStore

RETRY_SECONDS = 60.0


def stamp(store: SurveyStore, plans: PlanStore) -> str:
    """Changes whenever a model trained now would differ."""
    return f"{store.revision} {hashlib.sha256(plans.text().encode()).hexdigest()}"


def stale(store: SurveyStore, plans: PlanStore) -> bool:
    if not plans.editable or not store.revision:
        return False
    return bool(store.setting("trained") != _outcome(store, stamp(store, plans)))


def _outcome(store: SurveyStore, trained_on: str) -> str:
    return f"{trained_on} {model_path(store.folder).exists()}"  # so a deleted model is made again


def retrain(store: SurveyStore, plans: PlanStore) -> Iterator[None]:
    """Save the radio map, and then each better model. Yields after each, to let the caller stop."""
    from flocate.learning.local import train

    trained_on, scans = stamp(store, plans), store.usable_scans()
    if not any(scan.labelled and scan.rss for scan in scans):
        model_path(store.folder).unlink(missing_ok=True)
        store.set("trained", _outcome(store, trained_on))
        return
    for stage, candidate in enumerate(train(scans, plans.site())):
        if stage == 0 or not candidate.worse:
            release = (store.setting("release") or 0) + 1
            model = candidate.model.with_release(release).to_bytes(".npz")
            write_whole(model_path(store.folder), model)
            store.set("release", release)
            store.set("trained", _outcome(store, trained_on))
        yield


class Trainer:
    """Keeps a child process training whenever the model is older than the survey."""

    def __init__(
        self, store: SurveyStore, plans: PlanStore, obstacle: Callable[[], str | None]
    ) -> None:
        self.problem: str | None = None
        self._store, self._plans, self._obstacle = store, plans, obstacle
        self._child: subprocess.Popen[str] | None = None
        self._started_on = ""
        self._release: int | None = None  # the latest when the child started
        self._retry_at = 0.0

    def tick(self) -> None:
        if self._child and self._child.poll() is not None:
            said = self._child.communicate()[0].strip().rpartition("\n")[2]
            failed, self._child = self._child.returncode != 0, None
            self.problem = f"Training failed: {said or 'it was killed.'}" if failed else None
            self._retry_at = time.monotonic() + RETRY_SECONDS if failed else 0.0
        if not stale(self._store, self._plans):
            return
        wanted = stamp(self._store, self._plans)
        if self._child and self._store.setting("release") == self._release:
            return  # let it save its first model, or a steady trickle of scans would starve it
        if wanted == self._started_on and time.monotonic() < self._retry_at:
            return
        self.close()
        # The radio map is cheap, and the surveyor is waiting for it. The network can be declined.
        stages = "first" if self._obstacle() else "all"
        self._started_on, self._release = wanted, self._store.setting("release")
        self.problem = None
        self._child = subprocess.Popen(
            [sys.executable, "-m", __name__, str(self._store.folder.resolve()), stages],
            cwd=self._store.folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def close(self) -> None:
        if self._child:
            self._child.kill()
            self._child.communicate()
            self._child = None


def _main(folder: Path, stages: str) -> None:
    with SurveyStore(folder) as store, closing(PlanStore(folder)) as plans:
        for _ in retrain(store, plans):
            if stages == "first":
                break
            with suppress(AttributeError):  # Windows has no `nice`
                os.nice(10)


if __name__ == "__main__":
    try:
        _main(Path(sys.argv[1]), sys.argv[2])
    except (FlocateError, OSError) as error:
        sys.exit(str(error))
