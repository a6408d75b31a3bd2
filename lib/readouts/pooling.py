"""From many vectors to one: over a text's tokens, and over the two texts of a pair."""

import torch
from torch import Tensor


def pool(states: Tensor, mask: Tensor, pooling: str) -> Tensor:
    """The "final", "mean" or "max" of states (B, T, N) where `mask` (B, T) is true; zeros if it nowhere is."""
    lengths = mask.sum(1, keepdim=True)
    if pooling == "final":
        pooled = states[torch.arange(len(states), device=states.device), lengths[:, 0] - 1]
    elif pooling == "mean":
        pooled = (states * mask[..., None]).sum(1) / lengths.clamp(min=1)
    else:
        pooled = states.masked_fill(~mask[..., None], -torch.inf).max(1).values
    return torch.where(lengths > 0, pooled, 0)


def pair_features(premise: Tensor, hypothesis: Tensor, product: bool = False) -> Tensor:
    """The paper's [p; h; |p - h|], and p * h if asked."""
    parts = [premise, hypothesis, (premise - hypothesis).abs()]
    return torch.cat([*parts, premise * hypothesis] if product else parts, dim=-1)
