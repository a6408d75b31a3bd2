"""Articles and their summaries as arrays of word numbers. Those of a public corpus are cached, and no others."""

import hashlib
from array import array
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from itertools import count

import numpy as np
import pandas as pd

from lib.progress import track
from lib.support.files import cache_folder, replacing
from lib.text.words import VERSION, sentences

PUBLIC_TABLES: dict[str, pd.DataFrame] = {}  # the loader of a public corpus puts its splits here
CACHE_FROM = 2000  # rows; fewer take a second or two


@dataclass(eq=False)
class Tokenised:
    """All texts end to end: each row's article, and then its summary."""

    fingerprint: str  # a hash of the texts, their limits and the tokeniser's version
    spellings: np.ndarray  # the word of each number, between spaces
    numbers: np.ndarray  # each token's word number
    opens_sentence: np.ndarray  # whether each token is the first of its sentence
    lengths: np.ndarray  # (rows, 2): the tokens in each article and each summary
    cut: np.ndarray  # (rows, 2): whether each went on past its limit

    def __post_init__(self) -> None:
        self.words, self.starts = self.spellings.item().split(), np.append(0, self.lengths.cumsum())

    def __len__(self) -> int:
        return len(self.lengths)

    def row(self, row: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The article's word numbers, the sentence of each of them, and the summary's word numbers."""
        start, middle, end = self.starts[2 * row :][:3]
        return self.numbers[start:middle], self.opens_sentence[start:middle].cumsum() - 1, self.numbers[middle:end]


def tokenise(articles: Sequence[str], summaries: Sequence[str], limits: tuple[int, int]) -> Tokenised:
    """Keep at most `limits` tokens of each article and each summary."""
    digest = hashlib.sha256(f"{VERSION} {limits}".encode())
    for pair in zip(articles, summaries, strict=True):
        for text in pair:
            digest.update(text.encode("utf-8", "replace") + b"\xff")
    fingerprint = digest.hexdigest()[:16]
    paths = [cache_folder() / f"public-tokens/{fingerprint}-{field.name}.npy" for field in fields(Tokenised)[1:]]
    with suppress(OSError, ValueError, EOFError):  # not cached, or cut short
        return Tokenised(fingerprint, *(np.load(path, mmap_mode="r") for path in paths))
    arrays = _as_arrays(articles, summaries, limits)
    if len(articles) >= CACHE_FROM and _is_public(articles, "article") and _is_public(summaries, "summary"):
        for path, values in zip(paths, arrays, strict=True):
            with suppress(OSError), replacing(path) as scratch, scratch.open("wb") as file:  # the disk may be full
                np.save(file, values)
    return Tokenised(fingerprint, *arrays)


def _is_public(texts: Sequence[str], column: str) -> bool:
    """Whether these are rows of a public table, with not a letter changed."""
    return isinstance(texts, pd.Series) and any(
        texts.equals(table[column].reindex(texts.index)) for table in PUBLIC_TABLES.values()
    )


def _as_arrays(articles: Sequence[str], summaries: Sequence[str], limits: tuple[int, int]) -> list[np.ndarray]:
    number_of = defaultdict[str, int](count().__next__)  # a new word gets the next number
    numbers, opens_sentence, lengths, cut = array("i"), array("b"), [], []  # an array is far smaller than a list
    for pair in track(zip(articles, summaries, strict=True), "Tokenising", len(articles)):
        for text, limit in zip(pair, limits, strict=True):
            tokens, opens = [], []
            for sentence in sentences(text, limit + 2):  # more, to see whether the text goes on
                tokens += sentence
                opens += [True] + [False] * (len(sentence) - 1)
            numbers.extend([number_of[token] for token in tokens[:limit]])
            opens_sentence.extend(opens[:limit])
            lengths.append(min(len(tokens), limit))
            cut.append(tokens[limit:] not in ([], ["."]))
    flat = " ".join(number_of), numbers, opens_sentence
    return [*map(np.asarray, flat), np.reshape(lengths, (-1, 2)), np.reshape(cut, (-1, 2))]
