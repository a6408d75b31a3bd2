"""`untrained run`"""

from argparse import Namespace

from lib.experiments.catalogue import run_experiment
from lib.experiments.plans import read_plans
from lib.support.checks import check_choice
from lib.support.devices import check_device
from lib.support.files import PACKAGED, cache_folder, study_folder
from untrained_encoders.cli.common import answer, given


def main(arguments: Namespace) -> None:
    plans = read_plans()
    if not arguments.names:
        listed = {name: plan["about"] for name, plan in plans.items()}
        return answer(arguments, listed, "\n".join(f"{name:25}{about}" for name, about in listed.items()))
    check_device(arguments.device)
    for name in arguments.names:
        check_choice("The experiment", name, plans)
    if arguments.out is None and study_folder() == PACKAGED:
        raise ValueError("Say where the records go with --out, or run this in a folder made by `untrained init`.")
    paths, lines = {}, []
    for name in arguments.names:
        paths[name] = run_experiment(name, arguments.out, arguments.device, **given(arguments, "jobs", "scheduler"))
        models = f", and delete {cache_folder() / 'summarizers'}" if name.startswith("news-") else ""
        lines.append(f"{name} is complete in {paths[name]}. To redo it, give a new folder with --out{models}.")
    answer(arguments, paths, "\n".join(lines))
