import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """The public surveys and scanner captures, which are not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("the public surveys and captures are not in ../shared")
    return SHARED


@pytest.fixture
def flocate(tmp_path):
    """Runs the real command in a home of its own, and checks that it succeeds unless `ok=False`."""

    def run(*args, ok=True, env=None, **options):
        result = subprocess.run(
            [sys.executable, "-m", "flocate_cli", *map(str, args)],
            env={**os.environ, "FLOCATE_HOME": str(tmp_path / "home"), **(env or {})},
            capture_output=True,
            text=True,
            cwd=tmp_path,
            **options,
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert (result.returncode == 0) == ok, result.stderr or result.stdout
        return result

    return run
