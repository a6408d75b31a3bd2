"""Beam search, for a batch of articles at once."""

from typing import NamedTuple

import torch
from torch import Tensor

from lib.hred import fast
from lib.hred.batches import PAD, START, STOP, UNKNOWN, Batch
from lib.hred.decoder import State
from lib.hred.network import HRED
from lib.hred.settings import Decoding
from lib.progress import report


class Summary(NamedTuple):
    log_p: float
    ids: list[int]

    def score(self, length_penalty: float) -> float:
        return self.log_p / (len(self.ids) + 2) ** length_penalty  # START and STOP count


@torch.no_grad()
def beam_search(network: HRED, batch: Batch, decoding: Decoding) -> list[list[int]]:
    """The ids of each article's best summary, without STOP.

    An article is done at `beam_size` finished summaries, unless an open one is more probable than them all:
    a confident model fills the rest of its beam with poor ones that end early. If none ends, the best open one wins.
    """
    width, source = decoding.beam_size, batch.source
    memory, state = network.read(batch)
    extra = max(map(len, batch.extra))
    extra += -(len(network.embeddings) + extra) % fast.GROUP  # so that the words fall into whole groups
    least = (source != PAD).sum(1).clamp(max=max(1, decoding.min_length))  # never forced to outgrow its article
    searching = list(range(len(source)))
    finished: list[list[Summary]] = [[] for _ in searching]
    words = torch.full_like(source[:, :1, None], START)  # the open summaries (B, Q, length); at first Q is 1
    totals = torch.zeros_like(memory.padding[..., 0])  # their log-probabilities (B, Q)

    for length in range(decoding.max_length + 1):
        report("Searching", length, decoding.max_length)
        steps, state = network.step(words, source, state, memory)
        P = network.distribution(steps, source, extra)
        _forbid(P, words, length < least, decoding)
        scores, parents, chosen = fast.best_candidates(P, totals, 2 * width)

        # Going down the ranking, a candidate that stops counts until the beam is full of those that go on.
        going = (chosen != STOP) & scores.isfinite()
        stopping = (chosen == STOP) & scores.isfinite() & (going.cumsum(1) < width)
        owners = stopping.nonzero()[:, 0]
        stopped = map(Summary, scores[stopping].tolist(), words[owners, parents[stopping], 1:].tolist())
        for row, summary in zip(owners.tolist(), stopped, strict=True):
            finished[searching[row]].append(summary)
        alive = going.any(1).tolist() if length < decoding.max_length else [False] * len(searching)
        for row, article in enumerate(searching):
            if not alive[row] and not finished[article]:
                finished[article].append(Summary(0, words[row, 0, 1:].tolist()))

        # The best that go on are the next beam.
        totals, kept = scores.masked_fill(~going, -torch.inf).topk(min(width, scores.shape[1]), 1)
        beams = torch.arange(len(kept), device=kept.device)[:, None], parents.gather(1, kept)
        words = torch.cat([words[beams], chosen.gather(1, kept)[..., None]], 2)
        state = State(*(part[beams] for part in state))

        # Articles that are done leave the batch.
        rivals = zip(totals[:, 0].tolist(), (finished[article] for article in searching), strict=True)
        undecided = [len(done) < width or best > max(done).log_p for best, done in rivals]
        rows = [row for row in range(len(searching)) if alive[row] and undecided[row]]
        if not rows:
            break
        if len(rows) < len(searching):
            searching, left = [searching[row] for row in rows], torch.tensor(rows, device=source.device)
            words, totals, source, least = (part[left] for part in (words, totals, source, least))
            state, memory = State(*(part[left] for part in state)), memory.select(left)
    return [max(found, key=lambda summary: summary.score(decoding.length_penalty)).ids for found in finished]


def _forbid(P: Tensor, words: Tensor, too_short: Tensor, decoding: Decoding) -> None:
    """Set P to 0 for the words that may not come next."""
    P[..., PAD] = P[..., START] = 0
    P[..., STOP].masked_fill_(too_short[:, None], 0)
    if decoding.ban_unknown:
        P[..., UNKNOWN] = 0
    if decoding.block_trigrams and words.shape[2] > 2:
        first, second, third = words[..., :-2], words[..., 1:-1], words[..., 2:]  # of each trigram so far
        begun_again = (first == words[..., -2:-1]) & (second == words[..., -1:])
        P.scatter_(2, torch.where(begun_again, third, PAD), 0)
