"""A progress line for terminals, which stays out of pipes."""

import sys
from types import TracebackType

_BAR_WIDTH = 24


class Progress:
    """Call it with (stage, done, steps); leaving the `with` block wipes the line."""

    def __enter__(self) -> "Progress":
        return self

    def __call__(self, stage: str, done: int, steps: int) -> None:
        filled = _BAR_WIDTH * min(done, steps) // max(steps, 1)
        self._draw(f"[{'#' * filled:<{_BAR_WIDTH}}] {stage} {done}/{steps}")

    def say(self, line: str) -> None:
        """Print a line that stays."""
        self._draw("")
        print(line, flush=True)

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._draw("")

    def _draw(self, text: str) -> None:
        if sys.stderr.isatty():
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)
