"""Holding rows out of a table, so that no text is on both sides."""

import numpy as np
import pandas as pd

from lib.corpora import Dataset

FOLDS = 5
RARE = 4  # a class with no more rows than this is missing from some fold


def columns_in(table: pd.DataFrame, summaries: bool = True) -> list[str]:
    """Those of the texts, and last that of the label or summary. There are none if it is no such table."""
    forms = [["text", "label"], ["premise", "hypothesis", "label"], *([["article", "summary"]] if summaries else [])]
    return next((columns for columns in forms if isinstance(table, pd.DataFrame) and set(columns) <= set(table)), [])


def checked(table: pd.DataFrame, name: str = "table", summaries: bool = False) -> pd.DataFrame:
    """Only the texts and their labels or, if allowed, their summaries; numbered from 0."""
    if not (columns := columns_in(table, summaries)):
        forms = "text and label, or of premise, hypothesis and label" + (", or of article and summary" * summaries)
        raise ValueError(f"The {name} must be a DataFrame of {forms}.")
    for row, column in np.argwhere(table[columns].isna().to_numpy()):
        raise ValueError(f"The {columns[column]} at position {row} of the {name} is missing.")
    return table[columns].reset_index(drop=True)


def text_keys(table: pd.DataFrame) -> pd.Series:
    """A number for each row, shared by rows whose texts differ only in case and spacing."""
    texts = table.drop(columns=["label", "summary"], errors="ignore")
    return pd.util.hash_pandas_object(texts.map(lambda text: " ".join(str(text).casefold().split())), index=False)


def distinct(table: pd.DataFrame) -> pd.DataFrame:
    """Without repeats of a text under the same label, which would flatter any held-out score."""
    return table[~pd.DataFrame({"text": text_keys(table), "answer": table[columns_in(table)[-1]]}).duplicated()]


def headings(table: pd.DataFrame) -> dict[str, list[str]]:
    """What the text and label columns were called in the table's file, if it had a header."""
    report = table.attrs.get("reading", {})
    names = list(report["columns"].values()) if report and report["header"] is not False else []
    return {"text": names[:-1], "label": names[-1:]}


def fold_numbers(table: pd.DataFrame, seed: int) -> np.ndarray:
    """A fold for each row. Each class is dealt out evenly, and the copies of a text stay together."""
    groups, _ = pd.factorize(text_keys(table))
    firsts = np.unique(groups, return_index=True)[1]
    classes = pd.factorize(table.label)[0][firsts] if "label" in table else np.zeros(len(firsts))
    order = np.lexsort((np.random.default_rng(seed).random(len(firsts)), classes))
    return (order.argsort() % FOLDS)[groups]


def hold_out(table: pd.DataFrame, seed: int = 0, fold: int = FOLDS - 1) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows to fit on, and the fifth that is held out."""
    is_held = fold_numbers(table, seed) == fold
    return table[~is_held], table[is_held]


def as_dataset(table: pd.DataFrame) -> Dataset:
    """Three fifths to fit, one to validate and one to test. What validates is what `hold_out` holds out."""
    title, rows = title_of(table), distinct(checked(table, summaries=True))
    folds = fold_numbers(rows, 0)
    parts = [rows[part].reset_index(drop=True) for part in (folds < FOLDS - 2, folds == FOLDS - 1, folds == FOLDS - 2)]
    if any(part.empty for part in parts):
        raise ValueError(f"{title} needs {FOLDS} different texts to be split, and hundreds to tell settings apart.")
    return Dataset("own", title, parts[0], parts[1], parts[2])


def title_of(table: pd.DataFrame) -> str:
    return table.attrs.get("reading", {}).get("file", "Your table")


def shuffled_words(table: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    columns = columns_in(table)[:-1]
    return table.assign(**{name: [" ".join(rng.permutation(text.split())) for text in table[name]] for name in columns})
