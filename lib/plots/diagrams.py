"""A diagram of each model. Frozen parts are blue and trained parts red, as in the plots, and each also says so."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from matplotlib.colors import to_rgba
from matplotlib.patches import Circle, FancyArrowPatch, FancyBboxPatch

from lib.plots.style import BLUE, GREY, RED, Picture, name_axes

FROZEN, TRAINED, EITHER, PLAIN = "frozen", "trained", "frozen or trained", ""
_HUES = {FROZEN: BLUE, TRAINED: RED, EITHER: BLUE, PLAIN: GREY}
_COLUMNS, _BOX = 6, (0.72, 0.66)  # across the page; a box's width and height, in columns and rows


class Box(NamedTuple):
    column: float
    row: float
    text: str
    kind: str = PLAIN


def reservoir() -> Picture:
    boxes = {
        "u": Box(0, 0, "Token's\nvector $u(t)$"),
        "in": Box(1, 0, "Input weights\n$W_{in}$", FROZEN),
        "sum": Box(2, 0, "Add, then\ntanh"),
        "leak": Box(3.5, 0, "Blend, by the\nleak rate $a$"),
        "x": Box(5, 0, "New state\n$x(t)$"),
        "W": Box(2, 1, "Connections\n$\\rho\\,W$", FROZEN),
        "old": Box(3.5, 1, "Old state\n$x(t-1)$"),
    }
    says = "One step of a reservoir. The new state is the old state of the next step."
    return _diagram(boxes, ["u in sum leak x old W sum", "old leak"], says)


def bi_esn() -> Picture:
    boxes = {
        "text": Box(0, 0.5, "Text"),
        "table": Box(1, 0.5, "A vector for\neach token", FROZEN),
        "ahead": Box(2, 0, "Reservoir,\nfirst to last", FROZEN),
        "behind": Box(2, 1, "Reservoir,\nlast to first", FROZEN),
        "s": Box(3, 0.5, "Both final\nstates, $s$"),
        "readout": Box(4, 0.5, "Linear\nreadout", TRAINED),
        "scores": Box(5, 0.5, "A score for\neach class"),
    }
    says = "The Bi-ESN. Two frozen reservoirs read the text, one from each end, and only the readout is trained."
    return _diagram(boxes, ["text table ahead s readout scores", "table behind s"], says)


def attention() -> Picture:
    boxes = {
        "reservoirs": Box(0, 1, "Two\nreservoirs", FROZEN),
        "x": Box(1, 1, "A state $x_t$ at\nevery token"),
        "z": Box(2, 1, "Shorten it\nto $z_t$", TRAINED),
        "e": Box(2, 0, "Give it a\nscore $e_t$", TRAINED),
        "alpha": Box(3, 0, "Softmax:\nweights $\\alpha_t$"),
        "m": Box(3, 1, "Weighted\naverage $m$"),
        "readout": Box(4, 1, "Linear\nlayer", TRAINED),
        "scores": Box(5, 1, "A score for\neach class"),
    }
    says = "The attention readout. Trained layers weigh the frozen states of all tokens, and classify their average."
    return _diagram(boxes, ["reservoirs x z m readout scores", "z e alpha m"], says)


def pairs() -> Picture:
    boxes = {
        "premise": Box(0, 0, "Premise"),
        "hypothesis": Box(0, 1, "Hypothesis"),
        "first": Box(1, 0, "Two\nreservoirs", FROZEN),
        "second": Box(1, 1, "The same\ntwo", FROZEN),
        "p": Box(2, 0, "Vector $p$"),
        "h": Box(2, 1, "Vector $h$"),
        "joined": Box(3, 0.5, "$p$, $h$ and\n$|p - h|$"),
        "readout": Box(4, 0.5, "Linear\nreadout", TRAINED),
        "scores": Box(5, 0.5, "A score for\neach class"),
    }
    says = "The Bi-ESN on a pair. Each sentence is read by itself, and the two meet only just before the readout."
    return _diagram(boxes, ["premise first p joined readout scores", "hypothesis second h joined"], says)


def mix() -> Picture:
    boxes = {
        "text": Box(0.5, 1, "Text"),
        "reservoirs": Box(2, 0, "Reservoirs,\nmean vector", FROZEN),
        "ngrams": Box(2, 1, "N-gram\ncounts", FROZEN),
        "maximum": Box(2, 2, "Maximum, or\nalignment", FROZEN),
        "readout": Box(3.5, 1, "Shares, and\none readout", TRAINED),
        "scores": Box(4.7, 1, "A score for\neach class"),
    }
    says = "The frozen mix. Several frozen encoders read the same text, and one trained readout weighs them all."
    return _diagram(boxes, ["text reservoirs readout scores", "text ngrams readout", "text maximum readout"], says)


def summariser() -> Picture:
    boxes = {
        "article": Box(0, 1, "Vectors of the\narticle's words", TRAINED),
        "words": Box(1, 1, "Word level:\nstates $h_k$", EITHER),
        "sentences": Box(1, 0, "Sentence level:\nstates $g_m$", EITHER),
        "gamma": Box(2.25, 0, "Attention $\\gamma$\non sentences", TRAINED),
        "alpha": Box(2.25, 1, "Attention $\\beta$\ntimes $\\gamma$: $\\alpha$", TRAINED),
        "written": Box(1, 2, "The summary\nso far"),
        "decoder": Box(2.25, 2, "Decoder:\nstate $d_t$", TRAINED),
        "pointer": Box(3.6, 1, "Pointer: copy\na word, by $\\alpha$"),
        "write": Box(3.6, 2, "Write a word\nthat it knows", TRAINED),
        "gate": Box(5, 1.5, "Gate $p_{gen}$\nblends the two", TRAINED),
        "next": Box(5, 0.3, "The next\nword"),
    }
    paths = ["article words sentences gamma alpha pointer gate next", "words alpha write gate", "written decoder alpha"]
    says = "The summariser. Its encoder has two levels, which are the only parts that are ever frozen."
    return _diagram(boxes, [*paths, "decoder write"], says)


def delay_line() -> Picture:
    boxes = {
        "u": Box(0.5, 0, "This word's\nvector $u(k)$", TRAINED),
        "earlier": Box(0.5, 1, "The earlier\nwords' vectors", TRAINED),
        "place": Box(0.5, 2, "The word's\nplace $k$"),
        "scaled": Box(2, 0, "Input weights\n$W_{in}$", FROZEN),
        "ring": Box(2, 1, "Ring reservoir:\n$x(k-1)$", FROZEN),
        "clock": Box(2, 2, "Clock: five\nnumbers", FROZEN),
        "h": Box(3.4, 1, "Side by side:\nstate $h_k$"),
        "rest": Box(4.7, 1, "Attention\nand decoder", TRAINED),
    }
    says = "The delay line. It takes the place of the summariser's word level."
    return _diagram(boxes, ["u scaled h rest", "earlier ring h", "place clock h"], says)


def spectral_radius() -> Picture:
    picture = Picture(2.9, "Computed: the vector (1, 0), multiplied 12 times by a rotation of 40° that is scaled by ρ.")
    margins = {"left": 0.02, "right": 0.98, "top": 0.9, "bottom": 0.1}
    for ax, radius in zip(picture.grid(1, 3, gridspec_kw=margins), (0.85, 1, 1.06), strict=True):
        path = (radius * np.exp(1j * np.radians(40))) ** np.arange(13)
        ax.add_patch(Circle((0, 0), 1, fill=False, color=GREY, linestyle="--", linewidth=0.8))
        ax.plot(path.real, path.imag, ".-", color=BLUE, linewidth=0.8)
        ax.plot(1, 0, "o", color="black")
        ax.annotate("start", (1, 0), (6, -3), textcoords="offset points", size=9)
        ax.set(xlim=(-2.1, 2.1), ylim=(-2.1, 2.1), xticks=[], yticks=[], aspect=1)
        ax.spines[:].set_visible(False)
        name_axes(ax, f"ρ = {radius}: it {'fades' if radius < 1 else 'grows' if radius > 1 else 'keeps its length'}")
    return picture


def _diagram(boxes: dict[str, Box], paths: list[str], says: str) -> Picture:
    """Each path names some boxes, and an arrow leads from each to the next."""
    rows = 1 + max(box.row for box in boxes.values())
    picture = Picture(0.3 + rows, says)
    ax = picture.add_axes((0, 0.3 / (0.3 + rows), 1, rows / (0.3 + rows)))
    ax.set(xlim=(-0.5, _COLUMNS - 0.5), ylim=(rows - 0.5, -0.5))
    ax.set_axis_off()
    shapes = {}
    for name, (column, row, text, kind) in boxes.items():
        hue, corner = _HUES[kind], (column - _BOX[0] / 2, row - _BOX[1] / 2)
        fill, line = to_rgba(hue, 0.12 * bool(kind)), "--" if kind == EITHER else "-"
        shapes[name] = ax.add_patch(FancyBboxPatch(corner, *_BOX, "round,pad=0.03", ec=hue, fc=fill, ls=line))
        ax.text(column, row - 0.09 * bool(kind), text, ha="center", va="center", size=9.5)
        ax.text(column, row + 0.25, kind, ha="center", va="center", size=8, color=hue, weight="bold")
    for start, end in (step for path in paths for step in pairwise(path.split())):
        arrow = FancyArrowPatch(boxes[start][:2], boxes[end][:2], patchA=shapes[start], patchB=shapes[end])
        arrow.set(arrowstyle="-|>", mutation_scale=12, color=GREY)
        ax.add_patch(arrow)
    return picture
