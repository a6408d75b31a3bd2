"""The reservoir's update, as its equation, and its weights. It takes NumPy arrays, or torch tensors on any device."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

Array = Any  # a NumPy array, a torch tensor, or in a compiled kernel one unit's number


def step(x: Array, drive: Array, Wx: Array, rho: float, a: Array) -> Array:
    """x(t), from the state x(t-1), the drive W_in u(t) + b, and W x(t-1). The kernel in `fast.py` runs this too.

    The part that stays, (1 - a) x, is multiplied out: for the number 1 the kernel would turn to slow double precision.
    """
    return x - a * x + a * tanh(drive + rho * Wx)


def maximum_step(x: Array, drive: Array, Wz: Array, rho: float, k: Array) -> tuple[Array, Array]:
    """x(t) and z(t) of a `MaximumEncoder`. Its x starts at 0, and so is never below."""
    z = drive + rho * Wz
    return np.maximum(k * x, z), z


class Wiring(NamedTuple):
    """Unit i hears unit `sources[i, k]` with weight `weights[i, k]`; without sources, `weights` is W."""

    weights: np.ndarray  # float32 (N, K)
    sources: np.ndarray | None = None  # int64 (N, K)

    def matrix(self) -> Any:
        """W, as a NumPy array or a sparse one."""
        if self.sources is None:
            return self.weights
        size, fan_in = self.sources.shape
        starts = np.arange(size + 1) * fan_in
        return csr_array((self.weights.ravel(), self.sources.ravel(), starts), (size, size), copy=True)

    def dense(self) -> np.ndarray:
        return self.weights if self.sources is None else self.matrix().toarray()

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


@dataclass(frozen=True, eq=False)
class Reservoir:
    """The weights of x(t) = (1 - a) x(t-1) + a tanh(W_in u(t) + b + rho W x(t-1))."""

    input_weights: np.ndarray  # W_in (N, D)
    bias: np.ndarray  # b (N,)
    leak: np.ndarray  # a (N,)
    wiring: Wiring  # W, with spectral radius 1
    spectral_radius: float  # rho
    start: np.ndarray  # x(0) (N,)

    @property
    def size(self) -> int:
        return len(self.bias)

    def to_arrays(self) -> dict[str, np.ndarray]:
        parts = vars(self) | self.wiring._asdict()
        return {name: np.atleast_1d(part) for name, part in parts.items() if name != "wiring" and part is not None}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Reservoir":
        size, sources = len(arrays["bias"]), arrays.get("sources")
        # The compiled kernel does not check its indices.
        if any(len(arrays[name]) != size for name in arrays if name != "spectral_radius") or (
            sources is not None and not 0 <= sources.min() <= sources.max() < size
        ):
            raise ValueError("The reservoir's arrays do not fit together.")
        wiring, radius = Wiring(arrays["weights"], sources), arrays["spectral_radius"].item()
        return cls(arrays["input_weights"], arrays["bias"], arrays["leak"], wiring, radius, arrays["start"])


def steps(reservoir: Reservoir, inputs: Array) -> Iterator[Array]:
    """Yield x(1), ..., x(T), for one text (T, D) or a batch (B, T, D)."""
    arrays = reservoir.input_weights, reservoir.bias, reservoir.leak, reservoir.start
    W_in, b, a, x = (_like(inputs, array) for array in arrays)
    W = reservoir.wiring.as_function(inputs)
    if inputs.ndim == 3:
        x = x[None]
    for u in inputs.swapaxes(0, -2):
        x = step(x, u @ W_in.mT + b, W(x), reservoir.spectral_radius, a)
        yield x


def states(reservoir: Reservoir, inputs: Array) -> Array:
    """All the steps: (T, N) for one text, and (B, T, N) for a batch."""
    all_steps = list(steps(reservoir, inputs))
    if isinstance(inputs, np.ndarray):
        return np.stack(all_steps, -2) if all_steps else np.empty((0, reservoir.size))
    import torch

    return torch.stack(all_steps, -2)


def tanh(x: Array) -> Array:
    return np.tanh(x) if isinstance(x, np.ndarray) else x.tanh()


def _like(inputs: Array, weights: np.ndarray) -> Array:
    """The weights as the inputs' kind of array, with their precision and on their device."""
    return weights.astype(inputs.dtype, copy=False) if isinstance(inputs, np.ndarray) else inputs.new_tensor(weights)
