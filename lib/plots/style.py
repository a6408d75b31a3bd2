"""One look for every figure: its size, its colours, and a caption that says where the data came from."""

import io
import textwrap
import threading
import zlib
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from lib.support.checks import spelled

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, SKY, GREEN, ORANGE, RED, PINK, GREY = "#0072B2", "#56B4E9", "#009E73", "#E69F00", "#D55E00", "#CC79A7", "#6E6E6E"
NAVY = "#332288"  # from Tol's, since the study has more models than that palette has colours
COLOURS = {
    "Bi-ESN": BLUE,
    "Bi-ESN on BERT": BLUE,
    "Bi-ESN ensemble": SKY,
    "Bi-ESN-Att": GREEN,
    "Bi-GRU": RED,
    "Frozen Bi-GRU": ORANGE,
    "Frozen mix": NAVY,
    "TF-IDF + SVM": PINK,
    "Character TF-IDF": PINK,
    "trained": RED,
    "random": ORANGE,
    "esn": BLUE,
    "identity": GREEN,
    "delay": NAVY,
    "best-frozen": NAVY,
}
WIDTH, DPI = 9, 125  # inches; shown at 100 pixels an inch
_drawing = threading.Lock()  # matplotlib shares caches between figures


def colour(label: str) -> str:
    """A model's colour, also under a label such as "Bi-ESN, 10,000 units". Controls are grey."""
    return COLOURS.get(label.split(",")[0].removesuffix(" + coverage").removesuffix(" + continuation"), GREY)


class Picture(Figure):
    """A Figure that shows itself in a notebook without pyplot."""

    def __init__(self, height: float, caption: str, width: float = WIDTH, **options: Any) -> None:
        super().__init__((width, height), DPI if width > 5 else 2 * DPI, facecolor="white", **options)
        FigureCanvasAgg(self)
        self._label = self.supxlabel("", x=0.008, ha="left", color="#444444", parse_math=False)
        self.set_caption(caption)

    def set_caption(self, caption: str) -> None:
        self._caption = printable(caption)
        self._wrap_caption()

    @property
    def description(self) -> str:
        """For a reader who cannot see it: what each plot shows, and then the caption."""
        parts = [_described(ax) for ax in self.axes if ax.axison and ax.get_label() != "<colorbar>"]
        legends = filter(None, [*self.legends, *(ax.get_legend() for ax in self.axes)])
        names = dict.fromkeys(text.get_text() for legend in legends for text in legend.get_texts())
        return " ".join(filter(None, [*parts, f"Legend: {', '.join(names)}." * bool(names), self._caption]))

    def __repr__(self) -> str:
        return self.description

    def set_size_inches(self, *size: Any, **options: Any) -> None:
        super().set_size_inches(*size, **options)
        if hasattr(self, "_label"):
            self._wrap_caption()

    def _wrap_caption(self) -> None:
        points = 8 if self.get_figwidth() > 5 else 6
        letters = max(10, int(self.get_figwidth() / WIDTH * 150 * 8 / points) - 3 * (points < 8))
        self._label.set(text=textwrap.fill(self._caption, letters), fontsize=points)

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

    def _repr_png_(self) -> tuple[bytes, dict[str, Any]]:
        width = round(100 * self.get_figwidth() * (1 if self.get_figwidth() > 5 else 1.5))
        return self.png(), {"width": width}

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, Any], dict[str, str]]:
        return {}, {"needs_background": "light"}


class MovingPicture(Picture):
    """For a slider that is being dragged: only the `moving` parts are drawn anew, on a copy of the rest."""

    def __init__(self, height: float, caption: str) -> None:
        super().__init__(height, caption)
        self._moving: list[Artist] = []
        self._background: Any = None

    def moving(self, *parts: Artist) -> None:
        for part in parts:
            part.set_animated(True)
        self._moving += parts

    def redraw_all(self) -> None:
        """To call after a change to any other part."""
        self._background = None

    def png(self) -> bytes:
        canvas: Any = self.canvas
        with _drawing:
            if self._background is None:
                canvas.draw()
                self._background = canvas.copy_from_bbox(self.bbox)
            canvas.restore_region(self._background)
            for part in self._moving:
                self.draw_artist(part)
            pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        pixels.save(buffer := io.BytesIO(), "png", compress_type=zlib.Z_RLE)  # the quickest way for flat colours
        return buffer.getvalue()


def _described(ax: Axes) -> str:
    named = {"Across": ax.get_xlabel(), "Up": ax.get_ylabel()}
    axes = [f"{way}: {name}." for way, name in named.items() if name]
    title = ax.get_title("left")
    return " ".join([f"Plot: {title}." if title else "Plot.", *axes])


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
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: spelled(value)))
    axis.set_minor_locator(ticker.NullLocator())


def printable(text: str, most: int | None = None) -> str:
    """The text with a box for each character that the font lacks, cut to `most` characters."""
    text = text if most is None or len(text) <= most else text[: most - 1] + "…"
    return "".join(letter if ord(letter) in _glyphs() else "□" for letter in text)


@cache
def _glyphs() -> frozenset[int]:
    return frozenset(font_manager.get_font(font_manager.findfont("DejaVu Sans")).get_charmap())
