"""The options of every command that takes a file of scans."""

import argparse
from pathlib import Path

from flocate.scans import Scan, read_scans


def add_options(parser: argparse.ArgumentParser) -> None:
    pass


def read(path: Path, args: argparse.Namespace) -> list[Scan]:
    return read_scans(path)
