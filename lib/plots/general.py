"""The general plots. Each takes a tidy table, which has a row for each mark, and the names of its columns.

A named index counts as columns, and `low` and `high`, where a table has them, are intervals. `panels` gives a plot
for each value of a column, and `Chart` lists the other options. A row with no value yet keeps its place.
"""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import CenteredNorm, Normalize

from lib.plots.chart import Chart, axis_name
from lib.plots.style import GREY, Picture, colour, printable

DASHES = "--", ":", "-."
FEW = 12  # values along a line, which then get large markers and ticks of their own
TURNED: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}
BESIDE: dict[str, Any] = {
    "xytext": (5, 0),
    "textcoords": "offset points",
    "va": "center",
    "bbox": {"color": "white", "pad": 0},  # or the line at 0 could hide a minus sign
}


def lines(
    table: pd.DataFrame,
    x: str,
    y: str,
    by: str | None = None,
    *,
    panels: str | None = None,
    reference: Mapping[str, float] | pd.Series | None = None,
    **options: Any,
) -> Picture:
    """`y` against the number `x`, with a line for each value of `by`. Each `reference` is a named, level line."""
    table = _tidy(table, x, by, panels)
    chart = Chart(_groups(table, panels), x, y, 2.4, **options)
    styles, stops = chart.styles(_groups(table, by)), np.unique(table[x]).astype(float)
    for ax, rows in chart.panels:
        for name, line in _groups(rows.dropna(subset=y), by).items():
            line, hue = line.sort_values(x), styles[name]["color"]
            is_taken = any(other.get_color() == hue for other in ax.lines)  # by the same model at another size
            ax.plot(line[x], line[y], ":" if is_taken else "-", ms=5 if len(line) <= FEW else 2.5, **styles[name])
            ax.vlines(line[x], line.low, line.high, color=hue, alpha=0.6)
        for (name, level), dashes in zip(pd.Series(reference).items(), cycle(DASHES)):
            ax.axhline(level, color=colour(name), linestyle=dashes, label=name)
        ax.update_datalim(rows[[x, x]].to_numpy(float), updatey=False)  # also where there is no value yet
        ax.autoscale_view()
        ax.grid(alpha=0.3)
        if 1 < len(stops) <= FEW:
            gaps = np.diff(ax.xaxis.get_transform().transform(stops))
            if chart.letters_across(ax.bbox.width * gaps.min() / gaps.sum()) > len(chart.shown(stops[-1])):
                ax.set_xticks(stops)
    chart.add_legend()
    return chart


def points(
    table: pd.DataFrame,
    x: str,
    y: str = "label",
    by: str | None = None,
    *,
    panels: str | None = None,
    zero: bool = False,
    **options: Any,
) -> Picture:
    """A row for each value of `y`, with a dot at `x`, or one for each value of `by`. `zero` draws a line at 0."""
    table = _tidy(table, y, by, panels)
    names, kinds = list(_groups(table, y)), list(_groups(table, by))
    chart = Chart(_groups(table, panels), x, "", 0.4 + len(names) * (0.08 + 0.14 * len(kinds)), **options)
    styles = chart.styles(kinds)
    for ax, rows in chart.panels:
        for kind, dots in _groups(rows.dropna(subset=x), by).items():
            # The dots of one row stand a little apart, so that their intervals do not hide each other.
            apart = 0.7 * ((kinds.index(kind) + 0.5) / len(kinds) - 0.5)
            places = [names.index(label) + apart for label in dots[y]]
            style = styles[kind] if by else {"color": list(map(colour, dots[y]))}
            ax.hlines(places, dots.low, dots.high, style["color"])
            ax.scatter(dots[x], places, s=24, zorder=3, **style)
            for value, end, place in zip(dots[x], np.fmax(dots.high, dots[x]), places, strict=True):
                ax.annotate(f"{value:z.1f}", (end, place), size=chart.lettering, **BESIDE)
        for place in range(1, len(names)):
            ax.axhline(place - 0.5, color=GREY, linewidth=0.2)
        if zero:
            ax.axvline(0, color=GREY, linewidth=1)
        ax.set_yticks(range(len(names)), map(chart.shown, names), parse_math=False)
        ax.set_ylim(len(names) - 0.5, -0.5)
        ax.margins(x=9 / chart.letters_across(ax.bbox.width))  # room for the numbers
        ax.grid(axis="x", alpha=0.3)
    chart.add_legend()
    return chart


def heat_map(
    table: pd.DataFrame,
    x: str,
    y: str,
    value: str,
    *,
    panels: str | None = None,
    text: str | None = None,
    scale: str = "",
    centred: bool = False,
    **options: Any,
) -> Picture:
    """A cell for each `x` and `y`, in the table's order, which is coloured by `value` and shows it, or shows `text`.

    `scale` names the colours, which may be `centred` on 0. They span the intervals as well as the values, so that
    noise does not look like a pattern.
    """
    table = _tidy(table, x, y, panels)
    across, down = list(_groups(table, x)), list(_groups(table, y))
    chart = Chart(_groups(table, panels), x, y, max(2.1, 0.9 + 0.25 * len(down)), **options)
    norm, shades = (CenteredNorm(), "RdBu") if centred else (Normalize(), "viridis")
    norm.autoscale(np.ma.masked_invalid(table[[value, "low", "high"]].to_numpy(float)))
    for ax, rows in chart.panels:
        grid = rows.pivot(index=y, columns=x, values=value).reindex(index=down, columns=across)
        image = ax.imshow(grid.astype(float), shades, norm, aspect="auto")
        room = chart.letters_across(ax.bbox.width) / len(across)
        for cell in rows.dropna(subset=value).to_dict("records") if room > 3.5 else []:  # else the colour must do
            shown = cell[text or value]
            is_dark = np.dot(image.to_rgba(cell[value]), (0.3, 0.6, 0.1, 0)) < 0.5
            ax.text(
                across.index(cell[x]),
                down.index(cell[y]),
                shown if isinstance(shown, str) else f"{shown:z.1f}",
                color="white" if is_dark else "black",
                ha="center",
                va="center",
                size=chart.lettering - 1,
                parse_math=False,
            )
        ticks = list(map(chart.shown, across))
        ax.set_xticks(range(len(across)), ticks, parse_math=False, **TURNED if max(map(len, ticks)) > room else {})
        ax.set_yticks(range(len(down)), map(chart.shown, down), parse_math=False)
    chart.add_colour_bar(image, axis_name(value, scale))
    return chart


def matrices(tables: Mapping[str, pd.DataFrame], scale: str, limits: tuple[float, float], **options: Any) -> Picture:
    """Not of a tidy table, but of whole matrices by title, as images. Rows and columns may be named by tokens."""
    chart = Chart(tables, "", "", 2.4, share="", **options)
    for ax, table in chart.panels:
        image = ax.imshow(table, "RdBu_r" if limits[0] < 0 else "Blues", Normalize(*limits), aspect="auto")
        for axis, tokens, style in ((ax.xaxis, table.columns, TURNED), (ax.yaxis, table.index, {})):
            if not isinstance(tokens, pd.RangeIndex):
                axis.set_ticks(range(len(tokens)), [printable(t, 16) for t in tokens], parse_math=False, **style)
    chart.add_colour_bar(image, scale)
    return chart


def _tidy(table: pd.DataFrame, *keys: str | None) -> pd.DataFrame:
    """With its index as columns, and with `low` and `high`. The `keys` must tell the rows apart."""
    table = table.reset_index([name for name in table.index.names if name and name not in table])
    named = [key for key in keys if key]
    if table.duplicated(named).any():
        raise ValueError(f"Several rows have the same {' and '.join(named)}. Select one of them, or take their mean.")
    return table if "low" in table else table.assign(low=np.nan, high=np.nan)


def _groups(table: pd.DataFrame, column: str | None) -> dict[Any, pd.DataFrame]:
    """The rows for each value of the column, in the table's order."""
    return dict(iter(table.groupby(column, sort=False, observed=True))) if column else {"": table}
