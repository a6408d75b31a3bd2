"""The search for settings: seeded, on validation data, and with the same budget for every model."""

from dataclasses import replace
from typing import Any

import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution

from lib.evaluation.store import Record
from lib.experiments.recorder import Recorder
from lib.experiments.runs import Run

RANDOM_TRIALS = 8  # these depend on their number alone, so they can run side by side
# For each setting, its `choices`, or else its `low` and `high`, and perhaps `log` and `each_direction`.
Space = dict[str, dict[str, Any]]


def search(recorder: Recorder, first: Run, space: Space, trials: int) -> None:
    """Record `trials` variations of the run `first`. Trial 0 is that run itself, and trial n draws with seed n.

    Each proposal depends only on the records before it, so a search that is resumed goes the same way.
    """
    optuna.logging.set_verbosity(optuna.logging.WARNING)

    def trial(number: int, done: list[Record]) -> Run:
        proposed = _propose(number, done, space) if number else {}
        return replace(first, settings=first.settings | proposed, seed=number)

    done = recorder.each([trial(number, []) for number in range(min(trials, RANDOM_TRIALS))])
    for number in range(len(done), trials):
        done += recorder.each([trial(number, done)])


def _propose(number: int, done: list[Record], space: Space) -> dict[str, Any]:
    sampler = optuna.samplers.TPESampler(seed=number, n_startup_trials=RANDOM_TRIALS)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    distributions = _flatten({name: _distribution(**bounds) for name, bounds in space.items()}, space)
    for record in done:
        tried, accuracy = _flatten(record["run"]["settings"], space), record["results"]["accuracy"]
        study.add_trial(optuna.trial.create_trial(params=tried, distributions=distributions, value=accuracy))
    asked = study.ask(distributions).params
    asked = {name: float(f"{value:.3g}") if isinstance(value, float) else value for name, value in asked.items()}
    return {name: asked[name] if name in asked else [asked[f"{name}/0"], asked[f"{name}/1"]] for name in space}


def _distribution(choices: Any = None, log: bool = True, each_direction: bool = False, **ends: float) -> Any:
    distribution = CategoricalDistribution(choices) if choices else FloatDistribution(**ends, log=log)
    return [distribution, distribution] if each_direction else distribution


def _flatten(values: dict[str, Any], space: Space) -> dict[str, Any]:
    """Optuna knows no pairs: each direction becomes a setting of its own."""
    single = {name: values[name] for name in space if not space[name].get("each_direction")}
    return single | {f"{name}/{side}": values[name][side] for name in space if name not in single for side in (0, 1)}
