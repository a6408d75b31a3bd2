"""From tokens to tensors: the vocabulary, each article's extra words, and batches of like length."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from torch import Tensor

from lib.support.devices import to_device
from lib.text.tokenised import Tokenised

SPECIAL = ["<pad>", "<unk>", "<start>", "<stop>"]
PAD, UNKNOWN, START, STOP = range(4)
POOL = 32  # batches that are sorted by length together


def most_frequent(texts: Tokenised, size: int) -> list[str]:
    counts = np.zeros(len(texts.words), int)
    np.add.at(counts, texts.numbers, 1)  # np.bincount would copy the whole corpus
    return SPECIAL + [texts.words[number] for number in np.argsort(-counts, kind="stable")[: size - len(SPECIAL)]]


class Batch(NamedTuple):
    """An id of V + x stands for the article's word `extra[b][x]`, which is outside the vocabulary."""

    source: Tensor  # (B, K) ids
    sentence_of: Tensor  # (B, K)
    target: Tensor  # (B, T) ids, ending in STOP unless the summary was cut
    steps: Tensor  # where in the flattened targets there is no padding
    sentence_lengths: np.ndarray  # (B, M), 0 on padding
    extra: Sequence[list[str]]


class Examples:
    """Tokenised texts, seen through a model's vocabulary."""

    def __init__(self, texts: Tokenised, vocabulary: list[str], copying: bool) -> None:
        id_of = {word: number for number, word in enumerate(vocabulary)}
        self.texts, self.vocabulary, self.copying = texts, vocabulary, copying
        self.ids = np.array([id_of.get(word, UNKNOWN) for word in texts.words])
        self.usable = np.flatnonzero(texts.lengths.all(1))

    def batch(self, rows: Any, device: str = "cpu", targets: Sequence[list[int]] | None = None) -> Batch:
        """`targets` take the place of the true summaries."""
        sources, sentence_of, summaries, extra = zip(*map(self._example, rows), strict=True)
        target = padded(targets or summaries)
        arrays = padded(sources), padded(sentence_of), target, np.flatnonzero(target)
        sentence_lengths = padded(list(map(np.bincount, sentence_of)))
        return Batch._make([*(to_device(values, device) for values in arrays), sentence_lengths, extra])

    def by_length(self, rows: np.ndarray, size: int) -> list[np.ndarray]:
        """Batches with little padding: by article length in coarse steps, then by summary length."""
        articles, summaries = self.texts.lengths[rows].T
        return in_chunks(rows[np.lexsort((summaries, (articles - 1) // 100))], size)

    def epoch(self, number: int, size: int, seed: int) -> list[np.ndarray]:
        """One pass. The seed orders only the batches of a pool, so a short run sees the same articles with any."""
        order = np.random.default_rng(number).permutation(self.usable)
        rng = np.random.default_rng([seed, number])
        pools = (self.by_length(pool, size) for pool in in_chunks(order, POOL * size))
        return [pool[index] for pool in pools for index in rng.permutation(len(pool))]

    def _example(self, row: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
        article, sentence_of, summary = self.texts.row(row)
        extra = np.unique(article[(self.ids[article] == UNKNOWN) & self.copying])

        def as_ids(numbers: np.ndarray) -> np.ndarray:
            place = np.searchsorted(extra, numbers)
            is_extra = np.append(extra, -1)[place] == numbers  # the -1 answers for places past the end
            return np.where(is_extra, len(self.vocabulary) + place, self.ids[numbers])

        target = as_ids(summary)
        if not self.texts.cut[row, 1]:
            target = np.append(target, STOP)
        return as_ids(article), sentence_of, target, [self.texts.words[number] for number in extra]


def padded(rows: Sequence) -> np.ndarray:
    table = np.full((len(rows), max(map(len, rows))), PAD)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return table


def in_chunks(rows: np.ndarray, size: int) -> list[np.ndarray]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]
