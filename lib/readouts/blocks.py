"""One readout over several blocks of features, dense or sparse, each with its own share.

Each block X is centred and scaled so that its rows have a mean squared length of `share`. The problem is then that of
`ridge.py` or `logistic.py`. But its matrices would be too large, with a column for each of 100,000 terms, so it is
solved step by step, for one coefficient a row:

    scores = K A + c,    with the kernel K = Σ X Xᵀ,    and a block's weights are Xᵀ A.

A step needs only one product with K, which is two with each block.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import brentq
from scipy.special import expit, softmax

from lib.checks import check_number
from lib.progress import report, track
from lib.readouts.algebra import column_means, scales
from lib.readouts.linear import Readout, calibrate, codes_of, rows_to_try_on

Kernel = Callable[[np.ndarray], np.ndarray]  # from V to K V
# The slope of each loss by the scores, for targets of ±1. Two classes share one column.
ERRORS: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "ridge": lambda scores, Y: scores - Y,
    "logistic": lambda scores, Y: (softmax(scores, 1) if Y.shape[1] > 1 else expit(scores)) - (Y > 0),
}
USUAL_PENALTY = {"ridge": 0.3, "logistic": 0.01}  # for shares that sum to 1
MOST_STEPS = 300
TOLERANCE = 1e-4


class Block:
    """One encoder's features, scaled to a variance of 1 in all. It works in `X` itself."""

    def __init__(self, X: Any, counts: np.ndarray, standardize: bool) -> None:
        shares = (counts / counts.sum()).astype(np.float32)
        if sparse.issparse(X):  # centring would fill in the zeros; the intercept makes up for it
            self.mean, variances = np.zeros(X.shape[1], np.float32), shares @ X.power(2) - (shares @ X) ** 2
            self.scale = np.ones_like(variances)
        else:
            self.mean = column_means(X, counts)
            X -= self.mean
            variances = np.einsum("i,ij,ij->j", shares, X, X)
            self.scale = scales(variances, standardize)
        total = variances @ self.scale**2
        self.scale *= total**-0.5 if total > 1e-7 else 0  # features that are all the same say nothing
        values = X.data if sparse.issparse(X) else X
        values *= self.scale[0] if sparse.issparse(X) else self.scale
        self.X = X

    def weights(self, A: np.ndarray) -> np.ndarray:
        """Xᵀ A. For a dense X, this order is twice as fast."""
        return self.X.T @ A if sparse.issparse(self.X) else (A.T @ self.X).T

    def kernel(self) -> np.ndarray:
        """X Xᵀ as a matrix, for a few thousand rows."""
        if not sparse.issparse(self.X):
            return self.X @ self.X.T
        is_common = np.bincount(self.X.indices, minlength=self.X.shape[1]) > self.X.shape[0] / 20
        common, rare = self.X[:, is_common].toarray(), self.X[:, ~is_common]  # a dense product is faster for these
        return common @ common.T + (rare @ rare.T).toarray()


@dataclass(frozen=True, eq=False)
class Solution:
    A: np.ndarray  # (n, C)
    c: np.ndarray  # (C,)
    scores: np.ndarray  # (n, C); for a row that counts 0 times, they are those of a row that was never seen


def descend(
    kernel: Kernel,
    Y: np.ndarray,
    counts: np.ndarray,
    readout: str,
    penalty: float,
    start: Solution | None = None,
    tolerance: float = TOLERANCE,
) -> Solution:
    """Conjugate gradients, until a step gains less than `tolerance` of the penalty paid so far."""
    counts = counts.astype(np.float32)[:, None]
    A, c = (start.A, start.c) if start else (np.zeros_like(Y), np.zeros_like(Y[0]))
    KA = kernel(A) if start else np.zeros_like(Y)
    direction = [np.zeros_like(A), np.zeros_like(A), np.zeros_like(c)]  # of A, of K A and of c
    before, steepness, length = direction, np.inf, 1 / counts.sum()

    def slope(length: float) -> float:
        dA, dKA, dc = direction
        errors = counts * ERRORS[readout](KA + c + length * (dKA + dc), Y)
        return _dot(errors, dKA + dc) + penalty * _dot(A + length * dA, dKA)

    for step in range(MOST_STEPS):
        report("Fitting the readout", step)
        errors = counts * ERRORS[readout](KA + c, Y)
        G, total = errors + penalty * A, errors.sum(0)  # the gradient by the weights is Xᵀ G, and by c it is `total`
        gradient = [G, kernel(G), total / 20]  # c moves about as fast as the strongest feature
        # Polak and Ribière's rule for how much of the last direction to keep.
        squared, shared = (_dot(G, g[1]) + _dot(total, g[2]) for g in (gradient, before))
        kept = max(0.0, (squared - shared) / steepness)
        direction = [kept * old - new for old, new in zip(direction, gradient, strict=True)]
        before, steepness = gradient, squared
        if not (squared > 0 and (at_start := slope(0)) < 0):
            if kept and squared > 0:  # the old direction misled: start afresh
                steepness = np.inf
                continue
            break
        while slope(length := 3 * length) < 0:
            pass
        length = float(brentq(slope, 0, length, xtol=1e-30, rtol=0.01))
        A, KA, c = (now + length * change for now, change in zip((A, KA, c), direction, strict=True))
        if -at_start * length < tolerance * penalty * _dot(A, KA):
            break
    return Solution(A, c, KA + c)


def fit_blocks(
    features: list[Any],
    shares: list[float],
    Y: np.ndarray,
    counts: np.ndarray,
    readout: str,
    penalty: float | str,
    standardize: bool,
    distinct: np.ndarray,
    sharpness: float | None = None,
) -> Readout:
    """It overwrites the features. A fifth of the `distinct` rows first chooses the penalty and the `sharpness`."""
    check_number("ridge", penalty, also="auto")
    blocks = [(Block(X, counts, standardize), share / sum(shares)) for X, share in zip(features, shares, strict=True)]

    def kernel(V: np.ndarray) -> np.ndarray:
        return sum((block.X @ block.weights(share * V) for block, share in blocks), np.zeros_like(V))

    usual = USUAL_PENALTY[readout] * float(counts.mean())
    penalties = [usual * factor for factor in (27, 9, 3, 1, 1 / 3, 1 / 9)] if isinstance(penalty, str) else [penalty]
    chosen, solution, accuracy, loss = usual if isinstance(penalty, str) else penalty, None, np.nan, np.inf
    codes = codes_of(Y)
    fitted, held = rows_to_try_on(codes, distinct)
    if sharpness is None and len(held):
        trial_counts = counts * np.isin(np.arange(len(Y)), fitted)
        for candidate in track(penalties, "Choosing the penalty"):
            trial = descend(kernel, Y, trial_counts, readout, candidate, solution)
            own_sharpness, own_loss = calibrate(trial.scores[held], codes[held], counts[held])
            if own_loss >= loss:
                break
            chosen, solution, sharpness, loss = candidate, trial, own_sharpness, own_loss
            accuracy = float(np.average(codes_of(trial.scores[held]) == codes[held], weights=counts[held]))
    solution = descend(kernel, Y, counts, readout, chosen, solution)

    weights = np.empty((sum(X.shape[1] for X in features), Y.shape[1]), np.float32)
    intercept = solution.c.copy()
    for (block, share), own in zip(blocks, Readout.parts(weights, features), strict=True):
        np.multiply(block.weights(share * solution.A), block.scale[:, None], out=own)
        intercept -= block.mean @ own
    return Readout(weights, intercept, chosen, accuracy, np.nan if np.isinf(loss) else loss, sharpness or 1.0)


def _dot(a: np.ndarray, b: np.ndarray) -> float:
    return float(np.vdot(a, b))
