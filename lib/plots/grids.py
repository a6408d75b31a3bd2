"""Pictures of grids of settings: curves for one factor, heat maps for two. Cells still to come keep their place."""

import os
import textwrap
from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from lib.plots.style import BLUE, COLOURS, GREEN, GREY, ORANGE, PINK, RED, SKY, WIDTH, Picture, legend_label, printable
from lib.support.checks import spelled

NARROW = 5  # inches, under which the lettering is that of a journal's column


def ablation(
    table: pd.DataFrame,
    titles: Mapping[str, str],
    model: str,
    caption: str,
    *,
    width: float = WIDTH,
    score: str = "accuracy",
    axis: str = "Validation accuracy (%)",
) -> Picture:
    """`table` is an `Ablation`'s, and `titles` names each of its factors. The first may be "model"."""
    levels, names = table.iloc[:, : len(titles)], list(titles.values())
    cells = pd.DataFrame({"mean": table[score], **{n: table[n] for n in ("low", "high", "seeds", "seeds_due")}})
    models = pd.Series(model, table.index)
    if next(iter(titles)) == "model" and len(titles) > 1:
        models, levels, names = levels.iloc[:, 0], levels.iloc[:, 1:], names[1:]
    cells["x"], cells["y"] = levels.iloc[:, 0], levels.iloc[:, -1]
    groups = dict(iter(cells.groupby(models, sort=False)))

    is_curve, size = len(names) == 1, 7 if width < NARROW else 9
    caption += f" {'Bars' if is_curve else '±'}: 95% intervals over seeds and rows."
    if cells.seeds.between(1, cells.seeds_due - 1).any():
        caption += " Hollow: seeds still to come." if is_curve else " In brackets: seeds done of seeds due."
    rows = len(groups) if not is_curve and width < NARROW else 1
    height = 4 if width >= NARROW else 0.1 + 2.3 * rows + 0.1 * len(textwrap.wrap(caption, int(21 * width)))
    picture = Picture(height, caption, width=width, layout="constrained")
    if is_curve:
        axes = picture.grid()
        _curves(axes[0], groups, names[0], axis, width, size, is_by_model=list(titles) == ["model"])
    else:
        axes = picture.grid(rows, len(groups) // rows)
        # The colours span the intervals, not the means, so that noise does not look like a pattern.
        span = (cells.low.min(), max(cells.high.max(), cells.low.min() + 1)) if cells.seeds.any() else (0, 100)
        for ax, (label, group) in zip(axes, groups.items(), strict=True):
            mesh = _heat_map(ax, group, span, width * rows / len(groups), size)
            _name(ax, str(label), names[0], names[1], size)
        bar = picture.colorbar(mesh, ax=axes, pad=0.02, fraction=0.07, aspect=25 * rows)
        bar.set_label(axis, size=size)
        bar.ax.tick_params(labelsize=size)
    if not cells.seeds.any():
        axes[0].text(0.5, 0.5, "Nothing has been run yet", transform=axes[0].transAxes, ha="center", color="#444444")
    return picture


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


def level_name(level: Any) -> str:
    if _is_number(level) and level < 1e6:
        return spelled(level)
    if isinstance(level, tuple) and not all(isinstance(part, str | int | float) for part in level):
        return " + ".join(map(level_name, level))
    return " ".join(str(getattr(level, "__name__", level)).split()).removesuffix("()")


def _curves(
    ax: Axes, groups: Mapping[Any, pd.DataFrame], title: str, axis: str, width: float, size: int, is_by_model: bool
) -> None:
    levels = next(iter(groups.values())).x.tolist()
    is_numeric = len(levels) > 1 and all(map(_is_number, levels))
    x = np.array(levels if is_numeric else range(len(levels)), float)
    if is_numeric and x.min() > 0 and x.max() > 10 * x.min():
        ax.set_xscale("log")
        ax.minorticks_off()
        title = f"{title[:-1]}, log scale)" if title.endswith(")") else f"{title} (log scale)"
    ax.update_datalim([(place, 0) for place in x], updatey=False)
    ax.margins(x=0.08 if is_numeric else 0.5 / max(1, len(x) - 1), y=0.12)
    hues = _hues(levels if is_by_model else list(groups))
    for number, ((label, cells), marker) in enumerate(zip(groups.items(), cycle("osD^v"), strict=False)):
        # Models stand a little apart at each level, so that their bars do not hide each other.
        apart = 0.02 * (number - (len(groups) - 1) / 2) * (np.ptp(ax.xaxis.get_transform().transform(x)) or 10)
        scale = ax.xaxis.get_transform()
        places = scale.inverted().transform(scale.transform(x) + apart * (1 if is_numeric else 4 / len(x)))
        line, order = marker + "-" * is_numeric, x.argsort()
        hue = hues.get(label, GREY)
        ax.plot(
            places[order], cells["mean"].to_numpy()[order], line, color=hue, ms=4, lw=1.2, label=legend_label(label)
        )
        for place, cell in zip(places, cells.itertuples(), strict=True):
            if cell.seeds:
                own = hues[cell.x] if is_by_model else ORANGE if cell.x == "frozen" and len(groups) == 1 else hue
                ax.plot([place] * 2, [cell.low, cell.high], color=own, lw=1.2)
                ax.plot(place, cell.mean, marker, color=own, ms=5, mfc=own if cell.seeds == cell.seeds_due else "white")
                if len(groups) == 1 and len(x) <= 2 * width:
                    at: Any = {"xytext": (0, 3), "textcoords": "offset points", "ha": "center"}
                    ax.annotate(f"{cell.mean:.1f}", (place, cell.high), size=size, **at)
    ax.autoscale_view()
    _level_ticks(ax, x, levels, width - 0.6, size)
    if not any(cells.seeds.any() for cells in groups.values()):
        ax.set_yticks([])
    ax.grid(alpha=0.3)
    if len(groups) > 1:
        columns = max(1, int(12 * width // (6 + max(len(str(label)) for label in groups))))
        ax.legend(frameon=False, fontsize=size, ncols=columns, loc="lower left", bbox_to_anchor=(0, 1), borderpad=0)
    _name(ax, "" if len(groups) > 1 or is_by_model else str(label), title, axis, size)


def _heat_map(ax: Axes, cells: pd.DataFrame, span: tuple[float, float], width: float, size: int) -> Any:
    columns, rows = list(dict.fromkeys(cells.x)), list(dict.fromkeys(cells.y))
    values, (low, high) = cells["mean"].to_numpy(float).reshape(len(columns), -1).T, span
    mesh = ax.pcolormesh(np.ma.masked_invalid(values), cmap="viridis", vmin=low, vmax=high, edgecolors="white")
    room = 72 * (width - 1.4) / len(columns)  # points for each cell's text; where it will not fit, the colour must do
    for place, cell in enumerate(cells.itertuples()):
        if cell.seeds and room > 2.3 * (size - 1):
            text = f"{cell.mean:.1f}" + f"\n±{(cell.high - cell.low) / 2:.1f}" * (len(rows) < 7)
            text += f"\n({cell.seeds}/{cell.seeds_due})" * (cell.seeds < cell.seeds_due)
            shade = "black" if cell.mean > low + 0.55 * (high - low) else "white"
            column, row = divmod(place, len(rows))
            ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=size - (room < 3 * size), color=shade)
    _level_ticks(ax, np.arange(len(columns)) + 0.5, columns, width - 1.4, size)
    ax.set_yticks(np.arange(len(rows)) + 0.5, _names(rows, 13), parse_math=False)
    ax.invert_yaxis()
    return mesh


def _level_ticks(ax: Axes, x: np.ndarray, levels: list[Any], inches: float, size: int) -> None:
    """Names are turned if they would touch, and numbers that still would are left to the axis's own ticks."""
    names, spread = _names(levels, 20), np.sort(ax.xaxis.get_transform().transform(x))
    points = 72 * inches * (np.diff(spread).min() / np.ptp(spread) * (1 - 1 / len(x)) if len(x) > 1 else 1)
    if points > size:
        turned: Any = {} if points > 0.6 * size * max(map(len, names)) else {"rotation": 50, "ha": "right"}
        ax.set_xticks(x, names, parse_math=False, rotation_mode="anchor", **turned)


def _name(ax: Axes, title: str, x: str, y: str, size: int) -> None:
    ax.set_title(printable(title, 40), loc="left", fontsize=size + 1, fontweight="bold", parse_math=False)
    ax.set_xlabel(x, fontsize=size, parse_math=False)
    ax.set_ylabel(y, fontsize=size, parse_math=False)
    ax.tick_params(labelsize=size)


def _hues(labels: list[Any]) -> dict[Any, str]:
    """The study's models keep their colours, and a reader's take those that are left."""
    taken = {COLOURS.get(label) for label in labels}
    free = cycle([hue for hue in (RED, GREEN, ORANGE, PINK, SKY, BLUE) if hue not in taken] + [GREY])
    return {label: COLOURS.get(label) or (next(free) if len(labels) > 1 else GREY) for label in labels}


def _names(levels: list[Any], most: int) -> list[str]:
    """Long names lose the start that they share, since their ends tell them apart."""
    names = [level_name(level) for level in levels]
    long = [name for name in names if len(name) > most]
    shared = long[0].rfind("/") + 1 if len(long) == 1 else len(os.path.commonprefix(long))  # noqa: RUF071
    return [printable("…" + name[shared:] if shared and name in long else name, most) for name in names]


def _is_number(level: Any) -> bool:
    return isinstance(level, int | float) and not isinstance(level, bool)
