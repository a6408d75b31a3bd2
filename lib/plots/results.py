"""Figures of recorded runs. A `summary` has the columns accuracy, low and high."""

from collections.abc import Mapping

import pandas as pd

from lib.plots.style import Picture, colour, name_axes, plain_numbers


def source_of(runs: pd.DataFrame) -> str:
    """The corpus, its scale and the embeddings behind some records, for a caption."""
    parts = []
    for (title, split), group in runs.groupby(["title", "scored_on"], sort=False):
        fitted, scored, shortfall = group.fitted_rows.max(), group.scored_rows.max(), group.shortfall.iloc[0]
        parts.append(f"{title}: fitted on {fitted:,}, scored on {scored:,} ({split})")
        parts += [shortfall] if shortfall else []
    tables = runs.embeddings.dropna().str.split("/").str[-1].unique()
    return f"{'; '.join(parts)}. Embeddings: {', '.join(tables)}. Seeds: up to {runs.seed.nunique()}."


def intervals(
    summaries: pd.DataFrame | Mapping[str, pd.DataFrame], caption: str, axis: str = "Accuracy (%)"
) -> Picture:
    """A dot and a 95% interval for each row. Several summaries, by title, stand side by side."""
    titled = {"": summaries} if isinstance(summaries, pd.DataFrame) else summaries
    labels = list(dict.fromkeys(label for summary in titled.values() for label in summary.index))
    caption += " Lines: 95% intervals over seeds and examples."
    picture = Picture(1.35 + 0.3 * len(labels), caption, layout="constrained")
    axes = picture.grid(1, len(titled), sharey=True, sharex=True)
    for ax, (title, summary) in zip(axes, titled.items(), strict=True):
        for label, row in summary.iterrows():
            place = labels.index(label)
            ax.plot([row.low, row.high], [place] * 2, color=colour(str(label)))
            ax.plot(row.accuracy, place, "o", color=colour(str(label)))
            ax.annotate(
                f"{row.accuracy:.1f}", (row.high, place), (5, 0), textcoords="offset points", va="center", size=9
            )
        ax.set_yticks(range(len(labels)), labels, parse_math=False)
        ax.set_ylim(len(labels) - 0.5, -0.5)
        ax.margins(x=0.12)
        ax.grid(axis="x", alpha=0.3)
        name_axes(ax, title, axis)
    return picture


def heat_maps(
    tables: Mapping[str, pd.DataFrame], caption: str, x: str, y: str, scale: str, floor: float | None = None
) -> Picture:
    """Tables side by side, on one colour scale. Values below `floor` share its colour."""
    import seaborn  # slow to import, and only needed here

    picture = Picture(3.9, caption, layout="constrained")
    axes = picture.grid(1, len(tables))
    low, high = min(t.min().min() for t in tables.values()), max(t.max().max() for t in tables.values())
    limits = {"vmin": low if floor is None else max(low, floor), "vmax": high}
    for ax, (title, table) in zip(axes, tables.items(), strict=True):
        seaborn.heatmap(
            table, ax=ax, annot=True, fmt=".1f", annot_kws={"size": 9}, cmap="viridis", cbar=False, **limits
        )
        ax.tick_params(rotation=0)
        name_axes(ax, title, x, y)
    extend = "min" if limits["vmin"] > low else "neither"
    picture.colorbar(axes[0].collections[0], ax=axes, extend=extend, pad=0.02).set_label(scale, size=9)
    return picture


def accuracy_by_size(summary: pd.DataFrame, references: Mapping[str, float], caption: str) -> Picture:
    """`summary` is indexed by size. Each reference is a level line."""
    picture = Picture(3.8, caption + " Band: 95% interval over seeds and examples.", layout="constrained")
    (ax,) = picture.grid()
    ax.fill_between(summary.index, summary.low, summary.high, color=colour("Bi-ESN"), alpha=0.2, linewidth=0)
    ax.plot(summary.index, summary.accuracy, "o-", color=colour("Bi-ESN"), label="Bi-ESN")
    for (label, level), dashes in zip(references.items(), ("--", ":", "-."), strict=False):
        ax.axhline(level, color=colour(label), linestyle=dashes, label=label)
    ax.set_xscale("log")
    ax.set_xticks(summary.index)
    plain_numbers(ax.xaxis)
    ax.legend(frameon=False, fontsize=9, loc="lower right")
    name_axes(ax, "", "Units in each direction (log scale)", "Validation accuracy (%)")
    return picture
