"""Rerun the experiments of docs/experiments.md: print each table, and draw each figure."""

import argparse
import os
import time
from importlib import import_module
from pathlib import Path

NAMES = (
    "tuning",
    "devices",
    "drift",
    "floors",
    "fedloc-3d",
    "scheduling",
    "privacy",
    "fedtune",
    "robustness",
    "parts",
    "upload",
    "pseudo-labels",
)
FIGURES = Path(__file__).resolve().parents[2] / "docs/figures"


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    parser = argparse.ArgumentParser(prog="python -m benchmarks.experiments", description=__doc__)
    parser.add_argument("name", nargs="?", choices=NAMES, help="default: all of them")
    parser.add_argument("--out", type=Path, default=FIGURES, metavar="DIR", help="for the figures")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    for name in [args.name] if args.name else NAMES:
        began = time.process_time()
        result = import_module(f"benchmarks.experiments.{name.replace('-', '_')}").run()
        print(f"## {name} ({time.process_time() - began:.0f} s of one core)\n\n{result.table}\n")
        for suffix, figure in result.figures.items():
            (args.out / f"{name}{suffix}.svg").write_text(figure, encoding="utf-8")


if __name__ == "__main__":
    main()
