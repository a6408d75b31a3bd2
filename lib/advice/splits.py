"""Holding rows out of a user's table, so that no text is on both sides."""

import numpy as np
import pandas as pd

FOLDS = 5
RARE = 4  # a class with no more rows than this is missing from some fold


def checked(table: pd.DataFrame, name: str = "table") -> pd.DataFrame:
    """Only the texts and labels, numbered from 0."""
    for columns in (["text", "label"], ["premise", "hypothesis", "label"]):
        if isinstance(table, pd.DataFrame) and set(columns) <= set(table.columns):
            for row, column in np.argwhere(table[columns].isna().to_numpy()):
                raise ValueError(f"The {columns[column]} at position {row} of the {name} is missing.")
            return table[columns].reset_index(drop=True)
    raise ValueError(f"The {name} must be a DataFrame of text and label, or of premise, hypothesis and label.")


def text_keys(table: pd.DataFrame) -> pd.Series:
    """A number for each row, shared by rows whose texts differ only in case and spacing."""
    texts = table.drop(columns=["label", "summary"], errors="ignore")
    return pd.util.hash_pandas_object(texts.map(lambda text: " ".join(str(text).casefold().split())), index=False)


def distinct(table: pd.DataFrame) -> pd.DataFrame:
    """Without repeats of a text under the same label, which would flatter any held-out score."""
    return table[~pd.DataFrame({"text": text_keys(table), "label": table.label}).duplicated()]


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
