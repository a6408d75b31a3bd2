"""A made-up summarising task that needs one ability and no other: to go on copying a span."""

from itertools import product

import numpy as np
import pandas as pd

from lib.corpora.dataset import Dataset

WORDS = ["".join(letters) for letters in product("bdfgklmnprst", "aeiou", "lmn")]
SENTENCES, LENGTH, SPAN = 3, 10, 6


def copying_task(train: int = 3200, validation: int = 200) -> Dataset:
    """Each article is three sentences of ten nonsense words, and its summary is six words in a row from one of them.

    Nothing tells where the span starts. Once it has started, each further word can be read off the article.
    """
    rng, rows = np.random.default_rng(0), []
    for _ in range(train + validation):
        sentences = rng.choice(WORDS, (SENTENCES, LENGTH), replace=False)
        start = rng.integers(LENGTH - SPAN + 1)
        span = sentences[rng.integers(SENTENCES), start : start + SPAN]
        rows.append((" ".join(" ".join(words) + " ." for words in sentences), " ".join(span)))
    table = pd.DataFrame(rows, columns=["article", "summary"])
    return Dataset("spans", "Made-up spans to copy", table[:train], table[train:], table[:0])
