"""How a summary came about, word by word."""

from dataclasses import dataclass

import numpy as np
import torch

from lib.hred.attention import coverage_of
from lib.hred.batches import Batch
from lib.hred.network import HRED
from lib.text.words import as_typed, sentences, spaced


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """A summary of T words of an article of K words in M sentences. Attention alone explains nothing.

    Attributes
    ----------
    words, source : the summary's and the article's words, each with the space or line break before it
    sentence_of : (K,) the sentence of each word of the article
    word_attention : (T, K) beta
    sentence_attention : (T, M) gamma
    attention : (T, K) alpha, the two combined by equation 3
    coverage : (T, K) the sum of alpha over the earlier steps
    copy_probability : (T,) 1 - p_gen, before the word was chosen
    copied : (T,) the share of the chosen word's probability that came from copying
    cut : whether the article went on past what was read
    """

    words: list[str]
    source: list[str]
    sentence_of: np.ndarray
    word_attention: np.ndarray
    sentence_attention: np.ndarray
    attention: np.ndarray
    coverage: np.ndarray
    copy_probability: np.ndarray
    copied: np.ndarray
    cut: bool

    @property
    def summary(self) -> str:
        return "".join(self.words)

    @property
    def jumps(self) -> dict[int, tuple[int, int]]:
        """Each word at which copying moves to another place in the article: the last place, and the new one."""
        words, source = (np.array([word.strip().lower() for word in own]) for own in (self.words, self.source))
        spans = np.zeros((len(words) + 1, len(source) + 1))  # how many words match from here on, in both texts
        for t in reversed(range(len(words))):
            spans[t, :-1] = (words[t] == source) * (1 + spans[t + 1, 1:])
        found, place, step = {}, -1, 0  # the place last copied from, and the step that did so
        for t, word in enumerate(words):
            # Words that were generated in between may stand in for as many of the article's.
            onwards = np.flatnonzero(spans[t, place + 1 : place + 1 + t - step])
            if place >= 0 and len(onwards):
                place, step = place + 1 + int(onwards[0]), t
            elif self.copied[t] >= 0.5 and any(map(str.isalnum, word)):
                new = int((spans[t, :-1] + self.attention[t]).argmax())  # attention decides between equal matches
                if place >= 0:
                    found[t] = place, new
                place, step = new, t
        return found

    def __repr__(self) -> str:
        return f"Trace({self.summary!r})"


@torch.no_grad()
def traces(network: HRED, batch: Batch, words: list[list[str]], articles: list[str], cut: np.ndarray) -> list[Trace]:
    """The batch's targets are the summaries that were found. Reading them back repeats the search's own steps."""
    log_p, steps = network(batch)
    copying = (-steps.gate).sigmoid()
    copied = (copying * network.pointed(steps, batch) / log_p.exp()).nan_to_num().clamp(max=1)
    found = []
    for row, (article, lengths) in enumerate(zip(articles, batch.sentence_lengths, strict=True)):
        T, K, M = len(words[row]), lengths.sum(), np.count_nonzero(lengths)
        parts = {
            "sentence_of": batch.sentence_of[row, :K],
            "word_attention": steps.word_scores[row, :T, :K].softmax(1),
            "sentence_attention": steps.sentence_scores[row, :T, :M].softmax(1),
            "attention": steps.alpha[row, :T, :K],
            "coverage": coverage_of(steps.alpha[row : row + 1])[0, :T, :K],
            "copy_probability": copying[row, :T],
            "copied": copied[row, :T],
        }
        source = as_typed((token for sentence in sentences(article, K) for token in sentence), article)
        arrays = {name: part.cpu().numpy().copy() for name, part in parts.items()}
        found.append(Trace(words[row], source, cut=bool(cut[row]), **arrays))
    return found


def most_attended(article: list[str], trace: Trace, max_length: int) -> str:
    """The sentences with the most attention for each token, a line each, in the article's order.

    They are taken until they are as long as the decoder's summary. Only the first may pass `max_length`.
    """
    tokens_read = len(trace.source)
    lengths = np.array([len(spaced(sentence).split()) for sentence in article[:tokens_read]])
    sentence_of = np.repeat(np.arange(len(lengths)), lengths)[:tokens_read]
    attention = np.bincount(sentence_of, trace.attention.sum(0) / lengths[sentence_of])
    ranking = np.argsort(-attention)
    totals = lengths[ranking].cumsum()
    count = min(1 + np.sum(totals < len(trace.words)), np.sum(totals <= max_length))
    return "\n".join(article[number] for number in sorted(ranking[: max(1, count)]))
