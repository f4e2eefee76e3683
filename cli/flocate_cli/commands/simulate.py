"""Federate a survey file: the real coordinator, and one real agent per surveyor, over MQTT.

Each agent sees only its own scans. A file that names fewer than three surveyors is split into
eight by area. Writes model.npz, model.tflite, model.onnx and report.json.

  flocate simulate survey.csv --test later.csv --out out
"""

import argparse
import time
from pathlib import Path

from flocate_cli import scan_files
from flocate_cli.progress import Progress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("scans", type=Path, metavar="SCANS", help="a scan log or a table")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument("--test", type=Path, metavar="SCANS", help="scans to measure the model on")
    parser.add_argument(
        "--recipe", default="default", metavar="NAME", help="a name, or a YAML file"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="same seed, same model")
    parser.add_argument(
        "--broker", metavar="URL", help="mqtt[s]://[USER:PASSWORD@]HOST[:PORT] (default: embedded)"
    )
    scan_files.add_options(parser)


def run(args: argparse.Namespace) -> None:
    began = time.monotonic()
    from flocate import Locator
    from flocate.evaluation import measure
    from flocate.learning import recipe, surveyors
    from flocate.records import to_plain
    from flocate_broker.link import Endpoint
    from flocate_cli import simulation

    chosen = recipe.load(args.recipe)
    broker = Endpoint(args.broker) if args.broker else None
    surveys = surveyors.split(scan_files.read(args.scans, args))
    test = scan_files.read(args.test, args) if args.test else None
    args.out.mkdir(parents=True, exist_ok=True)
    with Progress() as progress:
        report = simulation.simulate(surveys, chosen, args.out, progress, began, args.seed, broker)
    simulation.write_report(args.out, report)
    print(simulation.summary(report))
    if test:
        locator = Locator.open(args.out / "model.npz")
        accuracy = measure(test, [locator.locate(scan.rss, scan.bands) for scan in test])
        simulation.write_report(args.out, report | {"test": to_plain(accuracy)})
        print(accuracy.summary())
    print(f"The models and report.json are in {args.out}.")
