"""From many vectors to one: over a text's tokens, and over the two texts of a pair."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numba.extending import register_jitable

from lib.progress import track
from lib.support.compiled import compiled
from lib.text import EmbeddedTexts

if TYPE_CHECKING:
    from torch import Tensor

FINAL, MEAN, MAX = range(3)
POOLINGS = {"final": FINAL, "mean": MEAN, "max": MAX}


@register_jitable
def pool_step(pooling: int, pooled: Any, x: Any, t: int) -> Any:
    """One unit's pooled value after token t, counted from 1, from its value before and its state x."""
    if pooling == FINAL or t == 1:
        return x
    if pooling == MEAN:
        return pooled + (x - pooled) * np.float32(1 / t)
    return max(pooled, x)


@register_jitable
def pool_units(pooling: int, pooled: np.ndarray, x: np.ndarray, t: int) -> None:
    for unit in range(len(x)):
        pooled[unit] = pool_step(pooling, pooled[unit], x[unit], t)


def pool_states(states: np.ndarray, pooling: str) -> np.ndarray:
    """From one text's states (T, N) to its features (N,)."""
    return _pool_states(np.ascontiguousarray(states, np.float32), POOLINGS[pooling])


@compiled()
def _pool_states(states: np.ndarray, pooling: int) -> np.ndarray:
    pooled = np.zeros(states.shape[1], np.float32)
    for t in range(len(states)):
        pool_units(pooling, pooled, states[t], t + 1)
    return pooled


def pool_batch(states: "Tensor", mask: "Tensor", pooling: str) -> "Tensor":
    """The same on torch, which can learn through it: (B, T, N) to (B, N), over the places where `mask` is true."""
    import torch

    lengths = mask.sum(1, keepdim=True)
    if pooling == "final":
        pooled = states[torch.arange(len(states), device=states.device), lengths[:, 0] - 1]
    elif pooling == "mean":
        pooled = (states * mask[..., None]).sum(1) / lengths.clamp(min=1)
    else:
        pooled = states.masked_fill(~mask[..., None], -torch.inf).max(1).values
    return torch.where(lengths > 0, pooled, 0)


def pool_batches(out: np.ndarray, texts: EmbeddedTexts, layer: Callable, pooling: str, device: str) -> None:
    """Write each text's pooled states to its row of `out`. `layer` takes torch's (B, T, D) to (B, T, N)."""
    padded = texts.padder(device)
    for rows in track(texts.batches(256, 4000, widest=out.shape[1]), "Encoding"):
        inputs, mask = padded(rows)
        out[rows] = pool_batch(layer(inputs), mask, pooling).cpu().numpy()


def pair_features(premise: Any, hypothesis: Any, product: bool) -> list[Any]:
    """The parts of the paper's [p; h; |p - h|], and p * h if asked, for NumPy arrays or torch tensors."""
    parts = [premise, hypothesis, abs(premise - hypothesis)]
    return [*parts, premise * hypothesis] if product else parts
