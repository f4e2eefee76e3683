"""Measure flocate beside its peers: `python -m benchmarks [NAME ...]`, on a quiet machine."""

import os
import platform
import subprocess
import sys

# Each is a module here. `site` and `experiments` take far longer, and run only when named.
DEFAULT = (
    "simulate",
    "accuracy",
    "latency",
    "round",
    "large_site",
    "tracking",
    "commands",
    "pages",
    "agent_weight",
    "install_size",
)


def main() -> int:
    print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    failures = 0
    for name in sys.argv[1:] or DEFAULT:
        print(f"\n## {name}\n", flush=True)
        command = [sys.executable, "-m", f"benchmarks.{name}"]
        environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
        failures += subprocess.run(command, env=environment, check=False).returncode != 0
    return failures


if __name__ == "__main__":
    sys.exit(main())
