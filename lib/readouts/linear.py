"""A fitted linear readout, and its probabilities: softmax(sharpness x scores)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

SHARPNESSES = np.geomspace(0.01, 100, 97)
UNCALIBRATED = 2.0  # a score for ±1 targets estimates 2p - 1, and near 0 that makes the logit twice the score


@dataclass(frozen=True, eq=False)
class Readout:
    """Scores = features · weights + intercept. The last three fields come from rows that were left out of the fit."""

    weights: np.ndarray  # (F, C)
    intercept: np.ndarray  # (C,)
    penalty: float
    held_out_accuracy: float  # a by-product of choosing the penalty; NaN for a given one
    held_out_loss: float = np.nan  # the log loss
    sharpness: float = np.nan  # what makes logits of the scores

    def __call__(self, features: np.ndarray | list[Any]) -> np.ndarray:
        """A list holds blocks of features, dense or sparse, that stand side by side."""
        blocks = features if isinstance(features, list) else [features.astype(self.weights.dtype, copy=False)]
        return sum(X @ part for X, part in zip(blocks, self.parts(self.weights, blocks), strict=True)) + self.intercept

    @staticmethod
    def parts(weights: np.ndarray, blocks: list[Any]) -> list[np.ndarray]:
        """The rows of `weights` that belong to each block."""
        return np.split(weights, np.cumsum([X.shape[1] for X in blocks])[:-1])


def targets_of(codes: np.ndarray, classes: int) -> np.ndarray:
    """+1 for the true class and -1 for the others. Two classes share one column."""
    outputs = np.arange(classes) if classes > 2 else [1]
    return np.where(codes[:, None] == outputs, np.float32(1), np.float32(-1))


def codes_of(scores: np.ndarray) -> np.ndarray:
    """The number of the class that is ahead."""
    return scores.argmax(1) if scores.shape[1] > 1 else (scores[:, 0] > 0).astype(int)


def probabilities(scores: np.ndarray, sharpness: float) -> np.ndarray:
    """(n, classes), for scores (n, classes), or (n, 1) for the second of two classes."""
    return np.exp(log_probabilities(scores, sharpness))


def calibrate(scores: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The sharpness with the least log loss, and that loss.

    As in Platt's method, one row in n + 2 counts as mislabelled, so that no mistakes do not mean certainty.
    """
    rows, doubt = np.arange(len(codes)), 1 / (len(codes) + 2)

    def loss(place: int) -> float:
        log_p = log_probabilities(scores, SHARPNESSES[place])
        wrong = (log_p.sum(1) - log_p[rows, codes]) / (log_p.shape[1] - 1)
        return -float(np.average((1 - doubt) * log_p[rows, codes] + doubt * wrong, weights=weights))

    low, high = 0, len(SHARPNESSES) - 1
    while low < high:  # the loss is convex
        middle = (low + high) // 2
        low, high = (low, middle) if loss(middle) <= loss(middle + 1) else (middle + 1, high)
    return float(SHARPNESSES[low]), loss(low)


def log_probabilities(scores: np.ndarray, sharpness: float) -> np.ndarray:
    logits = sharpness * (np.hstack([0 * scores, scores]) if scores.shape[1] == 1 else scores).astype(np.float64)
    logits -= logits.max(1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(1, keepdims=True))


def rows_to_try_on(codes: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some `rows` to fit on, and a fifth of them (2,000 at most) on which to choose a penalty.

    A model must do this inside its own `fit`, from labels alone, so it cannot use the folds of `lib.evaluation`.
    """
    order = np.random.default_rng(0).permutation(rows)
    firsts = np.unique(codes[order], return_index=True)[1]  # each class keeps a row to learn from
    held = np.delete(order, firsts)[: min(len(order) // 5, 2000)]
    return np.setdiff1d(order, held), held
