"""A model: quantized tables, and the description that turns their output into a fix."""

from dataclasses import asdict, dataclass, replace

from flocate import runtimes
from flocate.locator import Locator
from flocate.model.calibration import Calibration
from flocate.model.cells import Cells
from flocate.model.evidence import BANDS
from flocate.model.geometry import Indices
from flocate.model.labels import label
from flocate.model.network import Network
from flocate.model.radiomap import RadioMap
from flocate.model.steps import Tables
from flocate.model.tables import FUSED, MAP_ALONE, quantize
from flocate.runtimes import About, exportable, npz
from flocate.site import Site

__all__ = ["Model", "exportable"]


@dataclass(frozen=True, eq=False)
class Model:
    about: About
    tables: Tables

    @staticmethod
    def build(
        radio_map: RadioMap,
        network: Network | None = None,
        calibration: Calibration | None = None,
        site: Site | None = None,
    ) -> "Model":
        tiled, tables = quantize(radio_map, network, FUSED if network else MAP_ALONE)
        model = Model.assemble("map", tables, radio_map.aps, radio_map.cells, tiled, site)
        bands = {BANDS[band]: ap for ap, band in enumerate(radio_map.band.tolist(), 1) if band}
        about = model.about | {"band_aps": {str(band): bands[band] for band in sorted(bands)}}
        return replace(model, about=about).with_calibration(calibration or Calibration())

    @staticmethod
    def assemble(
        engine: str, tables: Tables, aps: list[str], cells: Cells, tiled: Indices, site: Site | None
    ) -> "Model":
        """A model for any of `inference.ENGINES`, which scores the cells in the rows of `tiled`.

        The engine knows the first of `aps` as 1, since 0 is padding.
        """
        site = site or Site()
        origins, rooms, decoding = label(cells, tiled, site)
        layers = [
            {
                "building": building,
                "floor": floor,
                "origin": origin if located else None,
                "pins": [asdict(pin) for pin in site.level(building, floor).pins],
            }
            for (building, floor, located), origin in zip(cells.layers, origins, strict=True)
        ]
        about = {
            "engine": engine,
            "release": None,
            **asdict(Calibration()),
            "layers": layers,
            "rooms": [None, *rooms],
            "aps": [None, *aps],
            "band_aps": {},
            "tables": sorted(tables | decoding),
        }
        return Model(about, tables | decoding)

    def with_calibration(self, calibration: Calibration) -> "Model":
        return replace(self, about=self.about | asdict(calibration))

    def with_release(self, release: int) -> "Model":
        return replace(self, about=self.about | {"release": release})

    def to_bytes(self, suffix: str = ".npz") -> bytes:
        return runtimes.writer(suffix)(self.about, self.tables)

    @staticmethod
    def from_bytes(data: bytes) -> "Model":
        """From a .npz file."""
        return Model(*npz.read(data))

    def locator(self) -> Locator:
        return Locator(npz.Runner((self.about, self.tables)))
