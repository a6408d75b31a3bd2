"""Beam search, for a batch of articles at once."""

from typing import NamedTuple

import torch
from torch import Tensor

from lib.hred.batches import PAD, START, STOP, UNKNOWN, Batch
from lib.hred.decoder import State
from lib.hred.network import HRED
from lib.hred.settings import Decoding
from lib.progress import report

GROUP = 64  # words whose best is found together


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
    extra += -(len(network.embeddings) + extra) % GROUP
    least = (source != PAD).sum(1).clamp(max=max(1, decoding.min_length))  # never forced to outgrow its article
    searching = list(range(len(source)))
    finished: list[list[Summary]] = [[] for _ in searching]
    words, totals = torch.full_like(source[:, :1, None], START), torch.zeros_like(memory.padding[..., 0])

    for length in range(decoding.max_length + 1):
        report("Searching", length, decoding.max_length)
        steps, state = network.step(words, source, state, memory)
        P = network.distribution(steps, source, extra)
        _forbid(P, words, length < least, decoding)
        scores, parents, chosen = _best_continuations(P, totals, 2 * width)

        # Going down the ranking, a candidate that stops counts until the beam is full of those that go on.
        going = (chosen != STOP) & scores.isfinite()
        stopping = (chosen == STOP) & scores.isfinite() & (going.cumsum(1) < width)
        at = stopping.nonzero(as_tuple=True)
        for row, *summary in zip(
            at[0].tolist(), scores[at].tolist(), words[at[0], parents[at], 1:].tolist(), strict=True
        ):
            finished[searching[row]].append(Summary(*summary))
        alive = going.any(1).tolist() if length < decoding.max_length else [False] * len(searching)
        for row, article in enumerate(searching):
            if not alive[row] and not finished[article]:
                finished[article].append(Summary(0, words[row, 0, 1:].tolist()))

        totals, kept = scores.masked_fill(~going, -torch.inf).topk(min(width, scores.shape[1]), 1)
        beams = torch.arange(len(kept), device=kept.device)[:, None], parents.gather(1, kept)
        words = torch.cat([words[beams], chosen.gather(1, kept)[..., None]], 2)
        state = State(*(part[beams] for part in state))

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
    P[..., PAD] = P[..., START] = 0
    P[..., STOP] *= ~too_short[:, None]
    if decoding.ban_unknown:
        P[..., UNKNOWN] = 0
    if decoding.block_trigrams and words.shape[2] > 2:
        seen = (words[..., :-2] == words[..., -2:-1]) & (words[..., 1:-1] == words[..., -1:])
        P.scatter_(2, torch.where(seen, words[..., 2:], PAD), 0)


def _best_continuations(P: Tensor, totals: Tensor, count: int) -> tuple[Tensor, Tensor, Tensor]:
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
