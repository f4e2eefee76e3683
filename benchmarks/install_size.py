"""What a device must install: flocate's plain install, against a Flower client. Needs the index."""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def installed_megabytes(requirement: str) -> float:
    """Every file that pip writes for it and its dependencies, bytecode included."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pip", "install", "--target", folder, requirement]
        subprocess.run(command, check=True, capture_output=True)
        return sum(path.stat().st_size for path in Path(folder).rglob("*") if path.is_file()) / 1e6


def main() -> None:
    ours, flower = installed_megabytes(str(ROOT)), installed_megabytes("flwr")
    print("| Install | MB | Against Flower |\n|---|---|---|")
    print(f"| flocate, plain | {ours:.0f} | {flower / ours:.1f}× smaller |")
    print(f"| Flower, with no learning library | {flower:.0f} | |")


if __name__ == "__main__":
    main()
