"""`Locator.locate`, dict in and fix out, on one thread, beside two kNNs in the same run.

Name sets to run only those. The scikit-learn peer needs `pip install scikit-learn`.
"""

import sys
import time
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec

import numpy as np

from benchmarks import datasets
from benchmarks.accuracy import models, peer
from benchmarks.knn import BEST_K
from flocate import Locator, runtimes
from flocate.scans import Scan

SCANS = 1111
SLOW_PEER_SCANS = 200
PASSES = 3

Locate = Callable[[Mapping[str, float]], object]


def microseconds(contenders: dict[str, Locate], scans: Sequence[Scan]) -> dict[str, np.ndarray]:
    """Each scan's median time. Contenders take turns, so that a busy moment slows them alike."""
    times = {name: np.zeros((1 + PASSES, len(scans))) for name in contenders}
    for turn in range(1 + PASSES):  # the first warms up
        for name, locate in contenders.items():
            for i, scan in enumerate(scans):
                start = time.perf_counter()
                locate(scan.rss)
                times[name][turn, i] = time.perf_counter() - start
    return {name: np.median(taken[1:], axis=0) * 1e6 for name, taken in times.items()}


def scikit_learn(train: Sequence[Scan], k: int) -> Locate:
    """The position alone, by the Euclidean distance, which is its fastest."""
    from sklearn.neighbors import KNeighborsRegressor
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)

    columns = {name: i for i, name in enumerate({name for scan in train for name in scan.rss})}

    def row(rss: Mapping[str, float]) -> np.ndarray:
        values = np.zeros((1, len(columns)), np.float32)
        for name in rss.keys() & columns.keys():
            values[0, columns[name]] = max(1 + rss[name] / 105, 0) ** np.e
        return values

    knn = KNeighborsRegressor(k, weights="distance")
    knn.fit(np.vstack([row(scan.rss) for scan in train]), [(scan.x, scan.y) for scan in train])
    return lambda rss: knn.predict(row(rss))


def main() -> None:
    suffixes = runtimes.available()
    print("Median and 99th percentile in µs, and the sparse kNN's median ÷ ours.\n")
    print(f"| Set | APs heard | Sparse kNN | {' | '.join(suffixes)} |")
    print("|---" * (3 + len(suffixes)) + "|")
    notes = []
    for name in sys.argv[1:] or datasets.SETS:
        train, test = datasets.load(name)
        scans, model = test[:: -(-len(test) // SCANS)], models(name)[-1]
        contenders = {s: Locator.from_bytes(model.to_bytes(s), s).locate for s in suffixes}
        times = microseconds({"knn": peer(name).locate, **contenders}, scans)
        median = {who: np.median(taken) for who, taken in times.items()}
        cells = [
            f"{median[s]:.0f}, {np.percentile(times[s], 99):.0f} ({median['knn'] / median[s]:.1f}×)"
            for s in suffixes
        ]
        heard = np.median([len(scan.rss) for scan in scans])
        print(f"| {name} | {heard:.0f} | {median['knn']:.0f} | {' | '.join(cells)} |", flush=True)
        if name == "uji" and find_spec("sklearn"):
            slow = microseconds({"": scikit_learn(train, BEST_K[name])}, scans[:SLOW_PEER_SCANS])
            taken = np.median(slow[""])
            ratios = ", ".join(f"{taken / median[s]:.0f}× {s}" for s in suffixes)
            notes.append(f"\nscikit-learn on uji: {taken:.0f} µs, which is {ratios}.")
    print(*notes)


if __name__ == "__main__":
    main()
