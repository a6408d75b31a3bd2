"""Beam search, for a batch of articles at once."""

from typing import NamedTuple

import torch
from torch import Tensor

from lib.hred.attention import Memory
from lib.hred.batches import PAD, START, STOP, UNKNOWN, Batch
from lib.hred.decoder import State
from lib.hred.network import HRED
from lib.hred.settings import Decoding
from lib.progress import report


class Summary(NamedTuple):
    log_p: float
    ids: list[int]


@torch.no_grad()
def beam_search(network: HRED, batch: Batch, decoding: Decoding) -> list[list[int]]:
    """The ids of each article's best summary, without STOP.

    An article is done at `beam_size` finished summaries, unless an open one is more probable than them all:
    a confident model fills the rest of its beam with poor ones that end early. If none ends, the best open one wins.
    """
    width = decoding.beam_size
    memory, state = network.read(batch)
    extra = max(map(len, batch.extra))
    finished: list[list[Summary]] = [[] for _ in batch.extra]
    searching = finished  # the lists of the articles that are still in the batch
    written = torch.full_like(batch.source[:, :1, None], START)  # the open summaries (B, Q, length); at first Q is 1
    totals = torch.zeros_like(memory.padding[..., 0])  # their log-probabilities (B, Q)

    for length in range(decoding.max_length + 1):
        report("Searching", length, decoding.max_length)
        steps, state = network.step(written, state, memory)
        P = network.distribution(steps, memory.source, extra)
        _forbid(P, written, memory.source, length, decoding)

        # The next beam is the best that go on. A summary also stops here, if that is likelier than the worst of them.
        stopped = totals + P[..., STOP].log()
        P[..., STOP] = 0
        chances, words = _best(P, width)  # of each open summary
        totals, places = _best((totals[..., None] + chances.log()).flatten(1), width)
        for row, beam in (stopped > totals[:, -1:]).nonzero().tolist():
            searching[row].append(Summary(stopped[row, beam].item(), written[row, beam, 1:].tolist()))

        open_rows = []
        for row, (summaries, best_open) in enumerate(zip(searching, totals[:, 0].tolist(), strict=True)):
            if length < decoding.max_length and best_open > -torch.inf:
                if len(summaries) < width or best_open > max(summaries).log_p:
                    open_rows.append(row)
            elif not summaries:
                summaries.append(Summary(0, written[row, 0, 1:].tolist()))
        if not open_rows:
            break

        # Articles that are done leave the batch.
        rows = places.new_tensor(open_rows)
        if len(rows) < len(searching):
            searching, totals = [searching[row] for row in open_rows], totals[rows]
            memory = Memory._make(part[rows] for part in memory)
        beams = rows[:, None], places[rows] // words.shape[2]
        written = torch.cat([written[beams], words.flatten(1).gather(1, places)[rows, :, None]], 2)
        state = State._make(part[beams] for part in state)

    def score(summary: Summary) -> float:
        return summary.log_p / (len(summary.ids) + 2) ** decoding.length_penalty  # START and STOP count

    return [max(summaries, key=score).ids for summaries in finished]


def _best(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    return values.topk(min(count, values.shape[-1]))


def _forbid(P: Tensor, written: Tensor, source: Tensor, length: int, decoding: Decoding) -> None:
    """Set P to 0 for the words that may not come next."""
    P[..., PAD] = P[..., START] = 0
    if length < max(1, decoding.min_length):  # but no summary is forced to outgrow its article
        P[..., STOP] *= (source != PAD).sum(1, keepdim=True) <= length
    if decoding.ban_unknown:
        P[..., UNKNOWN] = 0
    if decoding.block_trigrams and length >= 2:
        first, second, third = written.unfold(2, 3, 1).unbind(3)  # of each trigram so far
        is_begun_again = (first == written[..., -2:-1]) & (second == written[..., -1:])
        P.scatter_(2, third.where(is_begun_again, PAD), 0)
