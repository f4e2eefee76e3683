"""FedOVA: one binary classifier for each level, of which the most confident wins.

Liu et al., Resource-Constrained Federated Learning with Heterogeneous Data, 2021, as Cheng et al.
use it: every device trains every classifier.
"""

from collections.abc import Sequence

import numpy as np

from flocate.learning.arrays import Array, Weights


def slope(logits: Array, here: Array) -> Array:
    """Of the cross-entropy of a sigmoid."""
    excess: Array = (1 + np.tanh(logits / 2)) / 2 - here[:, None]
    return excess


def side_by_side(perceptrons: Sequence[Weights]) -> Weights:
    """One perceptron that gives the outputs of them all."""
    merged = []
    for depth, arrays in enumerate(zip(*perceptrons, strict=True)):
        if depth == 0 or depth % 2:
            merged.append(np.hstack(arrays))
        else:
            count, blank = len(arrays), np.zeros_like(arrays[0])
            rows = [
                [own if i == j else blank for j in range(count)] for i, own in enumerate(arrays)
            ]
            merged.append(np.block(rows))
    return merged
