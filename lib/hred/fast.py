"""The steps that take the time, written for speed. The tests hold each to its plain form.

read_sentences    equation 1 of `encoders.py`
read_documents    equation 2, with `run_lstms`
log_p_vocab       a log-softmax over the vocabulary, taken at the target words
best_candidates   a sort of all words of all beams
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear, logsigmoid, pad

from lib.support.devices import to_device

BLOCK = 2**22  # scores in one array on a CPU; larger arrays are fetched from the system anew at every update
GROUP = 64  # words whose best is found together


def read_sentences(ahead: nn.LSTM, behind: nn.LSTM, embedded: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor]:
    """Each direction reads its padding last, which is exact and lets torch use its fused LSTM."""
    B, K, _ = embedded.shape
    first = np.arange(B)[:, None] * K + lengths.cumsum(1) - lengths  # places among the B x K words
    last = first + lengths - 1
    groups = _of_like_length(lengths.ravel(), at_once=embedded.is_cuda)
    forwards, forward_ends = _read_one_way(ahead, embedded, lengths.ravel(), groups, first.ravel(), +1)
    backwards, backward_ends = _read_one_way(behind, embedded, lengths.ravel(), groups, last.ravel(), -1)
    words, vectors = torch.cat([forwards, backwards], 1), torch.cat([forward_ends, backward_ends], 1)
    return words.view(B, K, -1), vectors.view(*lengths.shape, -1)


def _of_like_length(lengths: np.ndarray, at_once: bool) -> list[np.ndarray]:
    """Groups of sentences. Padding costs a processor more than another call does; on a GPU it is the reverse."""
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    groups = []
    while len(order):
        longest, size = lengths[order[0]], len(order)
        if longest > 12 and not at_once:
            size = max(8, np.sum(lengths[order] > 0.7 * longest))
        groups.append(order[:size])
        order = order[size:]
    return groups


def _read_one_way(
    lstm: nn.LSTM, embedded: Tensor, lengths: np.ndarray, groups: list[np.ndarray], begin: np.ndarray, step: int
) -> tuple[Tensor, Tensor]:
    """Read each sentence from `begin` in steps of ±1. Returns the state at each word, and each sentence's last."""
    words, device = embedded.flatten(0, 1), embedded.device
    reads, state_of, done = [], np.zeros(len(words), np.int64), 0
    for group in groups:
        time = np.arange(lengths[group[0]])[:, None]
        is_real, places = time < lengths[group], begin[group] + step * time
        state_of[places[is_real]] = done + np.flatnonzero(is_real)
        reads.append(places % len(words))  # padding reads whatever comes next, and nothing reads its states
        done += is_real.size
    inputs = words.index_select(0, to_device(np.concatenate(reads, None), device)).split([read.size for read in reads])
    states = torch.cat([lstm(x.view(*read.shape, -1))[0].flatten(0, 1) for x, read in zip(inputs, reads, strict=True)])
    ends = state_of[(begin + step * (lengths - 1)) % len(words)]
    wanted = states.index_select(0, to_device(np.append(state_of, ends), device))
    at_words, at_ends = wanted.split([len(words), len(ends)])
    return at_words, at_ends


def read_documents(
    run: Callable[[Tensor, Tensor], tuple[Tensor, Tensor | None]], vectors: Tensor, counts: np.ndarray
) -> tuple[Tensor, Tensor]:
    """Both directions side by side, each given the sentences in its own order with the padding last.

    `run` takes those (2, B, M, inputs) and which are real (B, M, 1). It returns the states (2, B, M, H), and the last
    cell states (2, B, H) if it has any.
    """
    (B, M, _), device = vectors.shape, vectors.device
    rows, mirror = torch.arange(B, device=device), to_device((counts[:, None] - 1 - np.arange(M)) % M, device)
    both = torch.stack([vectors, vectors[rows[:, None], mirror]])
    states, cells = run(both, to_device(np.arange(M)[:, None] < counts[:, None, None], device))
    h = states[:, rows, mirror[:, 0]]
    final = torch.cat([*h, *(h if cells is None else cells)], 1)
    return torch.cat([states[0], states[1][rows[:, None], mirror]], 2), final


def run_lstms(ahead: nn.LSTM, behind: nn.LSTM, both: Tensor, is_real: Tensor) -> tuple[Tensor, Tensor]:
    """The fused LSTM gives c only after the padding, so it is worked out again: c = Σ_m i_m g_m Π_(n>m) f_n."""
    states, gates = [], []
    for lstm, x in zip((ahead, behind), both, strict=True):
        states.append(lstm(x)[0])
        W_x, W_h, b_x, b_h = lstm.parameters()
        gates.append(linear(x, W_x, b_x) + linear(pad(states[-1], (0, 0, 1, -1)), W_h, b_h))
    i, f, g, _ = torch.stack(gates).chunk(4, 3)
    log_forget = (logsigmoid(f) * is_real).cumsum(2)
    cells = (i.sigmoid() * g.tanh() * is_real * (log_forget[:, :, -1:] - log_forget).exp()).sum(2)
    return torch.stack(states), cells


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


def best_candidates(P: Tensor, totals: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
    """The summed log-probabilities, beams and words of each article's `count` best, in order.

    The best words lie in the best groups of words, and a group's maximum is far cheaper than a sort.
    """
    groups = P.view(len(P), -1, GROUP)
    per_beam = groups.shape[1] // P.shape[1]
    best = (groups.amax(2).log().view(len(P), -1, per_beam) + totals[..., None]).flatten(1)
    top = best.topk(min(count, best.shape[1]), 1).indices
    rows = torch.arange(len(P), device=P.device)[:, None]
    inside = (groups[rows, top].log() + totals.gather(1, top // per_beam)[..., None]).flatten(1)
    scores, places = inside.topk(min(count, inside.shape[1]), 1)
    group = top.gather(1, places // GROUP)
    return scores, group // per_beam, group % per_beam * GROUP + places % GROUP
