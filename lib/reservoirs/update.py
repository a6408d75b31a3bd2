"""The reservoir's update, as its equation. It takes NumPy arrays, or torch tensors on any device."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from lib.reservoirs.weights import Reservoir

Array = Any  # a NumPy array or a torch tensor


def step(x: Array, u: Array, W_in: Array, b: Array, rho: float, W: Callable[[Array], Array], a: Array) -> Array:
    """x(t), from the state x(t-1) and the input u(t). `W` multiplies a state by the recurrent matrix."""
    return (1 - a) * x + a * tanh(u @ W_in.mT + b + rho * W(x))


def steps(reservoir: "Reservoir", inputs: Array, initial: Array | None = None) -> Iterator[Array]:
    """Yield x(1), ..., x(T), for one text (T, D) or a batch (B, T, D), from `initial` or the reservoir's own x(0)."""
    W_in, b, a = (_like(inputs, weights) for weights in (reservoir.input_weights, reservoir.bias, reservoir.leak))
    W = reservoir.wiring.as_function(inputs)
    x = _like(inputs, reservoir.start) if initial is None else initial
    if inputs.ndim == 3 and x.ndim == 1:
        x = x[None]
    for u in inputs.swapaxes(0, -2):
        x = step(x, u, W_in, b, reservoir.spectral_radius, W, a)
        yield x


def states(reservoir: "Reservoir", inputs: Array, initial: Array | None = None) -> Array:
    """All the steps: (T, N) for one text, and (B, T, N) for a batch."""
    found = list(steps(reservoir, inputs, initial))
    if not found:
        return _like(inputs, np.zeros((*inputs.shape[:-1], reservoir.size)))
    if isinstance(inputs, np.ndarray):
        return np.stack(found, -2)
    import torch

    return torch.stack(found, -2)


def tanh(x: Array) -> Array:
    return np.tanh(x) if isinstance(x, np.ndarray) else x.tanh()


def _like(inputs: Array, weights: np.ndarray) -> Array:
    """The weights as the inputs' kind of array, with their precision and on their device."""
    return weights.astype(inputs.dtype, copy=False) if isinstance(inputs, np.ndarray) else inputs.new_tensor(weights)
