"""A generated site ten times UJI (200,000 scans, 5,000 APs, 130 levels), beside UJI itself."""

import time
import tracemalloc
import zlib
from collections.abc import Sequence

import numpy as np

from benchmarks import datasets
from benchmarks.accuracy import federate, fixes
from benchmarks.latency import microseconds
from flocate import Locator, runtimes
from flocate.evaluation import measure
from flocate.generated import LARGE, Building
from flocate.model import radiomap
from flocate.model.package import Model
from flocate.model.statistics import Statistics
from flocate.scans import Scan


def figures(train: Sequence[Scan], test: Sequence[Scan]) -> dict[str, float]:
    def first_model() -> Model:
        return Model.build(radiomap.fit(Statistics.of(train)))

    start = time.process_time()
    first_model()
    middle = time.process_time()
    model = federate(train)[-1]
    end = time.process_time()
    tracemalloc.start()
    first_model()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    suffix = runtimes.available()[0]
    data = model.to_bytes(suffix)
    locator = Locator.from_bytes(data, suffix)
    statistics = Statistics.of(train)
    return {
        "Scans": len(train),
        "Places": len(statistics.places),
        "Pairs of place and AP": len(statistics.pairs),
        "Scans to radio map, CPU s": middle - start,
        "Its peak memory, MB": peak / 1e6,
        "Whole training in memory, CPU s": end - middle,
        f"{suffix} as sent, KiB": len(zlib.compress(data)) / 1024,
        f"{suffix} unpacked, KiB": len(data) / 1024,
        "APs heard, median": np.median([len(scan.rss) for scan in test]),
        "A fix, median µs": np.median(microseconds({"": locator.locate}, test)[""]),
        "Mean error, m": measure(test, fixes(locator, test)).mean,
    }


def main() -> None:
    building = Building(0, LARGE)
    small, large = (
        figures(*datasets.load("uji")),
        figures(building.survey(), building.spot_checks(1111)),
    )
    print("| | UJI | Ten times UJI | Ratio |\n|---|---|---|---|")
    for name, figure in small.items():
        places = 2 if figure < 10 else 0
        pair = " | ".join(f"{each:,.{places}f}" for each in (figure, large[name]))
        print(f"| {name} | {pair} | {large[name] / figure:.1f} |")


if __name__ == "__main__":
    main()
