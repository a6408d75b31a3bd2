"""Where the spectral radius matters: on probes of word order, and on real tasks."""

from itertools import product

import pandas as pd

from lib.experiments.records import compare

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


def gains(runs: pd.DataFrame, against: str) -> pd.DataFrame:
    """The cells of the maps against "leak_rate" or "input_scaling": accuracy, and the paired gain over radius 0."""
    cells = []
    for task, (leak, scaling) in product(TASKS, ROWS[against]):
        row = runs[(runs.corpus == task) & (runs.leak_rate == leak) & (runs.input_scaling == scaling)]
        for radius, cell in row.groupby("spectral_radius"):
            level, gain = cell[against].iloc[0], compare(cell, row[row.spectral_radius == 0])
            cells.append((TASKS[task], level, radius, cell.accuracy.mean(), *gain))
    return pd.DataFrame(cells, columns=["task", "level", "radius", "accuracy", "gain", "low", "high"])
