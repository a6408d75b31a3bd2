"""The trained rival on the nine tasks: a Bi-GRU that is tuned on each task's validation data."""

from typing import Any

from lib.evaluation.store import Record
from lib.experiments.di_sarli.runs import SEEDS as PAPERS_TASKS
from lib.experiments.di_sarli.tuning import gru_space, tuned
from lib.experiments.recorder import Recorder
from lib.experiments.runs import Run
from lib.experiments.search import search

FRESH_TRIALS = 5
FEWER_TRIALS = {"r8": 1}  # its texts are long, and a trial takes up to twenty minutes


def gru_on_test(record: Recorder, task: str, seeds: int) -> list[Record]:
    """Those that the paper's table has already are taken from it."""
    runs = [Run("Bi-GRU", task, "BiGRUClassifier", tuned_gru(record, task), seed, "test") for seed in range(seeds)]
    in_table = PAPERS_TASKS.get(task, 0)
    return record.beside(f"{task}-table").each(runs[:in_table]) + record.beside("tasks-gru").each(runs[in_table:])


def tuned_gru(record: Recorder, task: str) -> dict[str, Any]:
    """On the paper's tasks, the winner of their search. Elsewhere, the best of those three and a few more trials."""
    if task in PAPERS_TASKS:
        return tuned(record, task, "Bi-GRU")
    best = best_trial(record, task)
    return best["run"]["settings"] | {"max_epochs": best["results"]["epochs"], "patience": None}


def best_trial(record: Recorder, task: str) -> Record:
    first, space = gru_space("trec")
    first = {"embeddings": "minilm"} | first
    winners = [first | {name: tuned(record, source, "Bi-GRU")[name] for name in space} for source in PAPERS_TASKS]
    record, fresh = record.beside("tasks-search"), FEWER_TRIALS.get(task, FRESH_TRIALS)
    trials = record.each([Run("Bi-GRU, carried over", task, "BiGRUClassifier", settings) for settings in winners])
    trials.append(search(record, Run("Bi-GRU", task, "BiGRUClassifier", first), space, fresh))
    return max(trials, key=lambda trial: trial["results"]["accuracy"])
