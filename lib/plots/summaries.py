"""Figures of the summariser. A `history` is a `Summarizer`'s `history_`."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from lib.plots.style import Picture, colour, name_axes, plain_numbers

Histories = Mapping[str, pd.DataFrame]
MARKERS = {"trained": "o", "random": "s", "esn": "^", "identity": "D"}
SEEN = "Articles seen (thousands)"


def attention_maps(attention: Mapping[str, np.ndarray], caption: str) -> Picture:
    """Each model's (T, K) attention. A copied phrase is a short diagonal."""
    picture = Picture(2.2, caption, layout="constrained")
    axes = picture.grid(1, len(attention), sharex=True)
    for ax, (name, alpha) in zip(axes, attention.items(), strict=True):
        step = -(-alpha.shape[1] // 150)  # words to a column, so that none falls between two pixels
        merged = np.add.reduceat(alpha, np.arange(0, alpha.shape[1], step), axis=1)
        extent = 0, merged.shape[1] * step, len(alpha), 0
        image = ax.imshow(merged, "Blues", PowerNorm(0.5, 0, 1), aspect="auto", interpolation="nearest", extent=extent)
        name_axes(ax, name, "Token of the article", "" if ax is not axes[0] else "Token of the summary")
    picture.colorbar(image, ax=axes, pad=0.01, ticks=[0, 0.25, 1]).set_label("Attention α", size=9)
    return picture


def race(histories: Histories, articles: int, caption: str) -> Picture:
    """Curves that are still growing, on an axis of all the `articles` to come."""
    picture = Picture(3.1, caption, layout="constrained")
    train, validation = picture.grid(1, 2, sharex=True, sharey=True)
    for name, history in histories.items():
        smooth = np.exp(np.log(history.train_perplexity).rolling(20, min_periods=1).mean())
        train.plot(history.articles / 1000, smooth, color=colour(name), label=name)
        _curve(validation, name, history, "validation_perplexity")
    train.set_xlim(0, articles / 1000)
    train.legend(frameon=False, fontsize=9, loc="upper right")
    _log_y(train)
    name_axes(train, "Training, smoothed", SEEN, "Perplexity (log scale)")
    name_axes(validation, "Validation", SEEN)
    return picture


def _curve(ax: Axes, name: str, history: pd.DataFrame, column: str) -> None:
    if column in history:
        rows = history.dropna(subset=column)
        ax.plot(rows.articles / 1000, rows[column], color=colour(name), marker=MARKERS[name], markersize=3, label=name)


def _log_y(ax: Axes) -> None:
    ax.set_yscale("log")
    low, high = ax.get_ylim()
    ax.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 1.5, 2, 3, 4, 5, 7) if high < 12 * low else (1, 2, 5)))
    plain_numbers(ax.yaxis)
