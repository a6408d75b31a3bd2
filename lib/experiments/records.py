"""Reading the records: a table of runs, their means and intervals, and paired differences."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lib.evaluation.fits import unpack
from lib.evaluation.intervals import Estimate, bootstrap
from lib.evaluation.store import Record, read_records
from lib.support.files import shipped_study, study_folder

_FLATTENED = ("decoding", "removed", "attention_share", "even_share")  # each of their entries gets a column too


def results_folder() -> Path:
    return study_folder() / "data" / "results"


def data_path(name: str) -> Path:
    """A file or folder in the study's `data`. A study that has no copy of its own uses the shipped one."""
    path = study_folder() / "data" / name
    return path if path.exists() else shipped_study() / "data" / name


def load_results(name: str | list[str], folder: str | os.PathLike | None = None) -> pd.DataFrame:
    """One row for each run of an experiment, or of a list of them.

    The columns are the run's label, seed and settings, its scores (0 to 100; MCC -1 to 1), its data and its machine.
    """
    if not isinstance(name, str):
        return pd.concat([load_results(one, folder) for one in name], ignore_index=True)
    path = Path(folder or results_folder()) / f"{name}.jsonl"
    runs = pd.DataFrame(_row(record) for record in read_records(path))
    if runs.empty:
        raise FileNotFoundError(f"There are no records in {path}. Make them with `untrained run {name}`.")
    # Stored records may be of scikit-learn's own TF-IDF pipeline, which must not share a label with our classifier.
    if {"tfidf_svm", "TfidfClassifier"} <= set(runs.get("model", ())):
        runs.loc[runs.model == "tfidf_svm", "label"] += ", scikit-learn's"
    return runs.assign(experiment=name)


def _row(record: Record) -> dict[str, Any]:
    row = record["run"] | record["run"]["settings"] | record["results"] | record["data"] | record["machine"]
    for column in _FLATTENED:
        row |= {f"{column}_{name}": value for name, value in (row.get(column) or {}).items()}
    return row


def unfold(runs: pd.DataFrame, column: str) -> pd.DataFrame:
    """A row for each entry of a nested column ("history", "histograms" or "curve"), beside the columns of its run."""
    runs = runs.dropna(subset=column).reset_index(drop=True)
    names = ["seconds", "accuracy"] if column == "curve" else None
    entries = pd.concat({row: pd.DataFrame(nested, columns=names) for row, nested in runs[column].items()})
    entries = entries.droplevel(1)
    return runs.drop(columns=entries.columns, errors="ignore").join(entries).reset_index(drop=True)


def load_paper(name: str) -> pd.DataFrame:
    """A table of published figures, from data/papers."""
    return pd.read_csv(data_path(f"papers/{name}.csv"))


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
