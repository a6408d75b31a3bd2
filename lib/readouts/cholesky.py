"""A blocked Cholesky solver made of NumPy's matrix products.

SciPy's holds the interpreter lock, which freezes a notebook, and its threads fight NumPy's for the
cores just after a Gram matrix, which makes it five times slower. NumPy's own converts to float64.
"""

import numpy as np


def solve_in_place(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """A⁻¹ B for a positive definite A, whose lower triangle is overwritten by L, with A = L Lᵀ."""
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
