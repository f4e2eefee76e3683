"""Dividing devices into groups that each of their owners accepts."""

import math
import random

from flocate_coordinator.rounds.roll import Entry


def min_group(entry: Entry) -> int:
    assert entry.hello
    return max(entry.hello.min_group, 1)


def threshold(group: list[Entry]) -> int:
    return max(len(group) // 2 + 1, *map(min_group, group))


def divide(entries: list[Entry], size: int) -> list[list[Entry]]:
    """Even groups of up to `size`, leaving out those who ask for larger ones.

    The same devices get the same groups, since totals of shifting groups could be subtracted.
    """
    while entries:
        count = math.ceil(len(entries) / size)
        cuts = [len(entries) * i // count for i in range(count + 1)]
        groups = [entries[cuts[i] : cuts[i + 1]] for i in range(count)]
        content = [entry for group in groups for entry in group if min_group(entry) <= len(group)]
        if len(content) == len(entries):
            return groups
        if len(entries) > size:  # even groups can be too small where full ones are not
            rest = len(entries) % size
            if rest and all(min_group(entry) <= size for entry in entries):
                return divide(entries[:-rest], size) + divide(entries[-rest:], size)
        entries = content
    return []


def scatter(entries: list[Entry], size: int) -> list[list[Entry]]:
    """The smallest groups allowed, at random, to find out who is spoiling totals."""
    placed = [entry for group in divide(entries, size) for entry in group]
    random.shuffle(placed)
    smallest = max(map(min_group, placed), default=1)
    return [placed[i : i + smallest] for i in range(0, len(placed) - smallest + 1, smallest)]
