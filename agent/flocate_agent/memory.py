"""Keeping a long-running agent as small as what it holds. Only glibc needs to be told."""

import ctypes
import sys

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8  # from malloc.h
LARGE_BYTES = 64 * 1024

_libc = ctypes.CDLL(None) if sys.platform == "linux" else None
_glibc = _libc if hasattr(_libc, "gnu_get_libc_version") else None


def keep_one_heap() -> None:
    """Call before any thread starts.

    Left alone, glibc gives each thread a heap of its own, and once it has freed one large array it
    keeps the next ones there, so the process stays as large as its busiest round.
    """
    if _glibc:
        _glibc.mallopt(_M_ARENA_MAX, 1)
        _glibc.mallopt(_M_MMAP_THRESHOLD, LARGE_BYTES)


def give_back_freed() -> None:
    if _glibc:
        _glibc.malloc_trim(0)
