"""What every linear readout has: standardised features, targets of ±1, and softmax(sharpness x scores)."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.linalg
from scipy.special import log_softmax

SHARPNESSES = np.geomspace(0.01, 100, 97).tolist()
UNCALIBRATED = 2.0  # a score for ±1 targets estimates 2p - 1, and near 0 that makes the logit twice the score


@dataclass(frozen=True, eq=False)
class Readout:
    """Scores = features · weights + intercept. The last three fields come from rows that were left out of the fit."""

    weights: np.ndarray  # (F, C)
    intercept: np.ndarray  # (C,)
    penalty: float
    held_out_accuracy: float = np.nan  # only a ridge on dense features has it
    held_out_loss: float = np.nan  # the log loss
    sharpness: float = np.nan  # what makes logits of the scores

    def __call__(self, *blocks: Any) -> np.ndarray:
        """The scores, for one or more blocks of features, dense or sparse, that stand side by side."""
        parts = split_by_block(self.weights, blocks)
        return sum(X @ weights for X, weights in zip(blocks, parts, strict=True)) + self.intercept


def split_by_block(weights: np.ndarray, blocks: Any) -> list[np.ndarray]:
    """The rows of `weights` that belong to each block of features."""
    return np.split(weights, np.cumsum([X.shape[1] for X in blocks])[:-1])


def centre(X: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Subtract each column's mean in X itself. Return the means and variances, with each row counted so many times."""
    blocks = (slice(start, start + 128) for start in range(0, len(X), 128))  # one long float32 sum would drift
    sums: Any = sum((counts[rows].astype(X.dtype) @ X[rows]).astype(np.float64) for rows in blocks)
    mean = (sums / counts.sum()).astype(X.dtype)
    X -= mean
    return mean, np.einsum("i,ij,ij->j", (counts / counts.sum()).astype(X.dtype), X, X)


def scales(variances: np.ndarray, standardize: bool) -> np.ndarray:
    """1 / deviation, with a floor: a unit that is stuck varies only by rounding errors."""
    if not standardize or variances.mean() < 1e-20:
        return np.ones_like(variances)
    return 1 / np.sqrt(np.maximum(variances, 1e-4 * variances.mean()))


def spectrum(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues, from the smallest up, and their eigenvectors. It may overwrite `gram`."""
    if len(gram) <= 1500:  # past this size, SciPy's float32 outweighs its costs
        values, vectors = np.linalg.eigh(gram)
    else:
        values, vectors = scipy.linalg.eigh(gram.T, overwrite_a=True, check_finite=False, driver="evd")
    return np.maximum(values, 0), vectors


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
    doubt = 1 / (len(codes) + 2)

    def loss(sharpness: float) -> float:
        log_p = log_probabilities(scores, sharpness)
        right = log_p[np.arange(len(codes)), codes]
        wrong = (log_p.sum(1) - right) / (log_p.shape[1] - 1)
        return -float(np.average((1 - doubt) * right + doubt * wrong, weights=weights))

    # The loss is convex, so the best is the first that the next does not improve on.
    places = range(len(SHARPNESSES) - 1)
    best = SHARPNESSES[bisect_left(places, True, key=lambda n: loss(SHARPNESSES[n]) <= loss(SHARPNESSES[n + 1]))]
    return best, loss(best)


def log_probabilities(scores: np.ndarray, sharpness: float) -> np.ndarray:
    logits = np.hstack([0 * scores, scores]) if scores.shape[1] == 1 else scores
    return log_softmax(sharpness * logits.astype(np.float64), axis=1)


def rows_to_try_on(codes: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Some `rows` to fit on, and a fifth of them (2,000 at most) on which to choose a penalty.

    A model must do this inside its own `fit`, from labels alone, so it cannot use the folds of `lib.evaluation`.
    """
    order = np.random.default_rng(0).permutation(rows)
    firsts = np.unique(codes[order], return_index=True)[1]  # each class keeps a row to learn from
    held = np.delete(order, firsts)[: min(len(order) // 5, 2000)]
    return np.setdiff1d(order, held), held
