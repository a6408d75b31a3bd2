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


def resampled(runs: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each model, a column for each task and for their mean: its accuracy, and then that of each resampling.

    All models are resampled alike, so their differences are paired by text and by seed.
    """
    scores: dict[str, dict[str, np.ndarray]] = {}
    for task, title in TASKS.items():
        for label, own in runs[runs.corpus == task].groupby("label"):
            scores.setdefault(label, {})[title] = 100 * resampled_means(correctness(own))
    tables = {label: pd.DataFrame(columns) for label, columns in scores.items()}
    return {label: table.assign(**{MEAN: table.mean(axis=1)}) for label, table in tables.items()}


def accuracies(scores: dict[str, pd.DataFrame], labels: list[str]) -> pd.DataFrame:
    return pd.DataFrame({label: scores[label].iloc[0] for label in labels})


def gaps(scores: dict[str, pd.DataFrame], first: str, second: str) -> pd.DataFrame:
    """`first` minus `second` on each task and on their mean: mean, low and high."""
    differences = scores[first] - scores[second]
    return pd.DataFrame([estimate(differences[task].to_numpy()) for task in differences], differences.columns)


def ladders(scores: dict[str, pd.DataFrame]) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """For `plots.ladders`: every model's gaps to the GRU, and the accuracies."""
    labels = [*BASELINES, *LADDER]
    return {label: gaps(scores, label, GRU) for label in labels}, accuracies(scores, labels)


def source(runs: pd.DataFrame) -> str:
    sizes = runs.groupby("corpus")[["fitted_rows", "scored_rows"]].max()
    listed = "; ".join(
        f"{title} {sizes.fitted_rows[task]:,} / {sizes.scored_rows[task]:,}" for task, title in TASKS.items()
    )
    return (
        f"Texts fitted on / test texts: {listed}, a subset of its training pairs. "
        f"MiniLM embeddings; {SEEDS} seeds. "
        "Lines: paired 95% intervals over seeds and texts. Numbers: test accuracy (%). Each task has its own scale."
    )


def steps(scores: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """What each rung adds to the one below, as text, with its 95% interval."""
    names = {MIX: "+ maximum or alignment", GRU: "Left to training"}
    columns = {}
    for below, rung in pairwise(LADDER):
        found = gaps(scores, rung, below)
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
