"""Goes when notebook 02 has moved to the general plots."""

import os
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lib.plots.grids import level_name
from lib.plots.style import Picture, printable


def radius_maps(cells: pd.DataFrame, level: str, caption: str) -> Picture:
    """A map for each task, from `lib.experiments.beyond.radius.gains`. `level` names what its rows are."""
    caption += (
        " Large: validation accuracy (%). Small, and colour: points gained over radius 0 in the same row, ± half the "
        "paired 95% interval over seeds and texts. White: that interval includes 0."
    )
    tasks = dict(iter(cells.groupby("task", sort=False)))
    rows, reach = len(tasks) // 3 + 1, max(1, cells.gain.abs().max())
    picture = Picture(0.9 + 2.4 * rows, caption, layout="constrained")
    axes = picture.grid(rows, 3, gridspec_kw={"wspace": 0.06, "hspace": 0.06})
    for ax, (task, group) in zip(axes, tasks.items(), strict=False):
        levels, radii = list(dict.fromkeys(group.level)), list(dict.fromkeys(group.radius))
        clear = group.gain.where((group.low > 0) | (group.high < 0)).to_numpy().reshape(len(levels), -1)
        mesh = ax.pcolormesh(np.ma.masked_invalid(clear), cmap="RdBu", vmin=-reach, vmax=reach)
        for (row, column), cell in zip(np.ndindex(clear.shape), group.itertuples(), strict=True):
            ink: Any = {"ha": "center", "color": "white" if abs(cell.gain) > 0.6 * reach else "black"}
            ax.text(column + 0.5, row + 0.5, f"{cell.accuracy:.0f}", size=10, **ink)
            if cell.radius:
                gain = f"{cell.gain:+z.0f}±{(cell.high - cell.low) / 2:.0f}".replace("+0", "0")
                ax.text(column + 0.5, row + 0.85, gain, size=7, **ink)
        ax.set_xticks(np.arange(len(radii)) + 0.5, _names(radii, 13))
        ax.set_yticks(np.arange(len(levels)) + 0.5, _names(levels, 13))
        ax.invert_yaxis()
        _name(ax, str(task), "Spectral radius", level, 9)
    for ax in axes[len(tasks) :]:
        ax.set_axis_off()
    bar = picture.colorbar(mesh, cax=axes[-1].inset_axes((0, 0.5, 1, 0.1)), orientation="horizontal")
    bar.set_label("Points gained over radius 0", size=9)
    bar.ax.tick_params(labelsize=9)
    return picture


def _name(ax: Axes, title: str, x: str, y: str, size: int) -> None:
    ax.set_title(printable(title, 40), loc="left", fontsize=size + 1, fontweight="bold", parse_math=False)
    ax.set_xlabel(x, fontsize=size, parse_math=False)
    ax.set_ylabel(y, fontsize=size, parse_math=False)
    ax.tick_params(labelsize=size)


def _names(levels: list[Any], most: int) -> list[str]:
    """Long names lose the start that they share, since their ends tell them apart."""
    names = [level_name(level) for level in levels]
    long = [name for name in names if len(name) > most]
    shared = long[0].rfind("/") + 1 if len(long) == 1 else len(os.path.commonprefix(long))  # noqa: RUF071
    return [printable("…" + name[shared:] if shared and name in long else name, most) for name in names]
