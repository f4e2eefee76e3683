"""The eight public surveys. They are not part of the project: FLOCATE_DATA names their folder."""

import os
from functools import cache
from pathlib import Path

from flocate.scans import Scan, read_scans

FOLDER = Path(os.environ.get("FLOCATE_DATA") or Path(__file__).resolve().parents[2] / "shared/data")
SETS = ("uji", "tampere", "sod-hcxy", "tuji1", "dsi1", "mall", "minho", "library")

_TABLES = {
    "uji": ("trainingData.csv.gz", "validationData.csv.gz"),
    "sod-hcxy": ("Training_HCXY_AP_30.csv.gz", "Testing_HCXY_AP.csv.gz"),
}


def paths(name: str) -> tuple[Path, Path]:
    """The training file and the test file."""
    train, test = _TABLES.get(name, ("train.jsonl.gz", "test.jsonl.gz"))
    return FOLDER / name / train, FOLDER / name / test


@cache
def load(name: str) -> tuple[list[Scan], list[Scan]]:
    """The training scans and the test scans. Callers share the lists, and must not change them."""
    train, test = paths(name)
    return read_scans(train), read_scans(test)
