"""The two steps that take the time, written for speed. The tests hold each to its plain form.

read_both_ways    equations 1 and 2 of `encoders.py`, for all the sentences of a batch
log_p_vocab       a log-softmax over the vocabulary, taken at the target words
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lib.support.devices import to_device

BLOCK = 2**22  # scores in one array on a CPU; larger arrays are fetched from the system anew at every update
LENGTH_CLASSES = (1, 13, 21, 31, 46, 100)  # the fewest words in each class of sentences that are read together
Layer = Callable[[Tensor], Tensor]  # from a group of sequences to a state for each of their items


def read_both_ways(ahead: Layer, behind: Layer, inputs: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor]:
    """Both directions' states at each word (B, K, 2H), and at the end of each sentence (B, M, 2H).

    A layer takes (time, sentences, features). It reads the padding last, which is exact and suits torch's fused LSTM.
    """
    # Padding costs a processor more than another call does, unless there are few sequences. On a GPU it is the reverse.
    classes = np.digitize(lengths, [1] if inputs.is_cuda or lengths.shape[1] == 1 else LENGTH_CLASSES)
    first = first_places(lengths, inputs.shape[1])
    last = first + lengths - 1
    states, ends = [], []
    for layer, start, end, step in (ahead, first, last, +1), (behind, last, first, -1):
        groups = []
        for length_class in set(classes.flat) - {0}:
            chosen = classes == length_class
            time = np.arange(lengths[chosen].max())[:, None]
            groups.append(np.where(time < lengths[chosen], start[chosen] + step * time, -1))
        states.append(read_groups(layer, inputs, groups))
        ends.append(_take(states[-1].flatten(0, 1), end))
    return torch.cat(states, -1), torch.cat(ends, -1)


def first_places(lengths: np.ndarray, K: int) -> np.ndarray:
    """Where each sentence starts among the B x K words of a batch."""
    return K * np.arange(len(lengths))[:, None] + lengths.cumsum(1) - lengths


def read_groups(layer: Layer, inputs: Tensor, groups: list[np.ndarray]) -> Tensor:
    """The layer's state for each word. A group is a table of places among the B x K words, with -1 for padding."""
    B, K, _ = inputs.shape
    places = np.concatenate(groups, None)
    pieces = _take(inputs.flatten(0, 1), places).split([group.size for group in groups])
    states = [layer(piece.unflatten(0, group.shape)).flatten(0, 1) for piece, group in zip(pieces, groups, strict=True)]
    state_of = np.zeros(B * K + 1, int)  # the padding goes to the last entry, which is dropped
    state_of[places] = np.arange(len(places))
    return _take(torch.cat(states), state_of[:-1].reshape(B, K))


def _take(values: Tensor, places: np.ndarray) -> Tensor:
    """values[places], with a far cheaper gradient. Padding may point outside, and gets any row."""
    return values.index_select(0, to_device(places.ravel() % len(values), values.device)).unflatten(0, places.shape)


def log_p_vocab(outputs: Tensor, embeddings: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
    """log P of each target (N,), for the decoder's outputs (N, E), the embeddings (V, E) and their bias (V,).

    This is the costliest step of training, so its gradient is written out:

        log P(y) = s_y - log Σ_v exp(s_v),   s = E o + b,   and so   ∂ log P(y) / ∂s = onehot(y) - P.

    Autograd would build that difference in several passes over a (N, V) array. Here P goes straight into products.
    """
    rows = len(targets) if outputs.is_cuda else max(64, BLOCK // len(embeddings))
    blocks = zip(outputs.split(rows), targets.split(rows), strict=True)
    return torch.cat([_LogP.apply(block, embeddings, bias, ids) for block, ids in blocks])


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
