"""Who listens to whom. Each topology draws a recurrent matrix W with spectral radius 1."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.sparse.linalg import eigs

SPARSE_FAN_IN = 10


class Wiring(NamedTuple):
    """Unit i hears unit `sources[i, k]` with weight `weights[i, k]`; without sources, `weights` is W."""

    weights: np.ndarray  # float32 (N, K)
    sources: np.ndarray | None = None  # int64 (N, K)

    def matrix(self) -> np.ndarray | csr_array:
        if self.sources is None:
            return self.weights
        size, fan_in = self.sources.shape
        starts = np.arange(size + 1) * fan_in
        return csr_array((self.weights.ravel(), self.sources.ravel(), starts), (size, size), copy=True)

    def dense(self) -> np.ndarray:
        matrix = self.matrix()
        return matrix.toarray() if isinstance(matrix, csr_array) else matrix

    def as_function(self, like: Any) -> Callable[[Any], Any]:
        """x -> W x, for states that are NumPy arrays or torch tensors as `like` is."""
        if isinstance(like, np.ndarray):
            matrix = self.matrix()
            return lambda x: (matrix @ x.T).T
        import torch

        weights = like.new_tensor(self.weights)
        if self.sources is None:
            return lambda x: x @ weights.T
        sources = torch.tensor(self.sources, device=like.device)
        if sources.shape[1] == 1:
            return lambda x: weights[:, 0] * x[..., sources[:, 0]]
        # A weighted sum over each unit's sources: a sparse product that needs no sparse tensors.
        weighted_sums = torch.nn.functional.embedding_bag
        return lambda x: weighted_sums(sources, x.T.contiguous(), mode="sum", per_sample_weights=weights).T


def multi_ring(size: int, rng: np.random.Generator) -> Wiring:
    """A uniformly random permutation, with the units numbered along its cycles.

    The cycle through any one unit has a uniform length, and the rest is again a uniform permutation.
    """
    ends = [0]
    while ends[-1] < size:
        ends.append(int(rng.integers(ends[-1], size)) + 1)
    return _rings(np.array(ends))


def ring(size: int, rng: np.random.Generator) -> Wiring:
    return _rings(np.array([0, size]))


def sparse(size: int, rng: np.random.Generator) -> Wiring:
    sources = np.stack([rng.choice(size, min(SPARSE_FAN_IN, size), replace=False) for _ in range(size)])
    return _unit_radius(Wiring(rng.uniform(-1, 1, sources.shape).astype(np.float32), sources))


def dense(size: int, rng: np.random.Generator) -> Wiring:
    return _unit_radius(Wiring(2 * rng.random((size, size), np.float32) - 1))


def gaussian(size: int, rng: np.random.Generator) -> tuple[Wiring, float]:
    """Dense and from N(0, 1); also the radius that it had before scaling, which is about √size."""
    drawn = Wiring(rng.standard_normal((size, size), np.float32))
    return _unit_radius(drawn), _radius(drawn)


TOPOLOGIES: dict[str, Callable[[int, np.random.Generator], Wiring]] = {
    "multi-ring": multi_ring,
    "ring": ring,
    "sparse": sparse,
    "dense": dense,
}


def own_topology(topology: Callable[[int, np.random.Generator], Any], size: int, rng: np.random.Generator) -> Wiring:
    """A reader's function from (size, rng) to W. One with no loops, whose radius is 0, is left unscaled."""
    W = topology(size, rng)
    W = np.asarray(W.dense() if isinstance(W, Wiring) else W.toarray() if issparse(W) else W, float)
    if W.shape != (size, size) or not np.isfinite(W).all():
        name = getattr(topology, "__name__", topology)
        raise ValueError(f"The topology {name} must give {size} x {size} finite numbers; it gave shape {W.shape}.")
    radius = np.abs(np.linalg.eigvals(W)).max()  # ARPACK fails where all eigenvalues are equally large
    return Wiring((W / (radius or 1)).astype(np.float32))


def _rings(ends: np.ndarray) -> Wiring:
    sources = np.arange(ends[-1], dtype=np.int64) - 1
    sources[ends[:-1]] = ends[1:] - 1  # the first unit of a ring hears its last
    return Wiring(np.ones((len(sources), 1), np.float32), sources[:, None])


def _unit_radius(wiring: Wiring) -> Wiring:
    return wiring._replace(weights=wiring.weights / np.float32(_radius(wiring)))


def _radius(wiring: Wiring) -> float:
    size = len(wiring.weights)
    if size <= 300:
        eigenvalues = np.linalg.eigvals(wiring.dense())
    else:
        # Eigenvalues crowd the rim, and ARPACK asked for just one often returns a smaller neighbour.
        start = np.ones(size, np.float32)
        eigenvalues = eigs(wiring.matrix(), 12, ncv=100, v0=start, tol=1e-6, return_eigenvectors=False)
    return float(np.abs(eigenvalues).max())
