"""The entry point. Only the chosen command's module is imported, so that start-up is quick."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType

from flocate import __version__
from flocate.errors import FlocateError

COMMANDS = {
    "Try it": {
        "demo": "run a whole site on this machine, on a generated building",
        "simulate": "federate a survey file, with one real agent per surveyor",
        "train": "make a model on one device, with no network",
        "evaluate": "measure a model's accuracy on labelled scans",
    },
    "On a device": {
        "scan": "take one scan",
        "survey": "record scans at a known place",
        "locate": "say where this device is",
        "agent": "run the device's service: radio, page, fixes and rounds",
        "import": "add scans from files to this device's survey",
        "export": "write this device's survey to a file",
        "join": "become a member of a site",
        "withdraw": "take this device's survey back out of the site's model",
        "doctor": "check this device, and say how to fix what is wrong",
    },
    "For a site's operator": {
        "init": "create a site",
        "serve": "run the site: broker, coordinator and dashboard",
        "invite": "let a device join",
        "revoke": "shut a device out",
        "status": "show devices, rounds and releases",
        "rollback": "put an earlier release back on every device",
        "rebuild": "sum every device's survey afresh, dropping lost devices",
        "edge": "run an edge aggregator",
    },
}
_SUMMARIES = {name: text for section in COMMANDS.values() for name, text in section.items()}


def main(argv: Sequence[str] | None = None) -> int:
    # The matrices are small: BLAS threads only fight the agents' own, and blur seeded results.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit flushes again
        return 141
    except FlocateError as error:
        print(f"flocate: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else error
        print(f"flocate: {cause}. Check the path, its permissions and the disk.", file=sys.stderr)
        return 1
    return status


def _dispatch(argv: list[str]) -> int:
    if argv[:1] == ["--version"]:
        print("flocate", __version__)
    elif not argv:
        _overview().print_help()
    else:
        command, args = parse(argv)
        return int(command.run(args) or 0)
    return 0


def parse(argv: list[str]) -> tuple[ModuleType, argparse.Namespace]:
    name = _overview().parse_args(argv[:1]).command
    command = import_module(f"flocate_cli.commands.{name.replace('import', 'import_')}")
    parser = argparse.ArgumentParser(
        prog=f"flocate {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    command.configure(parser)
    return command, parser.parse_args(argv[1:])


def _overview() -> argparse.ArgumentParser:
    sections = [
        "\n".join([f"{title}:", *(f"  {name:<10}{text}" for name, text in commands.items())])
        for title, commands in COMMANDS.items()
    ]
    parser = argparse.ArgumentParser(
        prog="flocate",
        usage="flocate COMMAND [--help] ...  |  flocate --version",
        description="Indoor positioning from WiFi, learned by federation.",
        epilog="\n\n".join(sections),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("command", choices=_SUMMARIES, metavar="COMMAND", help=argparse.SUPPRESS)
    return parser
