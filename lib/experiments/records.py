"""Reading the records: a table of runs, their means and intervals, and paired differences."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from lib.evaluation.fits import unpack
from lib.evaluation.intervals import Estimate, bootstrap
from lib.evaluation.store import read_records
from lib.support.files import study_folder


def results_folder() -> Path:
    return study_folder() / "data" / "results"


def load_results(name: str, folder: str | os.PathLike | None = None) -> pd.DataFrame:
    """One row for each run: its label, seed and settings, its scores (0 to 100; MCC -1 to 1), and its data."""
    path = Path(folder or results_folder()) / f"{name}.jsonl"
    records = read_records(path)
    if not records:
        raise FileNotFoundError(f"There are no records in {path}. Make them with `untrained run {name}`.")
    if {"tfidf_svm", "TfidfClassifier"} <= {record["run"].get("model") for record in records}:
        for record in records:  # an earlier release's baseline, which must not share a label with today's
            record["run"]["label"] += ", scikit-learn's" if record["run"]["model"] == "tfidf_svm" else ""
    rows = [{**r["run"], **r["run"]["settings"], **r["results"], **r["data"], **r["machine"]} for r in records]
    return pd.DataFrame(rows)


def correctness(runs: pd.DataFrame) -> np.ndarray:
    """(runs, examples) of 0 and 1, in the order of the seeds."""
    if runs.seed.duplicated().any():
        raise ValueError("These runs repeat a seed, so they are of different settings or splits. Select one of them.")
    return unpack(runs.sort_values("seed").correct, runs.scored_rows.iloc[0])


def summarise(runs: pd.DataFrame, by: str | list[str] = "label") -> pd.DataFrame:
    """For each group: mean accuracy, its deviation over seeds, its 95% interval, and mean seconds."""

    def row(group: pd.DataFrame) -> pd.Series:
        accuracy, low, high = bootstrap(correctness(group))
        figures = {"accuracy": accuracy, "deviation": group.accuracy.std(ddof=0), "low": low, "high": high}
        return pd.Series(figures | {"seconds": group.seconds.mean(), "seeds": len(group)})

    return (
        runs.groupby(by, sort=False)[["seed", "correct", "scored_rows", "accuracy", "seconds"]]
        .apply(row)
        .astype({"seeds": int})
    )


def score_table(runs: pd.DataFrame, scores: tuple[str, ...] = ("accuracy",)) -> pd.DataFrame:
    """The paper's kind of table: mean ± deviation over seeds, as text, with a row for each model."""
    names = {"accuracy": "Accuracy (%)", "f1": "Macro F1 (%)", "mcc": "MCC", "seconds": "Training (s)"}
    groups, columns = runs.groupby("label", sort=False), {}
    for score in (*scores, "seconds"):
        plain = score.removeprefix("unseen_")
        digits = {"mcc": 3, "seconds": 1}.get(plain, 2)
        pairs = zip(groups[score].mean(), groups[score].std(ddof=0), strict=True)
        name = names[plain] + (", no repeats" if plain != score else "")
        columns[name] = [f"{mean:.{digits}f} ± {deviation:.{digits}f}" for mean, deviation in pairs]
    trained = ["" if np.isnan(count) else f"{count:,.0f}" for count in groups.trained_parameters.mean()]
    return pd.DataFrame(columns | {"Trained weights": trained, "Seeds": groups.size()}).rename_axis(None)


def compare(first: pd.DataFrame, second: pd.DataFrame) -> Estimate:
    """The accuracy of `first` minus that of `second`, paired by example and by seed.

    A model without randomness has a single run, which is paired with every seed of the other.
    """
    both = pd.concat([first, second])
    if first.empty or second.empty or len(both[["fingerprint", "scored_on"]].drop_duplicates()) > 1:
        raise ValueError("Only runs that were scored on the same examples can be compared.")
    if min(len(first), len(second)) > 1 and sorted(first.seed) != sorted(second.seed):
        raise ValueError("Only runs with the same seeds can be compared.")
    return bootstrap(correctness(first) - correctness(second))
