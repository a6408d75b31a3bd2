"""Is a text anything like those that a model was fitted on? A classifier is as sure of nonsense as of sense."""

import string
import unicodedata
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import regex

from lib.support.storage import Arrays

LONGEST = 1000  # characters read of each text
MOST = 1_000_000  # characters learnt from
FALSE_ALARMS = 0.005
MOST_ALARMS = 0.03
ENOUGH = 0.45  # a share that is always familiar: a name or a typing slip leaves more, and most other languages less
BLOCK = 4096  # texts at a time
_NOT_LETTERS = (string.punctuation + string.digits).encode()
_TO_SPACES = bytes.maketrans(_NOT_LETTERS, b" " * len(_NOT_LETTERS))
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Emoji_Modifier}\ufe0f\u200d]+")


class Familiarity:
    """A text is familiar if enough of its runs of five letters are in the training texts too."""

    def __init__(self, texts: list[str]) -> None:
        texts = list(dict.fromkeys(text[:LONGEST] for text in texts))
        self._texts = texts[:: 1 + sum(map(len, texts)) // MOST]

    def __call__(self, texts: list[str]) -> np.ndarray:
        """True for each familiar text."""
        (known, bar), shares = self._learnt, np.empty(len(texts))
        for start in range(0, len(texts), BLOCK):
            runs, rows = _runs(some := texts[start : start + BLOCK])
            shares[start : start + BLOCK] = _shares(known.get_indexer(runs) >= 0, rows, len(some))
        return shares > bar

    @cached_property  # on first use, since most fits in a sweep or a live panel never ask
    def _learnt(self) -> tuple[pd.Index, float]:
        """The known runs, and a bar that nearly every training text passes when it is tried against the others."""
        runs, rows = _runs(self._texts)
        codes, known = pd.factorize(runs)
        one_row = np.empty(len(known), rows.dtype)
        one_row[codes] = rows
        is_in_two_texts = np.bincount(codes, rows != one_row[codes]) > 0
        shares = _shares(is_in_two_texts[codes], rows, len(self._texts))
        # The median keeps the bar up when a few of the training texts are themselves junk.
        least, most = np.quantile(shares, [FALSE_ALARMS, MOST_ALARMS], method="lower")
        if not most:  # texts such as keywords often share nothing, so spelling cannot tell a stranger
            return pd.Index(known), -1.0
        return pd.Index(known), float(min(np.clip(np.median(shares) / 4, least, most), ENOUGH))

    def __getstate__(self) -> dict[str, Any]:
        """A copy, such as joblib makes, does not hold the training texts."""
        return {"_learnt": self._learnt}

    def arrays(self) -> Arrays:
        known, bar = self._learnt
        return {"known": np.sort(known), "bar": np.array([bar])}  # in their own order, the runs would spell the texts

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        restored = cls([])
        restored._learnt = pd.Index(arrays["known"]), arrays["bar"].item()
        return restored


def _runs(texts: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Every five bytes of UTF-8 as one number, and the row of the text that they are in.

    A character of three bytes or more, as in Chinese, says as much as a short word. So it is a run by itself too.
    """
    spelled = [_spelled(text) for text in texts]
    rows = np.repeat(np.arange(len(texts)), [len(text) for text in spelled])
    byte = np.frombuffer(b"".join(spelled), np.uint8).astype(np.int64)
    threes = byte[:-2] << 16 | byte[1:-1] << 8 | byte[2:]
    fives = threes[:-2] << 16 | byte[3:-1] << 8 | byte[4:]
    in_one_text, wide = np.flatnonzero(rows[:-4] == rows[4:]), np.flatnonzero(byte >= 0xE0)
    return np.append(fives[in_one_text], threes[wide]), np.append(rows[in_one_text], rows[wide])


def _spelled(text: str) -> bytes:
    """In lower case, without digits, signs or emoji unless it has nothing else, and padded so that "a" has a run."""
    typed = unicodedata.normalize("NFC", text[:LONGEST].lower())
    plain = typed if typed.isascii() else _EMOJI.sub(" ", typed)
    words = b" ".join(plain.encode().translate(_TO_SPACES).split() or typed.encode().split())
    return b" %b " % words if len(words) > 2 else b"  %b  " % words


def _shares(is_known: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(rows, is_known, count) / np.maximum(np.bincount(rows, minlength=count), 1)
