"""Ridge regression in closed form: minimise |X w + c - Y|² + penalty |w|², with c unpenalised.

Shapes: n rows, F features, C outputs. Centring X and Y removes c, and a row that counts k times is then
multiplied by √k. After that

    w = (XᵀX + penalty I)⁻¹ XᵀY     the primal form, F x F
      = Xᵀ (XXᵀ + penalty I)⁻¹ Y    the dual form, n x n
"""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from lib.readouts.algebra import column_means, scales, solve_in_place, spectrum
from lib.readouts.linear import Readout, calibrate, codes_of
from lib.support.checks import check_memory, check_number

CANDIDATES = np.logspace(-6, 1, 29)  # for "auto", as shares of the Gram matrix's largest eigenvalue
OUTPUTS_AT_ONCE = 16  # while every candidate is scored, so that memory does not grow with the classes
PROBES = 300  # rows that are left out in turn at a given penalty, to calibrate
Solution = tuple[np.ndarray, float, np.ndarray]  # the unknowns, the penalty, leave-one-out errors at `_probed` rows


def fit_ridge(
    features: np.ndarray,
    targets: np.ndarray,
    penalty: float | str = "auto",
    *,
    standardize: bool = False,
    overwrite: bool = False,
    row_weights: np.ndarray | None = None,
    is_test: np.ndarray | None = None,
) -> Readout:
    """Solve for (n, F) features and (n, C) targets, in whichever form is smaller.

    Parameters
    ----------
    penalty : float or "auto"
        "auto" takes the candidate with the least leave-one-out squared error.
    standardize : bool
        Penalise as if each feature had variance 1. The result still takes raw features.
    overwrite : bool
        Work in `features` itself, which saves a copy of it.
    row_weights : (n,), optional
        How many times each row counts.
    is_test : (n,), optional
        False for a row that tests nothing when it is left out, because a copy of it stays in.
    """
    check_number("ridge", penalty, also="auto")
    X = features.astype(np.result_type(features, np.float32), copy=not overwrite)
    counts = np.ones(len(X)) if row_weights is None else row_weights
    is_test = np.ones(len(X), bool) if is_test is None else is_test
    mean, target_mean = column_means(X, counts), column_means(targets.astype(X.dtype), counts)
    X -= mean
    _weigh(X, counts)
    squares = np.einsum("ij,ij->j", X, X)
    scale = scales(squares / X.dtype.type(counts.sum()), standardize)
    if standardize:
        X *= scale
    if _is_lost_in_float32(penalty, trace=(squares * scale**2).sum()):
        needed = 8 * (X.size + min(X.shape) ** 2)
        check_memory(needed, f"ridge={penalty:g} needs double precision, which", "Choose a larger penalty.")
        X = X.astype(np.float64, copy=False)
    Y, shares = _weigh((targets - target_mean).astype(X.dtype), counts), counts / counts.sum()
    if len(X) < X.shape[1]:
        coefficients, chosen, errors = _dual(X @ X.T, Y, penalty, shares, is_test)
        weights = (coefficients.T @ X).T
    else:
        weights, chosen, errors = _primal(X.T @ X, (Y.T @ X).T, penalty, X, Y, shares, is_test)
    weights = weights * scale[:, None]
    return Readout(weights, target_mean - mean @ weights, chosen, *_held_out(targets, errors, counts, penalty, is_test))


def fit_ridge_streamed(
    blocks: Iterable[np.ndarray],
    targets: np.ndarray,
    penalty: float | str = "auto",
    *,
    standardize: bool = False,
    row_weights: np.ndarray | None = None,
    is_test: np.ndarray | None = None,
) -> Readout:
    """The primal form for features that come in blocks of rows. It overwrites them.

    Only XᵀX and XᵀY are kept, so memory does not grow with the rows. "auto" scores the first block,
    which should therefore be a fair sample.
    """
    check_number("ridge", penalty, also="auto")
    blocks = iter(blocks)
    first, rows = next(blocks), len(targets)
    first_targets = targets[: len(first)]
    is_test = np.ones(len(first), bool) if is_test is None else is_test[: len(first)]
    counts = np.ones(rows) if row_weights is None else row_weights
    total, first_counts, done = counts.sum(), counts[: len(first)], 0
    origin, variances = column_means(first, first_counts), first.var(0)  # sums about a near-mean lose no digits
    trace = total * (variances * scales(variances, standardize) ** 2).sum()
    dtype: Any = np.float64 if _is_lost_in_float32(penalty, trace) else np.float32
    # Blocks are summed in float64, so their rounding errors add up only as the root of their number.
    in_a_block: Any = np.float64 if _is_lost_in_float32(penalty, trace * (len(first) / rows) ** 0.5) else np.float32
    gram, cross = np.zeros((len(origin),) * 2), np.zeros((len(origin), first_targets.shape[1]))
    mean, target_mean = np.zeros(len(origin)), counts @ targets / total
    for features in chain([first], blocks):
        features -= origin
        X, these = features.astype(in_a_block, copy=features is first), slice(done, done + len(features))
        mean += column_means(X, counts[these]) * (counts[these].sum() / total)
        cross += _weigh(X, counts[these]).T @ _weigh(targets[these].astype(X.dtype), counts[these])
        gram += X.T @ X
        done += len(X)
    gram -= np.outer(total * mean, mean)
    scale = scales(gram.diagonal() / total, standardize)
    gram *= np.outer(scale, scale)
    gram = gram.astype(dtype, copy=False)
    cross = (cross - np.outer(total * mean, target_mean)) * scale[:, None]
    X, Y = (
        _weigh(((first - mean) * scale).astype(dtype), first_counts),
        _weigh(first_targets - target_mean, first_counts),
    )
    weights, chosen, errors = _primal(gram, cross.astype(dtype), penalty, X, Y, first_counts / total, is_test)
    weights = (weights * scale[:, None]).astype(dtype)
    intercept = (target_mean - (origin + mean) @ weights).astype(dtype)
    return Readout(weights, intercept, chosen, *_held_out(first_targets, errors, first_counts, penalty, is_test))


def _is_lost_in_float32(penalty: float | str, trace: float) -> bool:
    return not isinstance(penalty, str) and penalty < 1e-6 * trace


def _primal(
    gram: np.ndarray,
    cross: np.ndarray,
    penalty: float | str,
    X: np.ndarray,
    Y: np.ndarray,
    shares: np.ndarray,
    is_test: np.ndarray,
) -> Solution:
    """Solve for the weights. X and Y are some or all of the rows in `gram`, and have `shares` of its weight."""
    if not isinstance(penalty, str):
        some = _probed(len(X), penalty)
        weights, probes = np.hsplit(_solve(gram, np.hstack([cross, X[some].T]), penalty), [cross.shape[1]])
        leverage = shares[some] + np.einsum("nf,fn->n", X[some], probes)
        return weights.copy(), float(penalty), (Y[some] - X[some] @ weights) / (1 - leverage).clip(1e-30)[:, None]
    values, vectors = spectrum(gram)
    rotated, cross, penalties = X @ vectors, vectors.T @ cross, _candidates(values)
    shrink = 1 / (values + penalties[:, None])
    free = 1 - shares - _weighted_squares(rotated, shrink)
    best, _, errors = _least_held_out_error(Y, rotated, shrink, cross, free, is_test)
    return vectors @ (shrink[best, :, None] * cross), float(penalties[best]), errors


def _dual(gram: np.ndarray, Y: np.ndarray, penalty: float | str, shares: np.ndarray, is_test: np.ndarray) -> Solution:
    """Solve for one coefficient a row. A residual is penalty x coefficient; that factor is left out of 1 - leverage."""
    constant = np.sqrt(shares).astype(gram.dtype)  # this direction belongs to the intercept
    if not isinstance(penalty, str):
        some = _probed(len(gram), penalty)
        probes = (np.arange(len(gram))[:, None] == some) - np.outer(constant, constant[some])
        coefficients, solved = np.hsplit(_solve(gram, np.hstack([Y, probes]), penalty), [Y.shape[1]])
        free = np.einsum("nk,nk->k", probes, solved).clip(1e-30)
        return coefficients.copy(), float(penalty), coefficients[some] / free[:, None]
    for row, lift in zip(gram, (1.5 * np.trace(gram) or 1) * constant, strict=True):
        row += lift * constant  # lift it to the top of the spectrum, to drop it there
    values, vectors = (part[..., :-1] for part in spectrum(gram))
    penalties = _candidates(values)
    shrink = 1 / (values + penalties[:, None])
    free = _weighted_squares(vectors, shrink)
    best, coefficients, errors = _least_held_out_error(np.zeros_like(Y), vectors, shrink, vectors.T @ -Y, free, is_test)
    return coefficients, float(penalties[best]), errors


def _least_held_out_error(
    Y: np.ndarray, left: np.ndarray, shrink: np.ndarray, right: np.ndarray, free: np.ndarray, is_test: np.ndarray
) -> tuple[int, np.ndarray, np.ndarray]:
    """The best row s of `shrink`, its residuals Y - left · diag(s) · right, and its leave-one-out errors.

    Leaving a row out of the fit divides its residual by `free`, which is 1 - its leverage: no refit is needed.
    """
    free, squares = np.maximum(free, 1e-30).astype(np.float64), np.zeros(free.shape)
    for start in range(0, Y.shape[1], OUTPUTS_AT_ONCE):
        some = slice(start, start + OUTPUTS_AT_ONCE)
        stacked = shrink.T[:, :, None] * right[:, None, some]  # so that one product serves all the candidates
        residuals = Y[:, None, some] - np.tensordot(left, stacked, 1)
        squares += np.einsum("nkc,nkc->kn", residuals, residuals)
    best = int((squares / free**2)[:, is_test].sum(1).argmin())
    residuals = Y - left @ (shrink[best, :, None] * right)
    return best, residuals, residuals / free[best, :, None]


def _weighted_squares(X: np.ndarray, shrink: np.ndarray) -> np.ndarray:
    """shrink · (X²)ᵀ, without a second copy of X."""
    return np.hstack([shrink @ np.square(X[start : start + 512]).T for start in range(0, len(X), 512)])


def _probed(rows: int, penalty: float | str) -> np.ndarray:
    return np.arange(rows) if isinstance(penalty, str) else np.random.default_rng(0).permutation(rows)[:PROBES]


def _held_out(
    targets: np.ndarray, errors: np.ndarray, counts: np.ndarray, penalty: float | str, is_test: np.ndarray
) -> tuple[float, ...]:
    """Accuracy, log loss and sharpness, from the scores that rows get when they are left out."""
    some = _probed(len(targets), penalty)
    some, errors = some[is_test[some]], errors[is_test[some]]
    scores = targets[some] - errors / np.sqrt(counts[some])[:, None]
    truth, guess = codes_of(targets[some]), codes_of(scores)
    sharpness, loss = calibrate(scores, truth, counts[some])
    accuracy = np.average(truth == guess, weights=counts[some]) if isinstance(penalty, str) else np.nan
    return float(accuracy), loss, sharpness


def _solve(gram: np.ndarray, right: np.ndarray, penalty: float) -> np.ndarray:
    # Below the rounding error of the Gram matrix, a penalty would not keep it positive definite.
    floor = 4 * np.finfo(gram.dtype).eps * np.trace(gram)
    gram[np.diag_indices_from(gram)] += max(penalty, floor, 1e-30)
    return solve_in_place(gram, right)


def _candidates(values: np.ndarray) -> np.ndarray:
    return (CANDIDATES * (values[-1] if values[-1] > 1e-20 else 1)).astype(values.dtype)


def _weigh(X: np.ndarray, counts: np.ndarray) -> np.ndarray:
    if (counts != 1).any():
        X *= np.sqrt(counts).astype(X.dtype)[:, None]
    return X
