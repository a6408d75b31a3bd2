"""The data of an ablation, with the line of Python that gets it again."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from lib.advice.splits import FOLDS, checked, distinct, fold_numbers
from lib.checks import check_choice
from lib.corpora import Dataset
from lib.corpora.reading.report import FORM
from lib.experiments.runs import corpus

CORPORA = ("trec", "sms", "snli", "docstrings")


@dataclass(frozen=True, eq=False)
class Source:
    data: Dataset
    code: str

    @classmethod
    def of(cls, given: Any) -> "Source":
        if isinstance(given, Dataset):
            checked(given.train, "training split")
            with suppress(OSError):  # a stand-in or a sample keeps its corpus's name, but is not that corpus
                if given.name in CORPORA and corpus(given.name).fingerprint == given.fingerprint:
                    return cls.of(given.name)
            return cls(given, f"data = ...  # your Dataset, {given.title!r}")
        if isinstance(given, pd.DataFrame):
            return cls(_split(given), _reading(given))
        check_choice("The corpus", given, CORPORA)
        return cls(corpus(given), f"data = {given!r}")


def _split(table: pd.DataFrame) -> Dataset:
    """Repeats count once, and the copies of a text stay in one split."""
    title, rows = table.attrs.get("reading", {}).get("file", "Your table"), distinct(checked(table))
    folds = fold_numbers(rows, 0)
    # The last fold validates, as in the attention panel, which would otherwise tune on the test rows.
    parts = [rows[part].reset_index(drop=True) for part in (folds < FOLDS - 2, folds == FOLDS - 1, folds == FOLDS - 2)]
    if any(part.empty for part in parts):
        raise ValueError(f"{title} needs {FOLDS} different texts to be split, and hundreds to tell settings apart.")
    return Dataset("own", title, parts[0], parts[1], parts[2])


def _reading(table: pd.DataFrame) -> str:
    report = table.attrs.get("reading")
    if not report or report["rows"] != len(table):
        return "data = ...  # your table"
    *texts, label = report["columns"].values()
    options = {"text": texts[0] if len(texts) == 1 else texts, "label": label}
    options |= {name: report[name] for name in FORM if report[name] is not None}
    listed = ", ".join(f"{name}={value!r}" for name, value in options.items())
    return f"data = lib.read_labelled({report['file']!r}, {listed})  # add its folder, and any edits that you made"
