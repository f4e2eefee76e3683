"""Models of made-up buildings, and how well they do."""

from dataclasses import astuple, replace

import numpy as np
import pytest

from flocate.evaluation import measure
from flocate.model import radiomap
from flocate.model.network import Network, output_cells
from flocate.model.package import Model
from flocate.model.statistics import Statistics

MONTH = 31 * 86400


def fit(scans):
    return radiomap.fit(Statistics.of(scans))


def locator_of(scans, site=None):
    return Model.build(fit(scans), site=site).locator()


def fixes_of(locator, scans):
    return [locator.locate(scan.rss, scan.bands) for scan in scans]


def assert_same(fixes, wanted):
    """To within what the order of a float32 sum can change."""
    for fix, other in zip(fixes, wanted, strict=True):
        assert astuple(fix) == pytest.approx(astuple(other), abs=0.01)


def accuracy(locator, scans):
    return measure(scans, fixes_of(locator, scans))


def edited(scans, edit):
    """`edit` takes an access point's name and its signal, and gives a signal or None."""
    return [
        replace(s, rss={a: new for a, v in s.rss.items() if (new := edit(a, v)) is not None})
        for s in scans
    ]


def random_network(radio_map, hidden=16):
    rng, cells = np.random.default_rng(0), output_cells(radio_map)
    shapes = (len(radio_map.aps), hidden), hidden, (hidden, len(cells)), len(cells)
    weights = (rng.normal(0, 0.5, shape).astype(np.float32) for shape in shapes)
    return Network(radio_map.aps, cells, *weights)
