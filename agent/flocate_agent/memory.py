"""Keeping a long-running agent as small as what it holds."""

import ctypes
import sys

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # from glibc's malloc.h
LARGE_BYTES = 64 * 1024


def give_back_freed_memory() -> None:
    """Call before any thread starts.

    Left alone, glibc gives each thread a heap of its own, and once it has freed one large array it
    keeps the next ones there, so the process stays as large as its busiest round.
    """
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "gnu_get_libc_version"):
        libc.mallopt(_M_ARENA_MAX, 1)
        libc.mallopt(_M_MMAP_THRESHOLD, LARGE_BYTES)
