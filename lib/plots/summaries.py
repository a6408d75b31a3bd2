"""Figures of the summariser. A `history` is a `Summarizer`'s `history_`, and a gap has mean, low and high."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib import colormaps, ticker
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from lib.plots.style import Picture, colour, legend_label, name_axes, plain_numbers, printable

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
        name_axes(ax, printable(name), "Token of the article", "" if ax is not axes[0] else "Token of the summary")
    picture.colorbar(image, ax=axes, pad=0.01, ticks=[0, 0.25, 1]).set_label("Attention α", size=9)
    return picture


def race(histories: Histories, articles: int, caption: str) -> Picture:
    """Curves that are still growing, on an axis of all the `articles` to come."""
    picture = Picture(3.1, caption, layout="constrained")
    train, validation = picture.grid(1, 2, sharex=True, sharey=True)
    for name, history in histories.items():
        smooth = np.exp(np.log(history.train_perplexity).rolling(20, min_periods=1).mean())
        train.plot(history.articles / 1000, smooth, color=colour(name), label=legend_label(name))
        _curve(validation, name, history, "validation_perplexity")
    train.set_xlim(0, articles / 1000)
    train.legend(frameon=False, fontsize=9, loc="upper right")
    _log_y(train)
    name_axes(train, "Training, smoothed", SEEN, "Perplexity (log scale)")
    name_axes(validation, "Validation", SEEN)
    return picture


def learning_curves(panels: Mapping[str, Histories], caption: str, column: str = "validation_perplexity") -> Picture:
    """A plot for each title, on one scale."""
    rows = -(-len(panels) // 3)
    picture = Picture(1 + 2.3 * rows, caption, layout="constrained")
    axes = picture.grid(rows, min(3, len(panels)), sharex=True, sharey=True)
    for ax, (title, histories) in zip(axes, panels.items(), strict=True):
        for name, history in histories.items():
            _curve(ax, name, history, column)
        spec, what = ax.get_subplotspec(), column.replace("train_", "training_").replace("_", " ").capitalize()
        assert spec is not None
        name_axes(ax, title, SEEN * spec.is_last_row(), f"{what} (log scale)" * spec.is_first_col())
        ax.grid(alpha=0.3)
    _log_y(axes[0])
    axes[0].legend(frameon=False, fontsize=9)
    return picture


def gap_by_articles(histories: Histories, gaps: pd.DataFrame, caption: str) -> Picture:
    """`gaps` has a column for each frozen encoder, by articles seen."""
    picture = Picture(3.5, caption, layout="constrained")
    curves, ax = picture.grid(1, 2, sharex=True)
    for name, history in histories.items():
        _curve(curves, name, history, "validation_perplexity")
    for name, gap in gaps.items():
        ax.plot(gaps.index / 1000, gap, color=colour(str(name)), marker=_marker(name), markersize=3)
    ax.set_ylim(0)
    _log_y(curves)
    curves.legend(frameon=False, fontsize=9)
    name_axes(curves, "Learning curves", SEEN, "Validation perplexity (log scale)")
    name_axes(ax, "The gap", SEEN, "Perplexity above the trained encoder's (%)")
    for each in (curves, ax):
        each.grid(alpha=0.3)
    return picture


def gap_by_size(panels: Mapping[tuple[str, str], pd.DataFrame], caption: str) -> Picture:
    """Keyed by title and axis name. A table is indexed by encoder and size; `doubtful` rows are drawn hollow."""
    rows = len(panels) // 2
    picture = Picture(1 + 2.1 * rows, caption, layout="constrained")
    axes = picture.grid(rows, 2, sharey=True)
    ticks = sorted({size for table in panels.values() for size in table.index.get_level_values(1)})
    for ax, ((title, axis), table) in zip(axes, panels.items(), strict=True):
        for shift, (name, gap) in zip((0.97, 1.03), table.groupby(level=0, sort=False), strict=True):
            sizes, hue = gap.index.get_level_values(1).to_numpy(), colour(str(name))
            ax.plot(sizes * shift, gap["mean"], color=hue, marker=_marker(name), label=legend_label(name))
            if "low" in gap:
                ax.vlines(sizes * shift, gap.low, gap.high, color=hue)
            if "doubtful" in gap:
                ax.plot(sizes[gap.doubtful] * shift, gap["mean"][gap.doubtful], _marker(name), color=hue, mfc="white")
        ax.set(xscale="log", xticks=ticks, xlim=(ticks[0] / 1.2, ticks[-1] * 1.2))  # like sizes line up
        plain_numbers(ax.xaxis)
        ax.grid(alpha=0.3)
        name_axes(ax, title, f"{axis} (log scale)", "Perplexity above trained (%)" * (ax in axes[::2]))
    axes[0].set_ylim(bottom=min(0, axes[0].get_ylim()[0]))
    axes[0].legend(frameon=False, fontsize=9)
    return picture


def weight_change(histories: Histories, caption: str) -> Picture:
    """Equation 4 and its steadier form, for both encoders, with a line for each size."""
    picture = Picture(5.2, caption, layout="constrained")
    axes = iter(picture.grid(2, 2, sharex=True, sharey="row"))
    for column, formula in (("change", "mean(|Δw| / |w|)"), ("total_change", "Σ|Δw| / Σ|w|")):
        for level in ("sentence", "document"):
            ax = next(axes)
            for shade, dashes, (name, history) in zip(
                _shades(len(histories)), ("-", "--", ":", "-.", "-"), histories.items(), strict=False
            ):
                rows = history.dropna(subset=f"{level}_{column}")
                ax.plot(rows["update"], rows[f"{level}_{column}"], dashes, color=shade, label=legend_label(name))
            ax.grid(alpha=0.3)
            _log_y(ax)
            measure = f"{formula} (log scale)" * (level == "sentence")
            name_axes(ax, f"{level.capitalize()} encoder", "Update" * (column != "change"), measure)
    picture.legend(*ax.get_legend_handles_labels(), frameon=False, fontsize=9, loc="outside upper right", ncols=5)
    return picture


def distributions(histograms: Histories, caption: str) -> Picture:
    """Weights above gradients, a column for each encoder's histograms, and a line for each moment of training."""
    picture = Picture(
        4.6, caption + " Each line leaves out its two outer bins, which hold the tails.", layout="constrained"
    )
    axes = np.reshape(np.array(picture.grid(2, len(histograms))), (2, -1))
    for pair, (title, table) in zip(axes.T, histograms.items(), strict=True):
        for ax, kind in zip(pair, ("weights", "gradients"), strict=True):
            rows = table[table["of"] == kind]
            for shade, row in zip(_shades(len(rows)), rows.itertuples(), strict=True):
                edges = np.linspace(-row.limit, row.limit, len(row.counts) + 1)
                density = np.array(row.counts) / sum(row.counts) / np.diff(edges)
                ax.stairs(density[1:-1], edges[1:-1], color=shade, baseline=None, label=f"update {row.update:,}")
            ax.set_yscale("log" if kind == "gradients" else "linear")
            ax.xaxis.set_major_locator(ticker.MaxNLocator(3, symmetric=True))
            measure = "Density" + " (log scale)" * (kind == "gradients")
            name_axes(ax, title * (kind == "weights"), kind.capitalize()[:-1], measure * (ax in axes[:, 0]))
    picture.legend(*ax.get_legend_handles_labels(), frameon=False, fontsize=9, loc="outside upper right", ncols=4)
    return picture


def _curve(ax: Axes, name: str, history: pd.DataFrame, column: str) -> None:
    if column in history:
        rows = history.dropna(subset=column)
        ax.plot(
            rows.articles / 1000,
            rows[column],
            color=colour(name),
            marker=_marker(name),
            markersize=3,
            label=legend_label(name),
        )


def _marker(name: object) -> str:
    return MARKERS.get(str(name), "v")


def _log_y(ax: Axes) -> None:
    ax.set_yscale("log")
    low, high = ax.get_ylim()
    ax.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 1.5, 2, 3, 4, 5, 7) if high < 12 * low else (1, 2, 5)))
    plain_numbers(ax.yaxis)


def _shades(count: int) -> np.ndarray:
    return colormaps["viridis"](np.linspace(0, 0.85, count)[::-1])
