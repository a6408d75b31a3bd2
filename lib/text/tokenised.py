"""Articles and their summaries as arrays of word numbers, cached on disk and memory-mapped when they are many."""

import hashlib
import io
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import BinaryIO

import numpy as np

from lib.progress import track
from lib.support.files import cache_folder, replacing
from lib.text import words

CACHE_FROM = 2000  # rows; fewer take under a second


@dataclass(frozen=True, eq=False)
class Tokenised:
    """Text 2r is row r's article and text 2r + 1 its summary. A sentence's last token is stored as ~number."""

    words: list[str]
    numbers: np.ndarray  # int32, all texts end to end
    offsets: np.ndarray  # where each text starts, and where the last ends
    cut: np.ndarray  # bool (rows, 2): whether the text went on past its limit
    fingerprint: str

    def __len__(self) -> int:
        return len(self.cut)

    @property
    def lengths(self) -> np.ndarray:
        """(rows, 2): tokens in each article and each summary."""
        return np.diff(self.offsets).reshape(-1, 2)

    def article(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Its word numbers, and the length of each sentence."""
        stored = self._stored(2 * row)
        return np.maximum(stored, ~stored), np.diff(np.flatnonzero(stored < 0), prepend=-1)

    def summary(self, row: int) -> np.ndarray:
        stored = self._stored(2 * row + 1)
        return np.maximum(stored, ~stored)

    def counts(self) -> np.ndarray:
        blocks = (self.numbers[start : start + 2**22] for start in range(0, len(self.numbers), 2**22))
        return np.sum([np.bincount(np.maximum(b, ~b), minlength=len(self.words)) for b in blocks], axis=0)

    def _stored(self, text: int) -> np.ndarray:
        return np.asarray(self.numbers[self.offsets[text] : self.offsets[text + 1]])


def tokenise(articles: Sequence[str], summaries: Sequence[str], limits: tuple[int, int]) -> Tokenised:
    """Keep at most `limits` tokens of each article and each summary."""
    digest = hashlib.sha256(f"{words.VERSION} {limits}".encode())
    for pair in zip(articles, summaries, strict=True):
        for text in pair:
            digest.update(text.encode("utf-8", "replace") + b"\xff")
    key, rows = digest.hexdigest()[:16], len(articles)
    if rows >= CACHE_FROM:
        path = cache_folder() / "tokens" / key
        with suppress(OSError, ValueError, KeyError):
            return _open(key)
        with suppress(OSError):  # a full or read-only cache only costs memory
            with replacing(path.with_suffix(".int32")) as scratch, scratch.open("wb") as file:
                index = _write(file, track(zip(articles, summaries, strict=True), "Tokenising", rows), limits)
            with replacing(path.with_suffix(".json")) as scratch:
                scratch.write_text(json.dumps(index))
            return _open(key)
    held = io.BytesIO()
    index = _write(held, zip(articles, summaries, strict=True), limits)
    return _assemble(index, np.frombuffer(held.getbuffer(), "<i4"), key)


def _write(file: BinaryIO, pairs: Iterable[tuple[str, str]], limits: tuple[int, int]) -> dict[str, list]:
    number_of, lengths, cut = defaultdict[str, int](count().__next__), [], []
    for pair in pairs:
        for text, limit in zip(pair, limits, strict=True):
            sentences = words.sentences(text, limit + 2)  # more, to see whether the text goes on
            tokens = [token for sentence in sentences for token in sentence]
            numbers = np.array([number_of[token] for token in tokens[:limit]], "<i4")
            ends = np.minimum(np.cumsum([len(sentence) for sentence in sentences], dtype=int), limit) - 1
            numbers[ends] = ~numbers[ends]
            file.write(numbers.tobytes())
            lengths.append(len(numbers))
            cut.append(int(tokens[limit:] not in ([], ["."])))
    return {"words": list(number_of), "lengths": lengths, "cut": cut}


def _open(key: str) -> Tokenised:
    path = cache_folder() / "tokens" / key
    index = json.loads(path.with_suffix(".json").read_text())
    return _assemble(index, np.memmap(path.with_suffix(".int32"), "<i4", "r"), key)


def _assemble(index: dict[str, list], numbers: np.ndarray, key: str) -> Tokenised:
    offsets = np.cumsum([0, *index["lengths"]])
    if offsets[-1] != len(numbers):
        raise ValueError("The cached tokens do not match their index.")
    return Tokenised(index["words"], numbers, offsets, np.array(index["cut"], bool).reshape(-1, 2), key)
