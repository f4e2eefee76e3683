"""Dividing devices into groups that each of their owners accepts."""

import math
import random
from itertools import pairwise
from statistics import median_high

from flocate.protocol.fleet import GROUP_SIZE
from flocate_coordinator.rounds.roll import STRIKES_TO_REGROUP, Entry


def min_group(entry: Entry) -> int:
    assert entry.hello
    return max(entry.hello.min_group, 1)


def plan(entries: list[Entry], size: int) -> list[tuple[list[Entry], int]]:
    """The groups for one question, each with its threshold."""
    if size == 1:  # unmasked answers stand alone, so they can share a task
        willing = [entry for entry in entries if min_group(entry) == 1]
        return [(group, 1) for group in divide(willing, GROUP_SIZE)]
    suspects = [entry for entry in entries if entry.most_strikes >= STRIKES_TO_REGROUP]
    others = [entry for entry in entries if entry.most_strikes < STRIKES_TO_REGROUP]
    # Suspects are told apart by mixing them with others, but small groups hide less: a few will do.
    mixed = GROUP_SIZE if suspects else 0
    groups = _scatter(suspects + others[:mixed]) + divide(others[mixed:], size)
    return [(group, max(len(group) // 2 + 1, *map(min_group, group))) for group in groups]


def divide(entries: list[Entry], size: int) -> list[list[Entry]]:
    """Even groups of up to `size`, or larger if an owner's minimum needs it.

    Those who ask for more than can be had are left out. The same devices get the same groups,
    since totals of shifting groups could be subtracted from one another.
    """
    entries = [entry for entry in entries if min_group(entry) <= min(len(entries), GROUP_SIZE)]
    if not entries:
        return []
    count = min(math.ceil(len(entries) / size), len(entries) // max(map(min_group, entries)))
    if count == 0:
        return divide(entries, size)
    cuts = [len(entries) * i // count for i in range(count + 1)]
    return [entries[start:end] for start, end in pairwise(cuts)]


def _scatter(entries: list[Entry]) -> list[list[Entry]]:
    """The smallest groups that most owners allow, at random, to find who is spoiling totals."""
    size = median_high([min_group(entry) for entry in entries] or [1])
    willing = [entry for entry in entries if min_group(entry) <= min(size, GROUP_SIZE)]
    random.shuffle(willing)
    return [willing[start : start + size] for start in range(0, len(willing) - size + 1, size)]
