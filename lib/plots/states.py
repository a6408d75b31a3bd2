"""What an encoder computes: its states along one text, and a whole corpus at a glance."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from lib.plots.style import BLUE, GREEN, GREY, ORANGE, PINK, RED, SKY, Picture, legend_label, name_axes, printable

MOST_TOKENS, MOST_UNITS, MOST_CLASSES = 40, 256, 7


def state_map(tokens: Sequence[str], states: np.ndarray, caption: str) -> Picture:
    """A row for each token and a column for each unit, from a model's `tokens(text)` and `states(text)`."""
    if len(tokens) != len(states) or not len(tokens):
        raise ValueError(f"Give a state for each of one or more tokens; got {len(states)} for {len(tokens)}.")
    shown = states[:MOST_TOKENS, :MOST_UNITS]
    if shown.shape != states.shape:
        caption += f" Only the first {len(shown)} tokens and {shown.shape[1]} units are shown."
    picture = Picture(1.3 + 0.2 * max(8, len(shown)), caption, layout="constrained")
    (ax,), reach = picture.grid(), float(np.abs(shown).max()) or 1
    image = ax.imshow(shown, "RdBu_r", vmin=-reach, vmax=reach, aspect="auto", interpolation="nearest")
    ax.set_yticks(range(len(shown)), [printable(token, 16) for token in tokens[: len(shown)]], parse_math=False)
    picture.colorbar(image, ax=ax, pad=0.01).set_label("State", size=9)
    name_axes(ax, "", "Unit")
    return picture


def corpus_map(features: np.ndarray, labels: Any, caption: str) -> Picture:
    """A dot for each text, along the two directions in which the texts' features differ most."""
    centred = np.pad(features - features.mean(0), ((0, 0), (0, 1)))  # so that a single feature has two directions too
    places, spreads, _ = np.linalg.svd(centred, full_matrices=False)
    labels, shares = pd.Series(list(labels)), spreads**2 / (np.sum(spreads**2) or 1)
    commonest = labels.value_counts().index[:MOST_CLASSES]
    if labels.nunique() > MOST_CLASSES:
        caption += f" Only the {MOST_CLASSES} commonest classes are shown."
    picture = Picture(4.4, caption, layout="constrained")
    (ax,) = picture.grid()
    for label, hue, marker in zip(commonest, (BLUE, ORANGE, GREEN, RED, PINK, SKY, GREY), cycle("o^sx"), strict=False):
        x, y = (places[:, :2] * spreads[:2])[labels == label].T
        ax.plot(x, y, marker, color=hue, markersize=3, alpha=0.7, label=legend_label(label))
    ax.legend(frameon=False, fontsize=9, markerscale=2, loc="upper left", bbox_to_anchor=(1, 1))
    name_axes(ax, "", f"First direction ({shares[0]:.0%} of the variance)", f"Second direction ({shares[1]:.0%})")
    return picture
