"""Drawing a reservoir: its settings, and the topologies, each of which draws a W of spectral radius 1."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.sparse import issparse
from scipy.sparse.linalg import eigs

from lib.reservoirs.update import Reservoir, Wiring, steps
from lib.support.checks import check_choice, check_count, check_memory, check_number

SPARSE_FAN_IN = 10
SPREAD = (0.02, 0.4)  # the slowest and the fastest unit under leak_rate="spread"
LARGEST = 1e6  # far past saturation, and far from overflowing float32


@dataclass(eq=False, repr=False)
class ReservoirSettings:
    """What `BiESNClassifier` takes for each direction; the parameters are described there."""

    hidden_size: int = 1000
    spectral_radius: float = 0.9
    input_scaling: float = 3.0
    leak_rate: float | str = "spread"
    input_density: float = 1.0
    topology: str | Callable = "multi-ring"
    warm_up: int = 0

    def check(self) -> None:
        check_count("hidden_size", self.hidden_size)
        check_number("spectral_radius", self.spectral_radius, zero=True, most=LARGEST)
        check_number("input_scaling", self.input_scaling, most=LARGEST)
        check_number("leak_rate", self.leak_rate, most=1, also="spread")
        check_number("input_density", self.input_density, most=1)
        if not callable(self.topology):
            check_choice("topology", self.topology, TOPOLOGIES)
        check_count("warm_up", self.warm_up, least=0)

    def draw(self, input_size: int, seed: int | Sequence[int] | np.random.Generator = 0) -> Reservoir:
        """Draw the weights. Each matrix has its own stream, so changing one setting leaves the rest alone."""
        self.check()
        size, is_dense = int(self.hidden_size), self.topology == "dense" or callable(self.topology)
        check_memory(8 * size * (input_size + is_dense * size), f"hidden_size={size:,}", "Choose a smaller size.")
        for_values, for_mask, for_wiring, for_leak = np.random.default_rng(seed).spawn(4)
        shape = size, input_size + 1  # the last column is the bias
        weights = for_values.random(shape, np.float32)
        weights -= 0.5
        weights *= 2 * self.input_scaling
        if self.input_density < 1:
            weights *= for_mask.random(shape, np.float32) < self.input_density
        if self.leak_rate == "spread":
            leak = for_leak.permutation(np.geomspace(*SPREAD, size, dtype=np.float32))
        else:
            leak = np.full(size, self.leak_rate, np.float32)
        if callable(self.topology):
            wiring = readers_topology(self.topology, size, for_wiring)
        else:
            wiring = TOPOLOGIES[self.topology](size, for_wiring)
        bias, radius = weights[:, -1].copy(), float(self.spectral_radius)
        reservoir = Reservoir(weights[:, :-1], bias, leak, wiring, radius, start=np.zeros_like(leak))
        if not self.warm_up:
            return reservoir
        deaf = replace(reservoir, input_weights=weights[:, :0])  # zero input, without multiplying by it
        *_, warm = steps(deaf, np.zeros((self.warm_up, 0), np.float32))
        return replace(reservoir, start=warm)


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
    return unit_radius(Wiring(rng.uniform(-1, 1, sources.shape).astype(np.float32), sources))


def dense(size: int, rng: np.random.Generator) -> Wiring:
    return unit_radius(Wiring(2 * rng.random((size, size), np.float32) - 1))


TOPOLOGIES: dict[str, Callable[[int, np.random.Generator], Wiring]] = {
    "multi-ring": multi_ring,
    "ring": ring,
    "sparse": sparse,
    "dense": dense,
}


def readers_topology(
    topology: Callable[[int, np.random.Generator], Any], size: int, rng: np.random.Generator
) -> Wiring:
    """A reader's function from (size, rng) to W. One with no loops, whose radius is 0, is left unscaled."""
    W = topology(size, rng)
    W = np.asarray(W.toarray() if issparse(W) else W, float)
    if W.shape != (size, size) or not np.isfinite(W).all():
        name = getattr(topology, "__name__", topology)
        raise ValueError(f"The topology {name} must give {size} x {size} finite numbers; it gave shape {W.shape}.")
    radius = np.abs(np.linalg.eigvals(W)).max()  # ARPACK fails where all eigenvalues are equally large
    return Wiring((W / (radius or 1)).astype(np.float32))


def _rings(ends: np.ndarray) -> Wiring:
    sources = np.arange(ends[-1], dtype=np.int64) - 1
    sources[ends[:-1]] = ends[1:] - 1  # the first unit of a ring hears its last
    return Wiring(np.ones((len(sources), 1), np.float32), sources[:, None])


def unit_radius(wiring: Wiring) -> Wiring:
    size = len(wiring.weights)
    if size <= 300:
        eigenvalues = np.linalg.eigvals(wiring.dense())
    else:
        # Eigenvalues crowd the rim, and ARPACK asked for just one often returns a smaller neighbour.
        eigenvalues = eigs(
            wiring.matrix(), 12, ncv=100, v0=np.ones(size, np.float32), tol=1e-6, return_eigenvectors=False
        )
    return wiring._replace(weights=wiring.weights / np.abs(eigenvalues).max())
