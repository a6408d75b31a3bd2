"""The `untrained` command. Heavy imports wait until a subcommand needs them."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="untrained", description="Text encoders with random, frozen weights.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    run = commands.add_parser(
        "run",
        help="redo a recorded experiment",
        description="Carry out experiments on one thread. Finished runs are skipped, so it is safe to interrupt. "
        "To use more cores, start the same command again: the processes share the runs.",
    )
    run.add_argument("names", nargs="*", metavar="NAME", help="leave out to list the experiments")
    run.add_argument("--out", type=Path, metavar="DIR", help="where records go (default: data/results)")
    run.add_argument("--device", default="cpu", help="such as cuda; times are then not comparable (default: cpu)")
    run.set_defaults(action=_run)
    arguments = parser.parse_args(argv)
    try:
        arguments.action(arguments)
    except (ValueError, OSError, MemoryError, ImportError) as error:
        print(f"untrained: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("untrained: interrupted; finished runs are kept.", file=sys.stderr)
        return 130
    return 0


def _run(arguments: argparse.Namespace) -> None:
    from lib.checks import check_choice
    from lib.devices import check_device
    from lib.experiments.catalogue import EXPERIMENTS
    from lib.experiments.recorder import Recorder
    from lib.experiments.store import results_folder
    from lib.files import cache_folder

    if not arguments.names:
        for name, experiment in EXPERIMENTS.items():
            print(f"{name:24}{experiment.__doc__}")
    check_device(arguments.device)
    for name in arguments.names:
        check_choice("The experiment", name, EXPERIMENTS)
    for name in arguments.names:
        recorder = Recorder(arguments.out or results_folder(), name, arguments.device)
        EXPERIMENTS[name](recorder)
        models = f", and delete {cache_folder() / 'summarizers'}" if name.startswith("news-") else ""
        print(f"{name} is complete in {recorder.path}. To redo it, give a new folder with --out{models}.")
