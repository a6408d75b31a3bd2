"""Figures of recorded runs. A `summary` has the columns accuracy (or mean), low and high."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from lib.plots.style import GREY, Picture, colour, legend_label, name_axes, plain_numbers


def intervals(
    summaries: pd.DataFrame | Mapping[str, pd.DataFrame],
    caption: str,
    axis: str = "Accuracy (%)",
    *,
    over: str = "seeds and examples",
    shared: bool = True,
) -> Picture:
    """A dot and a 95% interval for each row. Several summaries, by title, stand side by side."""
    titled = {"": summaries} if isinstance(summaries, pd.DataFrame) else summaries
    labels = list(dict.fromkeys(label for summary in titled.values() for label in summary.index))
    caption += f" Lines: 95% intervals over {over}."
    picture = Picture(1.35 + 0.3 * len(labels), caption, layout="constrained")
    axes = picture.grid(1, len(titled), sharey=True, sharex=shared)
    for ax, (title, summary) in zip(axes, titled.items(), strict=True):
        for label, row in summary.dropna(how="all").iterrows():  # a row that is still to come keeps its place
            place = labels.index(label)
            mean = row["accuracy" if "accuracy" in row else "mean"]
            ax.plot([row.low, row.high], [place] * 2, color=colour(str(label)))
            ax.plot(mean, place, "o", color=colour(str(label)))
            ax.annotate(
                f"{mean:z.1f}",
                (np.fmax(row.high, mean), place),
                (5, 0),
                textcoords="offset points",
                va="center",
                size=9,
            )
        ax.set_yticks(range(len(labels)), labels, parse_math=False)
        ax.set_ylim(len(labels) - 0.5, -0.5)
        ax.margins(x=0.12 if len(titled) < 3 else 0.25)
        ax.locator_params(axis="x", nbins=10 // len(titled))
        ax.grid(axis="x", alpha=0.3)
        name_axes(ax, title, axis)
    return picture


def heat_maps(tables: Mapping[str, pd.DataFrame], caption: str, x: str, y: str, scale: str) -> Picture:
    """Tables side by side, on one colour scale."""
    import seaborn  # slow to import, and only needed here

    picture = Picture(3.9, caption, layout="constrained")
    axes = picture.grid(1, len(tables))
    low, high = min(t.min().min() for t in tables.values()), max(t.max().max() for t in tables.values())
    limits = {"vmin": low, "vmax": high}
    for ax, (title, table) in zip(axes, tables.items(), strict=True):
        seaborn.heatmap(
            table, ax=ax, annot=True, fmt="z.1f", annot_kws={"size": 9}, cmap="viridis", cbar=False, **limits
        )
        ax.tick_params(rotation=0)
        name_axes(ax, title, x, y)
    picture.colorbar(axes[0].collections[0], ax=axes, pad=0.02).set_label(scale, size=9)
    return picture


def accuracy_by_size(summary: pd.DataFrame, references: Mapping[str, float], caption: str) -> Picture:
    """`summary` is indexed by size. Each reference is a level line."""
    picture = Picture(3.8, caption + " Band: 95% interval over seeds and examples.", layout="constrained")
    (ax,) = picture.grid()
    ax.fill_between(summary.index, summary.low, summary.high, color=colour("Bi-ESN"), alpha=0.2, linewidth=0)
    ax.plot(summary.index, summary.accuracy, "o-", color=colour("Bi-ESN"), label="Bi-ESN")
    for (label, level), dashes in zip(references.items(), ("--", ":", "-."), strict=False):
        ax.axhline(level, color=colour(label), linestyle=dashes, label=legend_label(label))
    ax.set_xscale("log")
    ax.set_xticks(summary.index)
    plain_numbers(ax.xaxis)
    ax.legend(frameon=False, fontsize=9, loc="lower right")
    name_axes(ax, "", "Units in each direction (log scale)", "Validation accuracy (%)")
    return picture


def attention_shares(shares: pd.DataFrame, even: pd.Series, caption: str) -> Picture:
    """`shares` has a row for each seed and a column for each place; `even` is what even attention would give."""
    picture = Picture(3.2, caption + " Dots: single seeds.", layout="constrained")
    (ax,) = picture.grid()
    places = np.arange(shares.shape[1])
    ax.bar(places - 0.2, shares.mean(), 0.4, color=colour("Bi-ESN-Att"), label="Bi-ESN-Att")
    ax.plot(places - 0.2, shares.T.to_numpy(), ".", color="black", markersize=3)
    ax.bar(places + 0.2, even, 0.4, color=GREY, label="The same on every word")
    ax.set_xticks(places, shares.columns)
    ax.legend(frameon=False, fontsize=9)
    name_axes(ax, "", "", "Share of attention (%)")
    return picture


def frontier(points: pd.DataFrame, caption: str, floor: float) -> Picture:
    """Accuracy against time and against trained weights, from `lib.experiments.costs.frontier_points`.

    Accuracies below `floor` are cut off.
    """
    caption += (
        " Means over seeds. Ridge models have a dot for each size. Networks have a line for each size (the smaller "
        "dotted), epoch by epoch, and on the right their best epoch. Upright lines: 95% sampling error."
    )
    caption += f" Points below {floor:g}% are cut off." * bool((points.accuracy < floor).any())
    picture = Picture(4.8, caption, layout="constrained")
    by_time, by_weights = picture.grid(1, 2, sharey=True, width_ratios=(3, 2))
    for (label, model), marker in zip(points.groupby("label", sort=False), "sDo^vP*X", strict=False):
        is_network, hue = model.epoch.notna().all(), colour(label)
        best = model.loc[model.groupby("units", dropna=False).accuracy.idxmax()]
        for units, line in model.groupby("units") if is_network else [(np.inf, model)]:
            dashes, size = ":" if units < model.units.max() else "-", 3 if is_network else 6
            by_time.plot(line.seconds, line.accuracy, dashes, marker=marker, ms=size, lw=1.2, color=hue)
        sizes = " to ".join(f"{units:,.0f}" for units in best.units.agg(["min", "max"]).dropna().unique())
        name = f"{label}, {sizes} units" if sizes else label
        by_weights.plot(
            best.trained_parameters, best.accuracy, marker=marker, lw=1.2, color=hue, label=legend_label(name)
        )
        for ax, x in ((by_time, best.seconds), (by_weights, best.trained_parameters)):
            ax.vlines(x, best.accuracy - best.margin, best.accuracy + best.margin, color=hue, alpha=0.35, lw=1)
    for ax in (by_time, by_weights):
        ax.set(xscale="log", ylim=(floor, min(100, (points.accuracy + points.margin).max() + 0.3)))
        ax.grid(alpha=0.3)
        plain_numbers(ax.xaxis)
    picture.legend(
        *by_weights.get_legend_handles_labels(), frameon=False, fontsize=9, loc="outside upper left", ncols=3
    )
    name_axes(by_time, "", "Training time on one core (s, log scale)", "Validation accuracy (%)")
    name_axes(by_weights, "", "Trained weights (log scale)")
    return picture
