"""From many vectors to one: over a text's tokens, and over the two texts of a pair."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor

# From one text's states (T, N) to its features (N,).
POOLINGS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "final": lambda states: states[-1],
    "mean": lambda states: states.mean(0),
    "max": lambda states: states.max(0),
}


def pool(states: "Tensor", mask: "Tensor", pooling: str) -> "Tensor":
    """`POOLINGS` for a padded batch (B, T, N), over the places where `mask` (B, T) is true; zeros if it nowhere is."""
    import torch

    lengths = mask.sum(1, keepdim=True)
    if pooling == "final":
        pooled = states[torch.arange(len(states), device=states.device), lengths[:, 0] - 1]
    elif pooling == "mean":
        pooled = (states * mask[..., None]).sum(1) / lengths.clamp(min=1)
    else:
        pooled = states.masked_fill(~mask[..., None], -torch.inf).max(1).values
    return torch.where(lengths > 0, pooled, 0)


def pair_features(premise: Any, hypothesis: Any, product: bool = False) -> Any:
    """The paper's [p; h; |p - h|], and p * h if asked, for NumPy arrays or torch tensors."""
    parts = [premise, hypothesis, abs(premise - hypothesis)]
    if product:
        parts.append(premise * hypothesis)
    if isinstance(premise, np.ndarray):
        return np.concatenate(parts, -1)
    import torch

    return torch.cat(parts, -1)
