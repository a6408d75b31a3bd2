"""The frame that every general plot is drawn in: its panels, axis names, legend, colour bar and caption."""

import re
from collections.abc import Iterable, Mapping
from itertools import cycle
from typing import Any

import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.ticker import LogLocator

from lib.plots.style import GREY, PALETTE, WIDTH, Picture, colour, name_axes, printable
from lib.support.checks import spelled

MARKERS = "os^DvP"
NAMES = {"accuracy": "Accuracy (%)", "articles": "Articles seen in training"}  # where the column's name is too bare


class Chart(Picture):
    """A panel for each table, under its title. The general plots pass these options on:

    caption, source   what to see; and where the data came from, as text or as the recorded runs themselves
    xlabel, ylabel    the axes' names, which otherwise come from the columns'
    log               the axes with a log scale: "x", "y" or "xy"
    share             the axes that are alike in all panels: "xy", "x", "y" or ""
    columns           the most panels in a row
    width, height     in inches; under 5 wide, the lettering is that of a paper's column
    """

    def __init__(
        self,
        tables: Mapping[Any, pd.DataFrame],
        x: str,
        y: str,
        panel_height: float,
        *,
        caption: str = "",
        source: pd.DataFrame | str = "",
        xlabel: str = "",
        ylabel: str = "",
        log: str = "",
        share: str = "xy",
        columns: int = 3,
        width: float = WIDTH,
        height: float | None = None,
    ) -> None:
        source = source if isinstance(source, str) else source_of(source)
        super().__init__(1, f"{caption}\n{source}", width, layout="constrained")
        columns = 1 if self.is_narrow else min(columns, len(tables))
        rows = -(-len(tables) // columns)
        self.set_figheight(height or 0.7 + rows * panel_height + self.caption_height)
        for spare in self.grid(rows, columns, sharex="x" in share, sharey="y" in share)[len(tables) :]:
            spare.remove()

        self.panels = list(zip(self.axes, tables.values(), strict=True))
        across, upright = axis_name(x, xlabel, "x" in log), axis_name(y, ylabel, "y" in log)
        for number, (ax, title) in enumerate(zip(self.axes, tables, strict=True)):
            is_bottom, is_left = number + columns >= len(tables), number % columns == 0
            name_axes(ax, self.shown(title), across if is_bottom else "", upright if is_left else "")
            ax.tick_params(labelbottom=True)
            if "x" in log:
                ax.set_xscale("log")
            if "y" in log:
                ax.set_yscale("log")
                ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 3, 5), numticks=99))
            ax.minorticks_off()
            for axis in (ax.xaxis, ax.yaxis):
                axis.set_major_formatter(lambda value, _: spelled(value))

    def shown(self, name: Any) -> str:
        """As text. A long name loses its middle, since either end may tell it from the others."""
        text = spelled(name) if isinstance(name, int | float) else str(name)
        half = 11 if self.is_narrow else 30
        return printable(text if len(text) <= 2 * half else f"{text[: half - 1]}…{text[-half:]}")

    def styles(self, names: Iterable[Any]) -> dict[Any, dict[str, Any]]:
        """A colour, a marker and a label for each name. The study's models keep their colours; others take the rest."""
        hues = {name: colour(name) for name in names}
        spare = cycle([*(hue for hue in PALETTE if hue not in hues.values()), GREY])
        return {
            name: {"color": next(spare) if hue == GREY else hue, "marker": marker, "label": _as_typed(self.shown(name))}
            for (name, hue), marker in zip(hues.items(), cycle(MARKERS))
        }

    def letters_across(self, pixels: float) -> float:
        """About how many letters fit into this width."""
        return 110 * pixels / self.dpi / self.lettering

    def add_legend(self) -> None:
        """One for all the panels, above them."""
        marks = {name: mark for ax in self.axes for mark, name in zip(*ax.get_legend_handles_labels(), strict=True)}
        if marks:
            columns = max(1, int(self.letters_across(self.bbox.width) / (6 + max(map(len, marks)))))
            self.legend(
                marks.values(), marks, loc="outside upper center", ncols=columns, fontsize=self.lettering, frameon=False
            )

    def add_colour_bar(self, image: ScalarMappable, name: str) -> None:
        bar = self.colorbar(image, ax=self.axes, pad=0.02, aspect=8 * self.get_figheight())
        bar.set_label(name, size=self.lettering, parse_math=False)
        bar.ax.tick_params(labelsize=self.lettering)


def axis_name(column: str, label: str = "", is_log: bool = False) -> str:
    name = label or NAMES.get(column) or column[:1].upper() + column[1:].replace("_", " ")
    return f"{name} (log scale)".replace(") (", ", ") if is_log else name


def _as_typed(label: str) -> str:
    """A legend reads $…$ as a formula, and hides what starts with _."""
    return re.sub("^_", "\N{ZERO WIDTH SPACE}_", label).replace("$", r"\$")


def source_of(runs: pd.DataFrame) -> str:
    """One line on the data and the scale behind some recorded runs."""

    def span(column: str) -> str:
        return " to ".join(map(spelled, runs[column].agg(["min", "max"]).unique()))

    corpora = ", ".join(runs.title.str.split(",").str[0].unique()) + (" (a subset)" if runs.shortfall.any() else "")
    fitted = f"{span('articles')} articles seen" if "articles" in runs else f"fitted on {span('fitted_rows')}"
    parts = [f"{corpora}: {fitted}, scored on {span('scored_rows')} ({', '.join(runs.scored_on.unique())})"]
    if "embeddings" in runs:  # a summariser learns its own
        parts.append(" or ".join(runs.embeddings.dropna().str.split("/").str[-1].unique()) + " embeddings")
    seeds = runs.seed.nunique()
    return "; ".join([*parts, f"up to {seeds} seeds." if seeds > 1 else "one seed."])
