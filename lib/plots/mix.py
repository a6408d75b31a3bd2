"""Figures of the frozen mix: its ladder to the trained model, a reader's tries, and the alignment of a pair."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lib.plots.style import RED, SKY, Picture, colour, name_axes


def ladders(behind: Mapping[str, pd.DataFrame], accuracies: pd.DataFrame, caption: str) -> Picture:
    """A panel for each task. `behind` has each model's gap to the trained one, by task: mean, low and high."""
    tasks = accuracies.index[:9]
    picture = Picture(7.4, caption, layout="constrained")
    for number, (ax, task) in enumerate(zip(picture.grid(3, 3, sharey=True), tasks, strict=True)):
        rows = pd.DataFrame({name: gaps.loc[task] for name, gaps in behind.items()}).T
        _gaps(ax, rows, accuracies.loc[task, rows.index], [SKY if n[0] == "+" else colour(n) for n in rows.index], RED)
        name_axes(ax, task, "Points ahead of the Bi-GRU" if number >= 6 else "")
    return picture


def _gaps(ax: Axes, rows: pd.DataFrame, accuracies: pd.Series, hues: Sequence[str], zero: str) -> None:
    places = np.arange(len(rows))
    ax.axvline(0, color=zero, lw=1)
    ax.hlines(places, rows.low, rows.high, colors=hues)
    ax.scatter(rows["mean"], places, 22, hues, zorder=3)
    for place, accuracy in enumerate(accuracies):
        ax.text(1, place, f"{accuracy:.1f}", transform=ax.get_yaxis_transform(), ha="right", va="center", size=9)
    low, high = min(-1, rows.low.min()), max(1, rows.high.max())
    ax.set(xlim=(low - 0.05 * (high - low), high + 0.25 * (high - low)), ylim=(len(rows) - 0.5, -0.5))
    ax.set_yticks(places, rows.index)
    ax.locator_params(axis="x", nbins=6)
    ax.grid(axis="x", alpha=0.3)
