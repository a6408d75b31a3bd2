"""The softmax over the vocabulary, which is the costliest step of training, with its gradient written out.

log P(y) = s_y - log Σ_v exp(s_v),   s = E o + b,   and so   ∂ log P(y) / ∂s = onehot(y) - P.

Autograd would build that difference in several passes over a (words, V) array. Here P goes straight into products.
"""

from typing import Any

import torch
from torch import Tensor

BLOCK = 2**22  # scores in one array on a CPU; larger arrays are fetched from the system anew at every update


def log_p_vocab(outputs: Tensor, embeddings: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
    """log P of each target (N,), for the decoder's outputs (N, E), the embeddings (V, E) and their bias (V,)."""
    rows = len(targets) if outputs.is_cuda else max(64, BLOCK // len(embeddings))
    blocks = zip(outputs.split(rows), targets.split(rows), strict=True)
    return torch.cat([_LogP.apply(block, embeddings, bias, own) for block, own in blocks])


class _LogP(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, outputs: Tensor, embeddings: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
        scores = torch.addmm(bias, outputs, embeddings.T)
        below_best = scores.gather(1, targets[:, None])[:, 0] - scores.amax(1)
        p = torch.softmax(scores, 1, out=scores)
        context.save_for_backward(outputs, embeddings, targets, p)
        return below_best + p.amax(1).log()  # by way of the likeliest word, whose P cannot underflow

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor | None, Tensor, None]:
        (outputs, embeddings, targets, p), (weight,) = context.saved_tensors, gradients
        weighted = weight[:, None] * outputs
        return (
            weight[:, None] * (embeddings[targets] - p @ embeddings),
            (p.T @ -weighted).index_add_(0, targets, weighted) if context.needs_input_grad[1] else None,
            (-weight @ p).index_add_(0, targets, weight),
            None,
        )
