"""log softmax(output · embeddingsᵀ + bias) at the target words alone: the costliest step of training."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import linear, log_softmax

BLOCK = 2**20  # scores held at a time, so that each pass over them finds them in the processor's cache


def target_log_softmax(output: Tensor, table: Tensor, bias: Tensor, target: Tensor) -> Tensor:
    """(n,), for outputs (n, E), a table (V, E), its bias (V,) and targets (n,)."""
    if output.device.type != "cpu":
        return log_softmax(linear(output, table, bias), 1).gather(1, target[:, None])[:, 0]
    # The bias rides in the matrix product as one more column.
    output, table = torch.cat([output, torch.ones_like(output[:, :1])], 1), torch.cat([table, bias[:, None]], 1)
    return (output * table[target]).sum(1) - _LogSumExp.apply(output, table, torch.is_grad_enabled())


class _LogSumExp(torch.autograd.Function):
    """logsumexp(A Bᵀ) by rows. Autograd would make four arrays the size of A Bᵀ; this makes one, P = its softmax."""

    @staticmethod
    def forward(context: Any, A: Tensor, B: Tensor, keep: bool) -> Tensor:
        context.blocks, found = [], []
        for part in A.split(max(64, BLOCK // len(B))):
            P = part @ B.T
            top = P.amax(1)
            torch.softmax(P, 1, out=P)  # type: ignore[call-overload]
            found.append(top - P.amax(1).log())
            context.blocks += [P] if keep else []
        context.save_for_backward(A, B)
        return torch.cat(found)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        (A, B), g = context.saved_tensors, gradients[0][:, None]
        for_A, for_B = [], torch.zeros_like(B)
        for P, weighted in zip(context.blocks, (g * A).split(len(context.blocks[0])), strict=True):
            for_A.append(P @ B)
            for_B.addmm_(P.T, weighted)
        return g * torch.cat(for_A), for_B, None
