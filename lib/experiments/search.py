"""The search for settings: seeded, on validation data, and with the same budget for every model."""

from dataclasses import replace
from typing import Any

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution

from lib.evaluation.store import Record
from lib.experiments.recorder import Recorder
from lib.experiments.runs import Run

TRIALS = 30
RANDOM_TRIALS = 8  # these depend on their number alone, so they can run side by side
# A setting's distribution, or a (forward, backward) pair of them.
Space = dict[str, BaseDistribution | tuple[BaseDistribution, BaseDistribution]]


def between(low: float, high: float, log: bool = True) -> FloatDistribution:
    return FloatDistribution(low, high, log=log)


def one_of(*choices: Any) -> CategoricalDistribution:
    return CategoricalDistribution(choices)


def search(record: Recorder, base: Run, space: Space, trials: int = TRIALS) -> Record:
    """The best of `trials` variations of `base`. The first is `base` itself, and trial n draws with seed n.

    Each proposal depends only on the records before it, so a search that is resumed goes the same way.
    """
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    flat = _flatten(space, space)
    earlier = {r["run"]["seed"]: r for r in record.records(base.corpus) if _is_trial_of(r, base, space)}

    def trial(number: int, before: list[Record]) -> Run:
        if number in earlier:
            return Run(**earlier[number]["run"])
        settings = _propose(number, before, space, flat) if number else {}
        return replace(base, settings=base.settings | settings, seed=number)

    done = record.each([trial(number, []) for number in range(min(trials, RANDOM_TRIALS))])
    for number in range(len(done), trials):
        done.append(earlier.get(number) or record(trial(number, done)))
    return max(done, key=lambda tried: tried["results"]["accuracy"])


def _propose(number: int, done: list[Record], space: Space, flat: dict[str, BaseDistribution]) -> dict[str, Any]:
    sampler = optuna.samplers.TPESampler(seed=number, n_startup_trials=RANDOM_TRIALS)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    for trial in done:
        tried, accuracy = _flatten(trial["run"]["settings"], space), trial["results"]["accuracy"]
        study.add_trial(optuna.trial.create_trial(params=tried, distributions=flat, value=accuracy))
    asked = study.ask(flat).params
    asked = {name: float(f"{value:.3g}") if isinstance(value, float) else value for name, value in asked.items()}
    return {name: asked[name] if name in asked else [asked[f"{name}/0"], asked[f"{name}/1"]] for name in space}


def _flatten(values: dict[str, Any], space: Space) -> dict[str, Any]:
    """Optuna knows no pairs: each direction becomes a setting of its own."""
    single = {name: values[name] for name in space if not isinstance(space[name], tuple)}
    return single | {f"{name}/{side}": values[name][side] for name in space if name not in single for side in (0, 1)}


def _is_trial_of(record: Record, base: Run, space: Space) -> bool:
    run = Run(**record["run"])
    return replace(run, seed=base.seed, settings=run.settings | {n: base.settings[n] for n in space}).key == base.key
