"""Checking users' articles and summaries, and saying what was skipped or cut."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lib.text.tokenised import Tokenised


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
