"""Figures of what a summariser's word states hold. A table has a column for each line."""

from collections.abc import Mapping
from itertools import cycle

import pandas as pd

from lib.plots.style import BLUE, COLOURS, GREEN, GREY, PINK, Picture, legend_label, name_axes, plain_numbers


def line_charts(panels: Mapping[tuple[str, str], pd.DataFrame], x: str, caption: str, log_x: bool = False) -> Picture:
    """Side by side, keyed by title and the name of the upright axis."""
    picture = Picture(3.5, caption, layout="constrained")
    for ax, ((title, y), table) in zip(picture.grid(1, len(panels)), panels.items(), strict=True):
        for (name, line), hue, marker in zip(table.items(), cycle([BLUE, GREEN, GREY, PINK]), cycle("os^D")):
            ax.plot(line, color=COLOURS.get(str(name), hue), marker=marker, markersize=4, label=legend_label(name))
        if log_x:
            ax.set_xscale("log")
            plain_numbers(ax.xaxis)
        ax.set_xticks(table.index)
        ax.set_ylim(0, 1.06 * table.max().max())
        ax.grid(alpha=0.3)
        name_axes(ax, title, x + " (log scale)" * log_x, y)
    picture.legend(*ax.get_legend_handles_labels(), frameon=False, fontsize=9, loc="outside upper right", ncols=4)
    return picture
