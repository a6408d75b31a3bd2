"""The rows that a grid is run on, and the line of code that gets them again."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import pandas as pd

from lib.corpora import NAMES, Dataset, corpus
from lib.corpora.reading.report import FORM
from lib.evaluation.splits import as_dataset, checked, columns_in
from lib.support.checks import check_choice, counted


@dataclass(frozen=True, eq=False)
class Source:
    data: Dataset
    code: str
    name: str = ""  # for `load_dataset`, if it is a named corpus
    table: pd.DataFrame | None = None  # that it was split from, if it is the user's
    copies: str = ""  # what a caption says of near copies

    @classmethod
    def of(cls, given: Any) -> "Source":
        if isinstance(given, Source):
            return given
        if isinstance(given, pd.DataFrame):
            data = as_dataset(given)
            count = data.train.attrs.get("copies")
            copies = f"{counted(count, 'near copy', 'near copies')} kept on one side of the split" if count else ""
            return cls(data, _reading(given), table=given, copies=copies)
        if not isinstance(given, Dataset):
            check_choice("The corpus", given.partition(":")[0] if isinstance(given, str) else given, NAMES)
            return cls(corpus(given), f"data = {given!r}", given)
        checked(given.train, "training split", summaries=True)
        with suppress(OSError):  # a stand-in or a sample keeps its corpus's name, but is not that corpus
            if given.name in NAMES and corpus(given.name).fingerprint == given.fingerprint:
                return cls.of(given.name)
        return cls(given, f"data = ...  # your Dataset, {given.title!r}")

    def split_as(self, fingerprint: str) -> "Source":
        """For a stored grid, which may date from when near copies were not kept together."""
        if self.table is None or self.data.fingerprint == fingerprint:
            return self
        code = f"{self.code}\ndata = lib.evaluation.splits.as_dataset(data, near=False)"
        copies = "near copies cross this split, which flatters the scores"
        return Source(as_dataset(self.table, near=False), code, copies=copies)


def _reading(table: pd.DataFrame) -> str:
    report = table.attrs.get("reading")
    if not report or report["rows"] != len(table):
        return "data = ...  # your table"
    *texts, answer = report["columns"].values()
    options = {"text": texts[0] if len(texts) == 1 else texts, columns_in(table)[-1]: answer}
    if "several labels" in report["skipped"]:  # naming the column would take those rows as classes
        del options["label"]
    options |= {name: report[name] for name in FORM if report[name] is not None}
    listed = ", ".join(f"{name}={value!r}" for name, value in options.items())
    return f"data = lib.read_labelled({report['file']!r}, {listed})  # add its folder, and any edits that you made"
