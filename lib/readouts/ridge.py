"""Ridge regression in closed form: minimise |X w + c - Y|² + penalty |w|², with c unpenalised.

Shapes: n rows, F features, C outputs. Centring X and Y removes c, and then

    w = (XᵀX + penalty I)⁻¹ XᵀY     the primal form, F x F
      = Xᵀ (XXᵀ + penalty I)⁻¹ Y    the dual form, n x n
"""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import scipy.linalg

from lib.checks import check_memory, check_number
from lib.readouts.cholesky import solve_in_place

CANDIDATES = np.logspace(-6, 1, 29)  # for "auto", as shares of the Gram matrix's largest eigenvalue
Solution = tuple[np.ndarray, float, np.ndarray | None]  # the unknowns, the penalty, leave-one-out errors


@dataclass(frozen=True, eq=False)
class Ridge:
    weights: np.ndarray  # (F, C)
    intercept: np.ndarray  # (C,)
    penalty: float
    held_out_accuracy: float  # leave-one-out, a by-product of "auto"; NaN for a given penalty

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return features.astype(self.weights.dtype, copy=False) @ self.weights + self.intercept


def fit_ridge(
    features: np.ndarray,
    targets: np.ndarray,
    penalty: float | str = "auto",
    *,
    standardize: bool = False,
    overwrite: bool = False,
) -> Ridge:
    """Solve for (n, F) features and (n, C) targets, in whichever form is smaller.

    Parameters
    ----------
    penalty : float or "auto"
        "auto" takes the candidate with the least leave-one-out squared error.
    standardize : bool
        Penalise as if each feature had variance 1. The result still takes raw features.
    overwrite : bool
        Work in `features` itself, which saves a copy of it.
    """
    check_number("ridge", penalty, also="auto")
    X = features.astype(np.result_type(features, np.float32), copy=not overwrite)
    mean, target_mean = _column_means(X), targets.mean(0)
    X -= mean
    squares = np.einsum("ij,ij->j", X, X)
    scale = _scales(squares / len(X), standardize)
    if standardize:
        X *= scale
    if _is_lost_in_float32(penalty, trace=(squares * scale**2).sum()):
        needed = 8 * (X.size + min(X.shape) ** 2)
        check_memory(needed, f"ridge={penalty:g} needs double precision, which", "Choose a larger penalty.")
        X = X.astype(np.float64, copy=False)
    Y = (targets - target_mean).astype(X.dtype)
    if len(X) < X.shape[1]:
        coefficients, penalty, errors = _dual(X @ X.T, Y, penalty)
        weights = (coefficients.T @ X).T
    else:
        weights, penalty, errors = _primal(X.T @ X, (Y.T @ X).T, penalty, X, Y, len(X))
    weights = weights * scale[:, None]
    return Ridge(weights, target_mean - mean @ weights, penalty, _accuracy(targets, errors))


def fit_ridge_streamed(
    blocks: Iterable[tuple[np.ndarray, np.ndarray]],
    rows: int,
    penalty: float | str = "auto",
    *,
    standardize: bool = False,
) -> Ridge:
    """The primal form for (features, targets) that come in blocks, `rows` in all. It overwrites them.

    Only XᵀX and XᵀY are kept, so memory does not grow with the rows. "auto" scores the first block,
    which should therefore be a fair sample.
    """
    check_number("ridge", penalty, also="auto")
    blocks = iter(blocks)
    first, first_targets = next(blocks)
    origin, variances = _column_means(first), first.var(0)  # sums about a near-mean lose no digits
    trace = rows * (variances * _scales(variances, standardize) ** 2).sum()
    dtype: Any = np.float64 if _is_lost_in_float32(penalty, trace) else np.float32
    # Blocks are summed in float64, so their rounding errors add up only as the root of their number.
    in_a_block: Any = np.float64 if _is_lost_in_float32(penalty, trace * (len(first) / rows) ** 0.5) else np.float32
    gram, cross = np.zeros((len(origin),) * 2), np.zeros((len(origin), first_targets.shape[1]))
    mean, target_mean = np.zeros(len(origin)), np.zeros(first_targets.shape[1])
    for features, targets in chain([(first, first_targets)], blocks):
        features -= origin
        X = features.astype(in_a_block, copy=False)
        gram += X.T @ X
        cross += X.T @ targets
        mean += _column_means(X) * (len(X) / rows)
        target_mean += targets.sum(0) / rows
    gram -= np.outer(rows * mean, mean)
    scale = _scales(gram.diagonal() / rows, standardize)
    gram *= np.outer(scale, scale)
    gram = gram.astype(dtype, copy=False)
    cross = (cross - np.outer(rows * mean, target_mean)) * scale[:, None]
    sample = ((first - mean) * scale).astype(dtype), first_targets - target_mean
    weights, penalty, errors = _primal(gram, cross.astype(dtype), penalty, *sample, rows)
    weights = (weights * scale[:, None]).astype(dtype)
    intercept = (target_mean - (origin + mean) @ weights).astype(dtype)
    return Ridge(weights, intercept, penalty, _accuracy(first_targets, errors))


def _is_lost_in_float32(penalty: float | str, trace: float) -> bool:
    return not isinstance(penalty, str) and penalty < 1e-6 * trace


def _primal(
    gram: np.ndarray, cross: np.ndarray, penalty: float | str, X: np.ndarray, Y: np.ndarray, n: int
) -> Solution:
    """Solve for the weights. "auto" scores the rows X and Y, which are some or all of the n in `gram`."""
    if not isinstance(penalty, str):
        return _solve(gram, cross, penalty), float(penalty), None
    values, vectors = _spectrum(gram)
    rotated, cross, penalties = X @ vectors, vectors.T @ cross, _candidates(values)
    shrink = 1 / (values + penalties[:, None])
    residuals = Y - _for_each(rotated, shrink, cross)
    leverage = 1 / n + shrink @ np.square(rotated, out=rotated).T
    best, errors = _least_held_out_error(residuals, 1 - leverage)
    return vectors @ (shrink[best, :, None] * cross), float(penalties[best]), errors


def _dual(gram: np.ndarray, Y: np.ndarray, penalty: float | str) -> Solution:
    """Solve for one coefficient a row."""
    if not isinstance(penalty, str):
        return _solve(gram, Y, penalty), float(penalty), None
    # The constant direction belongs to the intercept: lift it to the top of the spectrum, and drop it.
    gram += (1.5 * np.trace(gram) or 1) / len(gram)
    values, vectors = (part[..., :-1] for part in _spectrum(gram))
    penalties = _candidates(values)
    shrink = 1 / (values + penalties[:, None])
    coefficients = _for_each(vectors, shrink, vectors.T @ Y)
    # A residual is penalty x coefficient; the same factor is left out of 1 - leverage.
    best, errors = _least_held_out_error(coefficients, shrink @ np.square(vectors, out=vectors).T)
    return coefficients[best].copy(), float(penalties[best]), errors


def _least_held_out_error(residuals: np.ndarray, free: np.ndarray) -> tuple[int, np.ndarray]:
    """Leaving a row out of the fit divides its residual by 1 - its leverage: no refit is needed."""
    free = np.maximum(free, 1e-30).astype(np.float64)
    best = int((np.einsum("knc,knc->kn", residuals, residuals) / free**2).sum(1).argmin())
    return best, residuals[best] / free[best, :, None]


def _accuracy(targets: np.ndarray, errors: np.ndarray | None) -> float:
    if errors is None:
        return np.nan
    if targets.shape[1] == 1:
        return float(np.mean((targets > errors) == (targets > 0)))
    return float(np.mean((targets - errors).argmax(1) == targets.argmax(1)))


def _for_each(left: np.ndarray, shrink: np.ndarray, right: np.ndarray) -> np.ndarray:
    """left · diag(s) · right for each row s of `shrink`, as (candidates, n, C)."""
    stacked = (shrink.T[:, :, None] * right[:, None]).reshape(len(right), -1)  # one product for all candidates
    return (left @ stacked).reshape(len(left), len(shrink), -1).swapaxes(0, 1)


def _solve(gram: np.ndarray, right: np.ndarray, penalty: float) -> np.ndarray:
    # Below the rounding error of the Gram matrix, a penalty would not keep it positive definite.
    floor = 4 * np.finfo(gram.dtype).eps * np.trace(gram)
    gram[np.diag_indices_from(gram)] += max(penalty, floor, 1e-30)
    return solve_in_place(gram, right)


def _spectrum(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(gram) <= 1500:  # see `cholesky.py` for what SciPy costs; past this size its float32 outweighs that
        values, vectors = np.linalg.eigh(gram)
    else:
        values, vectors = scipy.linalg.eigh(gram.T, overwrite_a=True, check_finite=False, driver="evd")
    return np.maximum(values, 0), vectors


def _candidates(values: np.ndarray) -> np.ndarray:
    return (CANDIDATES * (values[-1] if values[-1] > 1e-20 else 1)).astype(values.dtype)


def _column_means(X: np.ndarray) -> np.ndarray:
    """Summed in blocks, because one long float32 sum drifts."""
    sums = sum(X[start : start + 128].sum(0).astype(np.float64) for start in range(0, len(X), 128))
    return (np.asarray(sums) / len(X)).astype(X.dtype)


def _scales(variances: np.ndarray, standardize: bool) -> np.ndarray:
    """1 / deviation, with a floor: a unit that is stuck varies only by rounding errors."""
    if not standardize or variances.mean() < 1e-20:
        return np.ones_like(variances)
    return 1 / np.sqrt(np.maximum(variances, 1e-4 * variances.mean()))
