"""Where the spectral radius matters: on probes of word order, and on real tasks."""

from itertools import product

import pandas as pd

from lib.corpora.probes import PROBES
from lib.experiments.di_sarli.bi_esn import esn_settings
from lib.experiments.recorder import Recorder
from lib.experiments.records import compare
from lib.experiments.runs import Run

TASKS = {
    "trec:swapped": "Swapped neighbours",
    "trec:back": "Five places back",
    "trec:first": "Which came first",
    "trec": "TREC questions",
    "mr": "MR film reviews",
}
RADII = (0.0, 0.5, 0.9, 1.5, 3.0)
Row = tuple[float | str, float]  # of a map: a leak rate and an input scaling
ROWS: dict[str, list[Row]] = {
    "leak_rate": [(leak, 3.0) for leak in ("spread", 0.3, 0.6, 1.0)],
    "input_scaling": [(1.0, scaling) for scaling in (0.3, 1.0, 3.0, 10.0)],
}
SEEDS = 3


def maps(record: Recorder) -> None:
    """Spectral radius against leak rate and input scaling, on three probes of word order, TREC and MR."""
    rows = dict.fromkeys(ROWS["leak_rate"] + ROWS["input_scaling"])
    for task in TASKS:
        grid = product(range(SEEDS), rows, RADII)
        record.each(_baselines(task) + [_bi_esn("Bi-ESN", task, seed, radius, *row) for seed, row, radius in grid])


def reviews(record: Recorder) -> None:
    """A few cells of the radius maps again, on probes made from MR's film reviews."""
    rows: dict[str, Row] = {"default leak": ("spread", 3.0), "no leak": (1.0, 1.0)}
    for task in (f"mr:{kind}" for kind in PROBES):
        runs = _baselines(task)
        for seed, (name, row), radius in product(range(SEEDS), rows.items(), (0.0, 0.9)):
            runs.append(_bi_esn(f"Bi-ESN, {name}, radius {radius:g}", task, seed, radius, *row))
        record.each(runs)


def gains(runs: pd.DataFrame, against: str) -> pd.DataFrame:
    """The cells of the maps against "leak_rate" or "input_scaling": accuracy, and the paired gain over radius 0."""
    cells = []
    for task, (leak, scaling) in product(TASKS, ROWS[against]):
        row = runs[(runs.corpus == task) & (runs.leak_rate == leak) & (runs.input_scaling == scaling)]
        for radius, cell in row.groupby("spectral_radius"):
            level, gain = cell[against].iloc[0], compare(cell, row[row.spectral_radius == 0])
            cells.append((TASKS[task], level, radius, cell.accuracy.mean(), *gain))
    return pd.DataFrame(cells, columns=["task", "level", "radius", "accuracy", "gain", "low", "high"])


def _bi_esn(label: str, task: str, seed: int, radius: float, leak: float | str, scaling: float) -> Run:
    settings = esn_settings(hidden_size=256, spectral_radius=radius, leak_rate=leak, input_scaling=scaling)
    return Run(label, task, "BiESNClassifier", settings, seed)


def _baselines(task: str) -> list[Run]:
    """One is blind to word order, and the other sees pairs of neighbours."""
    return [
        Run("Mean embedding", task, "MeanEmbeddingClassifier", {"embeddings": "minilm"}),
        Run("TF-IDF + SVM", task, "TfidfClassifier"),
    ]
