"""Options that several commands share."""

import argparse
import os
from pathlib import Path


def add_home(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--home",
        type=Path,
        metavar="DIR",
        default=Path(os.environ.get("FLOCATE_HOME") or Path.home() / ".flocate"),
        help="where settings and state are kept (default: $FLOCATE_HOME, or ~/.flocate)",
    )
