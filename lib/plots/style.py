"""One look for every figure: its size, its colours, and a caption that says where the data came from."""

import io
import textwrap
import threading
from functools import cache
from typing import Any

from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, SKY, GREEN, ORANGE, RED, PINK, GREY = "#0072B2", "#56B4E9", "#009E73", "#E69F00", "#D55E00", "#CC79A7", "#6E6E6E"
COLOURS = {
    "Bi-ESN": BLUE,
    "Bi-ESN on BERT": BLUE,
    "Bi-ESN ensemble": SKY,
    "Bi-ESN-Att": GREEN,
    "Bi-GRU": RED,
    "Frozen Bi-GRU": ORANGE,
    "TF-IDF + SVM": PINK,
    "trained": RED,
    "random": ORANGE,
    "esn": BLUE,
    "identity": GREEN,
}
WIDTH, DPI = 9, 125  # inches; shown at 100 pixels an inch
_drawing = threading.Lock()  # matplotlib shares caches between figures


def colour(label: str) -> str:
    """A model's colour, also under a label such as "Bi-ESN, 10,000 units". Controls are grey."""
    return COLOURS.get(label.split(",")[0].removesuffix(" + coverage"), GREY)


class Picture(Figure):
    """A Figure that shows itself in a notebook without pyplot."""

    def __init__(self, height: float, caption: str, **options: Any) -> None:
        super().__init__((WIDTH, height), DPI, facecolor="white", **options)
        FigureCanvasAgg(self)
        lines = textwrap.fill(printable(caption), 150)
        self.supxlabel(lines, x=0.008, ha="left", fontsize=8, color="#444444", parse_math=False)

    def grid(self, rows: int = 1, columns: int = 1, **options: Any) -> list[Axes]:
        axes = list(self.subplots(rows, columns, squeeze=False, **options).flat)
        for ax in axes:
            ax.spines[["top", "right"]].set_visible(False)
            ax.tick_params(labelsize=9)
        return axes

    def png(self) -> bytes:
        buffer = io.BytesIO()
        with _drawing:
            self.canvas.print_png(buffer, pil_kwargs={"compress_level": 1})  # type: ignore[attr-defined]
        return buffer.getvalue()

    def svg(self) -> bytes:
        buffer = io.BytesIO()
        with _drawing:
            self.savefig(buffer, format="svg")
        return buffer.getvalue()

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.png(), {"width": 100 * WIDTH}


def name_axes(ax: Axes, title: str = "", x: str = "", y: str = "") -> None:
    ax.set_title(title, loc="left", fontsize=10, fontweight="bold", y=1, parse_math=False)
    ax.set_xlabel(x, fontsize=9, parse_math=False)
    ax.set_ylabel(y, fontsize=9, parse_math=False)


def legend_label(name: object) -> str:
    """A name that a legend shows as it is: matplotlib reads $…$ as a formula, and hides what starts with _."""
    text = printable(str(name)).replace("$", r"\$")
    return f"\N{ZERO WIDTH SPACE}{text}" if text.startswith("_") else text


def plain_numbers(axis: Axis) -> None:
    """1,000 in place of 10³ on a log axis."""
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value:,g}"))
    axis.set_minor_locator(ticker.NullLocator())


def printable(text: str, most: int | None = None) -> str:
    """The text with a box for each character that the font lacks, cut to `most` characters."""
    text = text if most is None or len(text) <= most else text[: most - 1] + "…"
    return "".join(letter if ord(letter) in _glyphs() else "□" for letter in text)


@cache
def _glyphs() -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap())
