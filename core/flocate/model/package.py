"""A model: quantized tables, and a description that turns their output into a fix."""

import io
import json
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from flocate.errors import FlocateError
from flocate.model.calibration import Calibration
from flocate.model.network import Network
from flocate.model.radiomap import RadioMap
from flocate.model.tables import Tables, quantize
from flocate.site import Site


def exportable() -> tuple[str, ...]:
    return (".npz",)


@dataclass(frozen=True, eq=False)
class Model:
    about: dict[str, Any]
    tables: Tables

    @staticmethod
    def build(
        radio_map: RadioMap,
        network: Network | None = None,
        calibration: Calibration | None = None,
        site: Site | None = None,
    ) -> "Model":
        cells = radio_map.cells
        origins = np.array([np.floor(cells.xy[own].min(axis=0)) for _, own in cells.by_layer()])
        layers = [
            {
                "building": layer.building,
                "floor": layer.floor,
                "origin": origin if layer.located else None,
            }
            for layer, origin in zip(cells.layers, origins.tolist(), strict=True)
        ]
        about = {
            "release": None,
            "aps": radio_map.aps,
            "layers": layers,
            "rooms": [None, *cells.rooms],
        }
        model = Model(about, quantize(radio_map, cells, origins, network))
        return model.with_calibration(calibration or Calibration())

    def with_calibration(self, calibration: Calibration) -> "Model":
        return replace(self, about=self.about | asdict(calibration))

    def with_release(self, release: int) -> "Model":
        return replace(self, about=self.about | {"release": release})

    def to_bytes(self, suffix: str = ".npz") -> bytes:
        file = io.BytesIO()
        about = np.frombuffer(json.dumps(self.about).encode(), np.uint8)
        np.savez_compressed(file, about=about, **self.tables)
        return file.getvalue()

    @staticmethod
    def from_bytes(data: bytes) -> "Model":
        try:
            tables = dict(np.load(io.BytesIO(data)))
            return Model(json.loads(tables.pop("about").tobytes()), tables)
        except Exception:
            raise FlocateError("This is no flocate model. Copy it again.") from None

    def locator(self) -> Any:
        from flocate.locator import Locator

        return Locator(self)
