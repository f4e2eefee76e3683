"""`flocate simulate` on each public survey: time, traffic and error, through the real command."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import datasets


def main() -> None:
    print("| Set | Devices | First model | Up by then | Whole run | Up | Down | Mean error |")
    print("|---" * 8 + "|")
    for name in sys.argv[1:] or datasets.SETS:
        train, test = datasets.paths(name)
        with TemporaryDirectory() as out:
            command = [sys.executable, "-m", "flocate_cli", "simulate", train, "--test", test]
            subprocess.run([*command, "--out", out], check=True, stdout=subprocess.DEVNULL)
            report = json.loads(Path(out, "report.json").read_text())
        first = report["candidates"][0]
        print(
            f"| {name} | {report['devices']} | {report['seconds_to_first_model']:.1f} s "
            f"| {first['bytes_up_per_device'] / 1e6:.2f} MB | {report['seconds']:.1f} s "
            f"| {report['bytes_up_per_device'] / 1e6:.1f} MB "
            f"| {report['bytes_down_per_device'] / 1e6:.1f} MB | {report['test']['mean']:.2f} m |",
            flush=True,
        )


if __name__ == "__main__":
    main()
