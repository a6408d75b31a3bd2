"""Figures of the frozen mix: its ladder to the trained model, a reader's tries, and the alignment of a pair."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lib.plots.style import BLUE, GREY, NAVY, ORANGE, RED, SKY, Picture, colour, name_axes, printable

TRIES = 6


def ladders(behind: Mapping[str, pd.DataFrame], accuracies: pd.DataFrame, caption: str) -> Picture:
    """A panel for each task. `behind` has each model's gap to the trained one, by task: mean, low and high."""
    tasks = accuracies.index[:9]
    picture = Picture(7.4, caption, layout="constrained")
    for number, (ax, task) in enumerate(zip(picture.grid(3, 3, sharey=True), tasks, strict=True)):
        rows = pd.DataFrame({name: gaps.loc[task] for name, gaps in behind.items()}).T
        _gaps(ax, rows, accuracies.loc[task, rows.index], [SKY if n[0] == "+" else colour(n) for n in rows.index], RED)
        name_axes(ax, task, "Points ahead of the Bi-GRU" if number >= 6 else "")
    return picture


def mix_tries(tries: pd.DataFrame, caption: str) -> Picture:
    """`tries` has an accuracy and a gap (mean, low, high) in each row. The first is the reference, the last is now."""
    picture = Picture(2.9, caption + " Lines: paired 95% intervals. Numbers: accuracy (%).")
    (ax,) = picture.grid()
    picture.subplots_adjust(0.42, 0.27, 0.98, 0.97)
    _gaps(ax, tries, tries.accuracy, [BLUE, *[GREY] * (len(tries) - 2), NAVY][: len(tries)], BLUE)
    ax.set_ylim(TRIES - 0.5, -0.5)
    name_axes(ax, "", "Points ahead of the reservoir under a ridge")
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


def alignment(
    tokens: Sequence[str], others: Sequence[str], shares: np.ndarray, best: np.ndarray, caption: str
) -> Picture:
    """From `AlignmentEncoder.align`: a row for each of `tokens`, and a column for each of the `others`."""
    picture = Picture(3.9, caption, layout="constrained")
    matches, news = picture.grid(1, 2, sharey=True, width_ratios=(4, 1))
    image = matches.imshow(shares, "Blues", vmin=0, vmax=1, aspect="auto")
    matches.set_xticks(
        range(len(others)), [printable(t, 12) for t in others], parse_math=False, rotation=45, ha="right"
    )
    matches.set_yticks(range(len(tokens)), [printable(token, 12) for token in tokens], parse_math=False)
    picture.colorbar(image, ax=matches, pad=0.01).set_label("Weight in the match", size=9)
    news.barh(range(len(tokens)), 1 - best.ravel(), color=ORANGE)
    news.set_xlim(0, 1)
    name_axes(matches, "Where each token finds its match", "Premise", "Hypothesis")
    name_axes(news, "How new it is", "1 minus its best cosine")
    return picture
