"""From scores to probabilities: softmax(sharpness x scores), with one sharpness chosen on held-out scores."""

import numpy as np

SHARPNESSES = np.geomspace(0.01, 100, 97)
UNCALIBRATED = 2.0  # a score for ±1 targets estimates 2p - 1, and near 0 that makes the logit twice the score


def probabilities(scores: np.ndarray, sharpness: float) -> np.ndarray:
    """(n, classes), for scores (n, classes), or (n, 1) for the second of two classes."""
    return np.exp(_log_probabilities(scores, sharpness))


def calibrate(scores: np.ndarray, codes: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The sharpness with the least log loss, and that loss.

    As in Platt's method, one row in n + 2 counts as mislabelled, so that no mistakes do not mean certainty.
    """
    rows, doubt = np.arange(len(codes)), 1 / (len(codes) + 2)

    def loss(place: int) -> float:
        log_p = _log_probabilities(scores, SHARPNESSES[place])
        wrong = (log_p.sum(1) - log_p[rows, codes]) / (log_p.shape[1] - 1)
        return -float(np.average((1 - doubt) * log_p[rows, codes] + doubt * wrong, weights=weights))

    low, high = 0, len(SHARPNESSES) - 1
    while low < high:  # the loss is convex
        middle = (low + high) // 2
        low, high = (low, middle) if loss(middle) <= loss(middle + 1) else (middle + 1, high)
    return float(SHARPNESSES[low]), loss(low)


def _log_probabilities(scores: np.ndarray, sharpness: float) -> np.ndarray:
    logits = sharpness * (np.hstack([0 * scores, scores]) if scores.shape[1] == 1 else scores).astype(np.float64)
    logits -= logits.max(1, keepdims=True)
    return logits - np.log(np.exp(logits).sum(1, keepdims=True))
