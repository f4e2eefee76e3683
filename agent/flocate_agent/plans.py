"""The levels, rooms and plan images that the device shows, in HOME/device/plans.db.

A device that is alone has levels of its own. After joining it shows the site's, and keeps its
own, whose pins may align its survey.
"""

import hashlib
import json
from pathlib import Path

from flocate.errors import FlocateError
from flocate.records import from_plain, to_plain
from flocate.site import Site
from flocate_agent.database import Database
from flocate_agent.home import OWN_FRAME, frame_of, membership_of

_SCHEMA = """
CREATE TABLE IF NOT EXISTS sites (frame PRIMARY KEY, site);
CREATE TABLE IF NOT EXISTS images (sha256 PRIMARY KEY, image)
"""


class PlanStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._database = Database(folder / "plans.db", _SCHEMA, 1)

    def close(self) -> None:
        self._database.close()

    @property
    def editable(self) -> bool:
        return membership_of(self._folder) is None

    def text(self, frame: str | None = None) -> str:
        """The site as JSON: by default the present frame's."""
        frame = frame or frame_of(membership_of(self._folder))
        return self._database.value("SELECT site FROM sites WHERE frame = ?", frame) or "{}"

    def site(self, frame: str | None = None) -> Site:
        return from_plain(json.loads(self.text(frame)), Site, "plans.db")

    def image(self, sha256: str) -> bytes | None:
        image: bytes | None = self._database.value(
            "SELECT image FROM images WHERE sha256 = ?", sha256
        )
        return image

    def set_site(self, site: Site) -> None:
        self._check_editable()
        self.save(OWN_FRAME, site)

    def put_image(self, image: bytes) -> str:
        sha256 = hashlib.sha256(image).hexdigest()
        with self._database.transaction() as database:
            database.execute("INSERT OR IGNORE INTO images VALUES (?, ?)", (sha256, image))
        return sha256

    def save(self, frame: str, site: Site) -> None:
        """Keep a frame's levels, and drop the images that only their last version showed."""
        dropped = _images(self.site(frame)) - _images(site)
        with self._database.transaction() as database:
            database.execute(
                "REPLACE INTO sites VALUES (?, ?)", (frame, json.dumps(to_plain(site)))
            )
            database.executemany(
                "DELETE FROM images WHERE sha256 = ?"
                " AND NOT EXISTS (SELECT 1 FROM sites WHERE instr(site, sha256))",
                [(sha256,) for sha256 in dropped],
            )

    def _check_editable(self) -> None:
        if not self.editable:
            raise FlocateError(
                "The site owns its levels and plans. Ask its operator to change them in the"
                " dashboard."
            )


def _images(site: Site) -> set[str]:
    return {level.plan.image for level in site.levels if level.plan}
