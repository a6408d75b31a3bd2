"""From texts to tensors: the vocabulary, each article's extra words, batches of like length, and input checks."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from lib.support.devices import to_device
from lib.text.tokenised import Tokenised

SPECIAL = ["<pad>", "<unk>", "<start>", "<stop>"]
PAD, UNKNOWN, START, STOP = range(4)
POOL = 32  # batches that are sorted by length together


def most_frequent(texts: Tokenised, size: int) -> list[str]:
    order = np.argsort(-texts.counts(), kind="stable")
    return SPECIAL + [texts.words[number] for number in order[: size - len(SPECIAL)]]


@dataclass(frozen=True)
class Batch:
    """An id of V + x stands for the article's word `extra[b][x]`, which is outside the vocabulary."""

    source: Tensor  # (B, K) ids
    sentence_of: Tensor  # (B, K)
    sentence_lengths: np.ndarray  # (B, M), 0 on padding
    target: Tensor  # (B, T) ids, ending in STOP unless the summary was cut
    steps: Tensor  # where in the flattened targets there is no padding
    extra: list[list[str]]

    def with_targets(self, targets: list[list[int]] | list[np.ndarray]) -> "Batch":
        target, device = padded(targets), self.source.device
        return replace(self, target=to_device(target, device), steps=to_device(np.flatnonzero(target), device))


class Examples:
    """Tokenised texts, seen through a model's vocabulary."""

    def __init__(self, texts: Tokenised, vocabulary: list[str], copying: bool) -> None:
        id_of = {word: number for number, word in enumerate(vocabulary)}
        self.texts, self.size, self.copying = texts, len(vocabulary), copying
        self.ids = np.array([id_of.get(word, UNKNOWN) for word in texts.words], np.int64)
        self.lengths = texts.lengths
        self.usable = np.flatnonzero(self.lengths.all(1))

    def batch(self, rows: np.ndarray, device: str = "cpu") -> Batch:
        sources, lengths, targets, extra = zip(*map(self._example, rows), strict=True)
        sentence_of = padded([np.repeat(np.arange(len(own)), own) for own in lengths])
        source, nothing = to_device(padded(sources), device), torch.empty(0)
        batch = Batch(source, to_device(sentence_of, device), padded(lengths), nothing, nothing, list(extra))
        return batch.with_targets(list(targets))

    def by_length(self, rows: np.ndarray, size: int) -> list[np.ndarray]:
        """Batches with little padding: by article length in coarse steps, then by summary length."""
        articles, summaries = self.lengths[rows].T
        return np.split(rows[np.lexsort((summaries, (articles - 1) // 100))], range(size, len(rows), size))

    def epoch(self, number: int, size: int, seed: int) -> list[np.ndarray]:
        """One pass. The seed orders only the batches of a pool, so a short run sees the same articles with any."""
        order = np.random.default_rng(number).permutation(self.usable)
        rng = np.random.default_rng([seed, number])
        pools = (self.by_length(pool, size) for pool in np.split(order, range(POOL * size, len(order), POOL * size)))
        return [pool[index] for pool in pools for index in rng.permutation(len(pool))]

    def _example(self, row: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[str]]:
        (article, lengths), summary = self.texts.article(row), self.texts.summary(row)
        outside = np.unique(article[self.ids[article] == UNKNOWN]) if self.copying else article[:0]

        def extended(numbers: np.ndarray) -> np.ndarray:
            place = np.searchsorted(outside, numbers)
            is_extra = np.append(outside, -1)[place] == numbers  # the -1 answers for places past the end
            return np.where(is_extra, self.size + place, self.ids[numbers])

        target = extended(summary) if self.texts.cut[row, 1] else np.append(extended(summary), STOP)
        return extended(article), lengths, target, [self.texts.words[number] for number in outside]


def padded(rows: tuple | list) -> np.ndarray:
    table = np.full((len(rows), max(map(len, rows))), PAD, np.int64)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row
    return table


class CutWarning(UserWarning):
    """Some articles were longer than the model reads."""


def as_texts(texts: Any, what: str) -> Sequence[str]:
    """A Series is left as it is, since it may be memory-mapped."""
    if isinstance(texts, str | bytes | Mapping | pd.DataFrame | set) or not isinstance(texts, Iterable):
        remedy = " Put a single text in a list." if isinstance(texts, str) else ""
        raise ValueError(f"The {what} must be a list, array or Series of strings, not {type(texts).__name__}.{remedy}")
    texts = texts if isinstance(texts, pd.Series) else list(texts)
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(f"Row {row} of the {what} is {text!r:.60}, not a string.")
    return texts


def as_pairs(articles: Any, summaries: Any) -> tuple[Sequence[str], Sequence[str]]:
    articles, summaries = as_texts(articles, "articles"), as_texts(summaries, "summaries")
    if len(articles) != len(summaries):
        raise ValueError(f"There are {len(articles):,} articles and {len(summaries):,} summaries.")
    return articles, summaries


def report_empty(texts: Tokenised, kind: str = "") -> np.ndarray:
    """The rows whose article or summary has no words, with a warning."""
    empty = np.flatnonzero(~texts.lengths.all(1))
    if len(empty) == len(texts):
        raise ValueError(f"There is no {kind}row with words in both its article and its summary.")
    if len(empty):
        warnings.warn(
            f"Skipped {len(empty):,} of {len(texts):,} {kind}rows with no words in the article or the summary: "
            f"{listed(empty)}.",
            stacklevel=2,
        )
    return empty


def report_cut(texts: Tokenised, limit: int) -> None:
    if len(cut := np.flatnonzero(texts.cut[:, 0])):
        message = f"Only the first {limit:,} tokens were read of {len(cut):,} of {len(texts):,} articles"
        warnings.warn(f"{message}: {listed(cut)}.", CutWarning, stacklevel=3)


def listed(rows: np.ndarray) -> str:
    return ("row " if len(rows) == 1 else "rows ") + ", ".join(map(str, rows[:5])) + (", ..." if len(rows) > 5 else "")
