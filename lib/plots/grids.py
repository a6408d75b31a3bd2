"""The picture of an ablation: a curve for one factor, a heat map for two. Cells still to come keep their place."""

from collections.abc import Mapping
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lib.plots.style import Picture, colour, name_axes, printable

HEIGHT = 4


def ablation(table: pd.DataFrame, titles: Mapping[str, str], model: str, caption: str) -> Picture:
    """`table` is an `Ablation`'s, and `titles` names the axis of each of its factors."""
    marks = "Bars" if len(titles) == 1 else "±"
    picture = Picture(HEIGHT, f"{caption} {marks}: 95% intervals over seeds and rows.")
    (ax,) = picture.grid(
        gridspec_kw={"left": 0.08 if len(titles) == 1 else 0.14, "right": 0.97, "top": 0.92, "bottom": 0.24}
    )
    if len(titles) == 1:
        _curve(ax, table, model, *titles.values())
    else:
        _heat_map(picture, ax, table, *titles.values())
        unfinished = " (in brackets: seeds done of seeds due)" * _is_part_done(table)
        ax.set_title(model + unfinished, loc="left", fontsize=10, fontweight="bold")
    if table.accuracy.isna().all():
        ax.text(0.5, 0.5, "Nothing has been run yet", transform=ax.transAxes, ha="center", color="#444444")
    return picture


def level_name(level: Any) -> str:
    return f"{level:,g}" if _is_number(level) and level < 1e6 else str(level)


def _curve(ax: Axes, table: pd.DataFrame, model: str, title: str) -> None:
    levels = table.iloc[:, 0].tolist()
    is_numeric = len(levels) > 1 and all(map(_is_number, levels))
    x = np.array(levels if is_numeric else range(len(levels)), float)
    if is_numeric and x.min() > 0 and x.max() > 10 * x.min():
        ax.set_xscale("log")
        ax.minorticks_off()
        title = f"{title[:-1]}, log scale)" if title.endswith(")") else f"{title} (log scale)"
    ax.update_datalim([(place, 0) for place in x], updatey=False)
    if is_numeric:
        ax.plot(np.sort(x), table.accuracy.to_numpy()[x.argsort()], color=colour(model))
    for place, level, row in zip(x, levels, table.itertuples(), strict=True):
        if row.seeds:
            hue = colour(f"Frozen {model}" if level == "frozen" else model)
            ax.plot([place] * 2, [row.low, row.high], color=hue)
            ax.plot(place, row.accuracy, "o", color=hue, mfc=hue if row.seeds == row.seeds_due else "white")
            ax.annotate(
                f"{row.accuracy:.1f}", (place, row.high), (0, 3), textcoords="offset points", ha="center", size=9
            )
    ax.margins(x=0.06 if is_numeric else 0.5 / max(1, len(x) - 1), y=0.12)
    ax.autoscale_view()
    ax.set_xticks(x, _names(levels), parse_math=False)
    if table.accuracy.isna().all():
        ax.set_yticks([])
    ax.grid(alpha=0.3)
    unfinished = " (hollow: seeds still to come)" * _is_part_done(table)
    name_axes(ax, model + unfinished, title, "Validation accuracy (%)")


def _heat_map(picture: Picture, ax: Axes, table: pd.DataFrame, across: str, down: str) -> None:
    columns, rows = (list(dict.fromkeys(table.iloc[:, side])) for side in (0, 1))
    values, known = table.accuracy.to_numpy().reshape(len(columns), -1).T, table.dropna(subset="accuracy")
    # The colours span the intervals, not the means, so that noise does not look like a pattern.
    low, high = (known.low.min(), max(known.high.max(), known.low.min() + 1)) if len(known) else (0, 100)
    mesh = ax.pcolormesh(np.ma.masked_invalid(values), cmap="viridis", vmin=low, vmax=high, edgecolors="white")
    size, gap = (9, "\n") if len(rows) < 7 else (7, " ")
    for place, row in zip(known.index, known.itertuples(), strict=True):
        column, line = divmod(place, len(rows))
        text = f"{row.accuracy:.1f}{gap}±{(row.high - row.low) / 2:.1f}"
        text += f" ({row.seeds}/{row.seeds_due})" * (row.seeds < row.seeds_due)
        shade = "black" if row.accuracy > low + 0.55 * (high - low) else "white"
        ax.text(column + 0.5, line + 0.5, text, ha="center", va="center", size=size - (len(columns) > 7), color=shade)
    ax.set_xticks(np.arange(len(columns)) + 0.5, _names(columns), parse_math=False)
    ax.set_yticks(np.arange(len(rows)) + 0.5, _names(rows), parse_math=False)
    ax.invert_yaxis()
    name_axes(ax, "", across, down)
    picture.colorbar(mesh, ax=ax, pad=0.02, fraction=0.07).set_label("Validation accuracy (%)", size=9)


def _names(levels: list[Any]) -> list[str]:
    """Long names lose the start that they share, since their ends tell them apart."""
    names = [level_name(level) for level in levels]
    long = [name for name in names if len(name) > 13]
    shared = len([*takewhile(lambda letters: len(set(letters)) == 1, zip(*long, strict=False))])
    shared = long[0].rfind("/") + 1 if len(long) == 1 else shared
    return [printable("…" + name[shared:] if shared and name in long else name, 13) for name in names]


def _is_part_done(table: pd.DataFrame) -> bool:
    return bool(table.seeds.between(1, table.seeds_due - 1).any())


def _is_number(level: Any) -> bool:
    return isinstance(level, int | float) and not isinstance(level, bool)
