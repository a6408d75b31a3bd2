"""The reservoir's update, as its equation, and its weights. It takes NumPy arrays, or torch tensors on any device."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lib.reservoirs.topologies import Wiring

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

    @property
    def is_rings(self) -> bool:
        weights, sources = self.wiring
        return sources is not None and sources.shape[1] == 1 and bool((weights == 1).all())

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {
            "input_weights": self.input_weights,
            "bias": self.bias,
            "leak": self.leak,
            "start": self.start,
        }
        arrays |= {name: array for name, array in self.wiring._asdict().items() if array is not None}
        return arrays | {"spectral_radius": np.array([self.spectral_radius])}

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


def steps(reservoir: Reservoir, inputs: Array, initial: Array | None = None) -> Iterator[Array]:
    """Yield x(1), ..., x(T), for one text (T, D) or a batch (B, T, D), from `initial` or the reservoir's own x(0)."""
    W_in, b, a = (_like(inputs, weights) for weights in (reservoir.input_weights, reservoir.bias, reservoir.leak))
    W = reservoir.wiring.as_function(inputs)
    x = _like(inputs, reservoir.start) if initial is None else initial
    if inputs.ndim == 3 and x.ndim == 1:
        x = x[None]
    for u in inputs.swapaxes(0, -2):
        x = step(x, u @ W_in.mT + b, W(x), reservoir.spectral_radius, a)
        yield x


def states(reservoir: Reservoir, inputs: Array, initial: Array | None = None) -> Array:
    """All the steps: (T, N) for one text, and (B, T, N) for a batch."""
    all_steps = list(steps(reservoir, inputs, initial))
    if not all_steps:
        return _like(inputs, np.zeros((*inputs.shape[:-1], reservoir.size)))
    if isinstance(inputs, np.ndarray):
        return np.stack(all_steps, -2)
    import torch

    return torch.stack(all_steps, -2)


def tanh(x: Array) -> Array:
    return np.tanh(x) if isinstance(x, np.ndarray) else x.tanh()


def _like(inputs: Array, weights: np.ndarray) -> Array:
    """The weights as the inputs' kind of array, with their precision and on their device."""
    return weights.astype(inputs.dtype, copy=False) if isinstance(inputs, np.ndarray) else inputs.new_tensor(weights)
