"""What the commands that run until stopped have in common."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress


@contextmanager
def running() -> Iterator[None]:
    """Log to standard error, and take Ctrl-C or SIGTERM as a request to stop, not a failure."""
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    for package in ("flocate", "flocate_agent", "flocate_broker", "flocate_coordinator"):
        logging.getLogger(package).setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        yield


def unless_logged(link: str, command: str) -> str:
    """A link holds its token, so it stays out of the system's journal, which others may read."""
    if "JOURNAL_STREAM" in os.environ and not sys.stdout.isatty():
        return f"run `flocate {command}` in a terminal to see its link."
    return link
