"""What an encoder computes: its states along one text, and a whole corpus at a glance."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from lib.plots.chart import Chart
from lib.plots.general import matrices
from lib.plots.style import PALETTE, Picture

MOST_TOKENS, MOST_UNITS = 40, 256


def state_map(tokens: Sequence[str], states: np.ndarray, caption: str) -> Picture:
    """A row for each token and a column for each unit, from a model's `tokens(text)` and `states(text)`."""
    if len(tokens) != len(states) or not len(tokens):
        raise ValueError(f"Give a state for each of one or more tokens; got {len(states)} for {len(tokens)}.")
    shown = pd.DataFrame(states, list(tokens)).iloc[:MOST_TOKENS, :MOST_UNITS]
    if shown.shape != states.shape:
        caption += f" Only the first {len(shown)} tokens and {shown.shape[1]} units are shown."
    reach, height = shown.abs().max(axis=None) or 1, 1.3 + 0.2 * max(8, len(shown))
    return matrices({"": shown}, "State", (-reach, reach), caption=caption, xlabel="Unit", height=height)


def corpus_map(features: np.ndarray, labels: Any, caption: str) -> Picture:
    """A dot for each text, along the two directions in which the texts' features differ most."""
    import seaborn  # slow to import, and only needed here

    centred = np.pad(features - features.mean(0), ((0, 0), (0, 1)))  # so that a single feature has two directions too
    places, spreads, _ = np.linalg.svd(centred, full_matrices=False)
    shares = spreads**2 / (np.sum(spreads**2) or 1)
    x, y = f"First direction ({shares[0]:.0%} of the variance)", f"Second direction ({shares[1]:.0%})"
    texts = pd.DataFrame(places[:, :2] * spreads[:2], list(map(str, labels)), [x, y])
    commonest = texts.index.value_counts().index
    if len(commonest) > len(PALETTE):
        caption += f" Only the {len(PALETTE)} commonest classes are shown."
    chart = Chart({"": texts}, x, y, 3.4, caption=caption)
    for name, style in chart.styles(commonest[: len(PALETTE)]).items():
        seaborn.scatterplot(texts.loc[[name]], x=x, y=y, s=20, legend=False, ax=chart.gca(), **style)
    chart.add_legend()
    return chart
