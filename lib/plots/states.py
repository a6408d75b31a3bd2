"""What an encoder computes: its states along one text, and a whole corpus at a glance."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from lib.plots.general import matrices, scatter
from lib.plots.style import Picture

MOST_TOKENS, MOST_UNITS, MOST_CLASSES = 40, 256, 7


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
    centred = np.pad(features - features.mean(0), ((0, 0), (0, 1)))  # so that a single feature has two directions too
    places, spreads, _ = np.linalg.svd(centred, full_matrices=False)
    shares = spreads**2 / (np.sum(spreads**2) or 1)
    x, y = f"First direction ({shares[0]:.0%} of the variance)", f"Second direction ({shares[1]:.0%})"
    texts = pd.DataFrame(places[:, :2] * spreads[:2], columns=[x, y]).assign(label=list(map(str, labels)))
    commonest = texts.label.value_counts().index
    if len(commonest) > MOST_CLASSES:
        caption += f" Only the {MOST_CLASSES} commonest classes are shown."
    return scatter(texts[texts.label.isin(commonest[:MOST_CLASSES])], x, y, "label", caption=caption)
