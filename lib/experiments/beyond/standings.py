"""The ladder's records as tables: each rung's accuracy, paired gaps between rungs, and the race against the GRU."""

from itertools import pairwise

import numpy as np
import pandas as pd

from lib.evaluation.intervals import Estimate, estimate, resampled_means
from lib.experiments.beyond.ladder import BASELINES, FIRST, GRU, MIX, RUNGS, SEEDS, TASKS
from lib.experiments.di_sarli.runs import SEEDS as PAPERS_TASKS
from lib.experiments.records import correctness, load_results

LADDER = (FIRST, *RUNGS, MIX, GRU)
COUNTING, MEAN = "Better TF-IDF", "Mean of the nine"


def ladder_runs() -> pd.DataFrame:
    """Every model on every test set. On each task, the TF-IDF that scores higher is there again as "Better TF-IDF"."""
    tables = pd.concat(load_results(f"{task}-table") for task in PAPERS_TASKS)
    trained = tables[(tables.label == GRU) & (tables.seed < SEEDS)]
    runs = pd.concat([*map(load_results, ("tasks-ladder", "tasks-width", "tasks-gru")), trained], ignore_index=True)
    better = runs[runs.label.isin(BASELINES)].groupby("corpus").accuracy.idxmax()
    return pd.concat([runs, runs.loc[better].assign(label=COUNTING)], ignore_index=True)


def accuracies(runs: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    """Means over seeds, with a row for each task and one for their mean."""
    table = runs.pivot_table("accuracy", "corpus", "label").loc[list(TASKS), labels].rename(index=TASKS)
    table.loc[MEAN] = table.mean()
    return table.rename_axis(index=None, columns=None)


def gaps(runs: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    """`first` minus `second` on each task and on their mean, paired by text and seed: mean, low and high."""
    resampled = {}
    for task, title in TASKS.items():
        ahead, behind = (correctness(runs[(runs.corpus == task) & (runs.label == name)]) for name in (first, second))
        resampled[title] = 100 * (resampled_means(ahead) - resampled_means(behind))
    resampled[MEAN] = np.mean(list(resampled.values()), axis=0)
    return pd.DataFrame([estimate(values) for values in resampled.values()], list(resampled))


def ladders(runs: pd.DataFrame) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """For `plots.ladders`: every model's gaps to the GRU, and the accuracies."""
    labels = [*BASELINES, *LADDER]
    return {label: gaps(runs, label, GRU) for label in labels}, accuracies(runs, labels)


def source(runs: pd.DataFrame) -> str:
    sizes = runs.groupby("corpus")[["fitted_rows", "scored_rows"]].max()
    listed = "; ".join(
        f"{title} {sizes.fitted_rows[task]:,} / {sizes.scored_rows[task]:,}" for task, title in TASKS.items()
    )
    seeds = runs[runs.label == GRU].corpus.value_counts()
    fewer = "".join(f", but the Bi-GRU has {seeds[task]} on {TASKS[task]}" for task in TASKS if seeds[task] < SEEDS)
    return (
        f"Texts fitted on / test texts: {listed}, a subset of its training pairs. "
        f"MiniLM embeddings; {SEEDS} seeds{fewer}. "
        "Lines: paired 95% intervals over seeds and texts. Numbers: test accuracy (%). Each task has its own scale."
    )


def steps(runs: pd.DataFrame) -> pd.DataFrame:
    """What each rung adds to the one below, as text, with its 95% interval."""
    names = {MIX: "+ maximum or alignment", GRU: "Left to training"}
    columns = {}
    for below, rung in pairwise(LADDER):
        found = gaps(runs, rung, below)
        columns[names.get(rung, rung)] = found.apply(lambda row: str(Estimate(*row)), axis=1)
    return pd.DataFrame(columns)


def race() -> pd.DataFrame:
    """The mix's validation accuracy and seconds, and the seconds after which the tuned GRU first scored as much.

    `gru_seconds` is NaN where it never did. `gru_best` is its best epoch.
    """
    runs, rows = pd.concat(map(load_results, ("tasks-race", "tasks-search", "snli-search")), ignore_index=True), {}
    for task, title in TASKS.items():
        own = runs[runs.corpus == task]
        mix, gru = own[own.label == MIX].iloc[0], own.loc[own[own.label.str.startswith(GRU)].accuracy.idxmax()]
        seconds, accuracy = np.transpose(gru.curve)
        reached = seconds[accuracy >= round(mix.accuracy, 3)]
        first = reached[0] if len(reached) else np.nan
        rows[title] = mix.accuracy, mix.seconds, accuracy.max(), first, first / mix.seconds
    return pd.DataFrame.from_dict(rows, "index", columns=["accuracy", "seconds", "gru_best", "gru_seconds", "ratio"])


def described(table: pd.DataFrame) -> pd.DataFrame:
    """The table of `race`, as text."""
    names = [
        "Mix (%)",
        "Mix (s)",
        "Bi-GRU at its best (%)",
        "Level with the mix after (s)",
        "Times as long",
    ]
    return table.map("{:.1f}".format).replace("nan", "never").set_axis(names, axis=1)


def with_the_mix(runs: pd.DataFrame) -> pd.DataFrame:
    """A paper's table on one task, and after it the frozen mix's runs on that task."""
    ours = load_results("tasks-ladder")
    ours = ours[(ours.corpus == runs.corpus.iloc[0]) & (ours.label == MIX)]
    return pd.concat([runs, ours.assign(label=f"{MIX}, not in the paper")], ignore_index=True)
