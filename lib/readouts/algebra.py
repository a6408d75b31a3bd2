"""The linear algebra that the readouts share, in float32.

SciPy's solvers hold the interpreter lock, which freezes a notebook, and their threads fight NumPy's for the
cores just after a Gram matrix, which makes them five times slower. NumPy's own convert to float64.
"""

import numpy as np
import scipy.linalg


def solve_in_place(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """A⁻¹ B for a positive definite A, whose lower triangle is overwritten by L, with A = L Lᵀ.

    It is Cholesky's method in blocks, made of NumPy's matrix products.
    """
    step = 64 if len(A) < 3000 else 192
    blocks = [slice(start, start + step) for start in range(0, len(A), step)]
    inverses, X = [], B.copy()
    for k in blocks:
        before, rest = slice(k.start), slice(k.start, None)
        columns = A[rest, k] - A[rest, before] @ A[k, before].T
        inverses.append(np.linalg.inv(np.linalg.cholesky(columns[:step])))
        A[rest, k] = columns @ inverses[-1].T
        X[k] = inverses[-1] @ (X[k] - A[k, before] @ X[before])  # L X = B
    for k, inverse in zip(blocks[::-1], inverses[::-1], strict=True):
        X[k] = inverse.T @ (X[k] - A[k.stop :, k].T @ X[k.stop :])  # Lᵀ X = X
    return X


def spectrum(gram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues, from the smallest up, and their eigenvectors. It may overwrite `gram`."""
    if len(gram) <= 1500:  # past this size, SciPy's float32 outweighs its costs
        values, vectors = np.linalg.eigh(gram)
    else:
        values, vectors = scipy.linalg.eigh(gram.T, overwrite_a=True, check_finite=False, driver="evd")
    return np.maximum(values, 0), vectors


def column_means(X: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Summed in blocks, because one long float32 sum drifts."""
    blocks = (slice(start, start + 128) for start in range(0, len(X), 128))
    sums = sum((counts[rows].astype(X.dtype) @ X[rows]).astype(np.float64) for rows in blocks)
    return np.asarray(sums / counts.sum()).astype(X.dtype)


def scales(variances: np.ndarray, standardize: bool) -> np.ndarray:
    """1 / deviation, with a floor: a unit that is stuck varies only by rounding errors."""
    if not standardize or variances.mean() < 1e-20:
        return np.ones_like(variances)
    return 1 / np.sqrt(np.maximum(variances, 1e-4 * variances.mean()))
