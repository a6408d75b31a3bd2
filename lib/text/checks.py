"""Checks on the articles and summaries that a user gives."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd


def as_texts(texts: Any, what: str) -> Sequence[str]:
    """A Series is left as it is, since it may be memory-mapped."""
    if isinstance(texts, (str, bytes, Mapping, pd.DataFrame, set)) or not isinstance(texts, Iterable):
        raise ValueError(
            f"The {what} must be a list, array or Series of strings, not {type(texts).__name__}. "
            "Put a single text in a list."
        )
    texts = texts if isinstance(texts, pd.Series) else list(texts)
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise ValueError(f"Row {row} of the {what} is {text!r:.60}, not a string.")
    return texts


def as_pairs(first: Any, second: Any, names: tuple[str, str] = ("articles", "summaries")) -> Sequence[Sequence[str]]:
    first, second = map(as_texts, (first, second), names)
    if len(first) != len(second):
        raise ValueError(f"There are {len(first):,} {names[0]} and {len(second):,} {names[1]}.")
    return first, second


def listed(rows: np.ndarray) -> str:
    return ("row " if len(rows) == 1 else "rows ") + ", ".join(map(str, rows[:5])) + (", ..." if len(rows) > 5 else "")
