"""What accuracy costs: the records of a frontier experiment as points, and the speed-up at equal accuracy."""

import numpy as np
import pandas as pd

from lib.evaluation.intervals import interval


def frontier_points(runs: pd.DataFrame) -> pd.DataFrame:
    """Mean seconds and accuracy for each model and size, and for a network at each epoch.

    `margin` is half the width of the 95% interval that the number of scored texts leaves.
    """
    rows = [
        (run.label, run.hidden_size, epoch if is_network else np.nan, seconds, accuracy, run.trained_parameters)
        for run in runs.itertuples()
        for is_network in [isinstance(run.curve, list)]
        for epoch, (seconds, accuracy) in enumerate(run.curve if is_network else [(run.seconds, run.accuracy)], 1)
    ]
    points = pd.DataFrame(rows, columns=["label", "units", "epoch", "seconds", "accuracy", "trained_parameters"])
    means = points.groupby(["label", "units", "epoch"], sort=False, dropna=False).mean().reset_index()
    if "scored_rows" not in runs:
        return means.assign(margin=np.nan)
    places = np.linspace(0, 100, runs.scored_rows.iloc[0])
    return means.assign(margin=[interval(places < accuracy).margin for accuracy in means.accuracy])


def to_equal_accuracy(points: pd.DataFrame, rival: str = "Bi-GRU") -> pd.DataFrame:
    """For each size of Bi-ESN, the rival's quickest way to the same accuracy, in whole epochs; NaN if it has none."""
    ours, theirs = points[points.label == "Bi-ESN"], points[points.label == rival]
    needed = [theirs.seconds[theirs.accuracy >= accuracy].min() for accuracy in ours.accuracy]
    table = ours.set_index(ours.units.astype(int))[["accuracy", "seconds"]].assign(rival_seconds=needed)
    return table.assign(speed_up=table.rival_seconds / table.seconds)
