"""Run a whole site on this machine, on a generated two-floor building. Nothing is downloaded.

Five unlike devices survey it and learn a model together over MQTT. Then a device of a sixth kind
walks through and locates itself. The survey and the walk are saved, to try other commands on.
"""

import argparse
import time
from itertools import groupby
from pathlib import Path

from flocate_cli.progress import Progress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default="out/demo", metavar="DIR", help="(out/demo)")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="for another building")


def run(args: argparse.Namespace) -> None:
    began = time.monotonic()
    from flocate import Locator
    from flocate.evaluation import errors_of, measure, plots
    from flocate.generated import Building
    from flocate.learning import recipe, surveyors
    from flocate.records import to_plain
    from flocate.scans.log import write_scans
    from flocate_cli import simulation

    building = Building(args.seed)
    site, survey, walk = building.site, building.survey(), building.walk()
    surveys = surveyors.split(survey)
    rooms = sum(len(level.rooms) for level in site.levels)
    print(f"{', '.join(surveys)} survey {len(site.levels)} floors and {rooms} rooms, and federate.")
    args.out.mkdir(parents=True, exist_ok=True)
    with Progress() as progress:
        report = simulation.simulate(surveys, recipe.load(), args.out, progress, began, site=site)
    print(simulation.summary(report))

    locator = Locator.open(args.out / "model.npz")
    fixes = [locator.locate(scan.rss, scan.bands) for scan in walk]
    print(f"\nA {walk[0].device_type} walks through, offline. Halfway through each room:")
    print(f"  {'It is in':<24}{'It says':<24}Off by")
    steps = zip(walk, fixes, errors_of(walk, fixes), strict=True)
    for _, stay in groupby(steps, lambda step: step[0].room):
        visit = list(stay)
        scan, fix, error = visit[len(visit) // 2]
        truth, guess = (f"{each.room}, floor {each.floor}" for each in (scan, fix))
        print(f"  {truth:<24}{guess:<24}{error:.1f} m")
    accuracy = measure(walk, fixes)
    print(accuracy.summary())

    simulation.write_report(args.out, report | {"test": to_plain(accuracy)})
    write_scans(args.out / "survey.jsonl", survey)
    write_scans(args.out / "walk.jsonl", walk)
    (args.out / "walk.svg").write_text(plots.error_map(walk, fixes, site), encoding="utf-8")
    print(f"\nThe models, the scans and a picture of the walk (walk.svg) are in {args.out}.")
