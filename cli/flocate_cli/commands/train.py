"""Make a model on this device alone, with no network.

Writes model.npz, and with the coordinator extra also model.tflite and model.onnx.

  flocate train --out out               from this device's own survey
  flocate train survey.csv --out out    from a file
"""

import argparse
from pathlib import Path

from flocate_cli import scan_files
from flocate_cli.options import add_home
from flocate_cli.progress import Progress


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "scans", type=Path, nargs="?", metavar="SCANS", help="default: this device's own survey"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")
    parser.add_argument(
        "--recipe", default="default", metavar="NAME", help="a name, or a YAML file"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="same seed, same model")
    add_home(parser)
    scan_files.add_options(parser)


def run(args: argparse.Namespace) -> None:
    from contextlib import closing

    from flocate.learning import local, recipe
    from flocate.model.package import exportable
    from flocate.site import Site
    from flocate.storage import write_whole

    chosen = recipe.load(args.recipe)
    if args.scans:
        scans, site = scan_files.read(args.scans, args), Site()
    else:
        from flocate_agent.home import device_folder
        from flocate_agent.plans import PlanStore
        from flocate_agent.store import SurveyStore

        folder = device_folder(args.home)
        with SurveyStore(folder) as store, closing(PlanStore(folder)) as plans:
            scans, site = store.usable_scans(), plans.site()

    args.out.mkdir(parents=True, exist_ok=True)
    with Progress() as progress:
        for candidate in local.train(scans, site, args.seed, progress, chosen):
            progress.say(candidate.summary())
            if not candidate.worse:
                model = candidate.model
    files = {f"model{suffix}": model.to_bytes(suffix) for suffix in exportable()}
    for name, content in files.items():
        write_whole(args.out / name, content, mode=0o644)
    print(f"Wrote {', '.join(files)} to {args.out}.")
