"""A user's file as a table with the same columns as the named corpora."""

import os
from collections.abc import Sequence

import pandas as pd

from lib.corpora.reading.audit import audit
from lib.corpora.reading.columns import as_columns, choose_columns
from lib.corpora.reading.examples import Examples, check_quotations, collect, spellings
from lib.corpora.reading.formats import opened
from lib.corpora.reading.grid import Column, Options


def read_labelled(
    path: str | os.PathLike,
    text: Column | Sequence[Column] | None = None,
    label: Column | None = None,
    *,
    summary: Column | None = None,
    format: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    quoting: str | None = None,
    header: bool | int | None = None,
    sheet: str | None = None,
    train: pd.DataFrame | None = None,
    quiet: bool = False,
) -> pd.DataFrame:
    """Read labelled texts, labelled pairs, or documents with their summaries.

    Whatever is left as None is worked out from the file, and the choices are printed on standard error.

    Parameters
    ----------
    path : str or path
    text : column, or two columns for pairs, optional
        A column is a name, or a position counted from 1.
    label, summary : column, optional
        Give at most one. With `summary`, `text` is the document.
    format : {"csv", "tsv", "xlsx", "jsonl", "json", "parquet", "fasttext", "trec", "lines", "text"}, optional
        In "lines", the first word of each line is its label. In "text", each line is a text.
    encoding : str, optional
        Any that Python knows, such as "cp1250".
    separator : str, optional
        One character.
    quoting : {"double", "backslash", "none"}, optional
        How a quotation mark is written inside a quoted cell; "none" if cells are never quoted.
    header : bool or int, optional
        Whether the table has a header, or the line that it is on, counted from 1.
    sheet : str, optional
        The sheet of a workbook, or the key of a JSON object, that holds the rows.
    train : DataFrame, optional
        The training table, when reading a test file. Shared texts and new classes are reported, and labels
        are spelled as they are there.
    quiet : bool, default False
        Neither print the choices nor warn. The report still has it all.

    Returns
    -------
    DataFrame
        Strings, in the columns text, label | premise, hypothesis, label | article, summary.
        `attrs["reading"]` is the report: a dict that can be printed or given to `json.dumps`.

    Raises
    ------
    ValueError
        If the file is ambiguous, damaged or past a limit. The message names the cause and the remedy.
    OSError, MemoryError
        If the file cannot be opened, or will not fit.

    Warns
    -----
    ReadingWarning
        Of skipped rows, spills, guesses, duplicates, texts shared with `train`, and very rare classes.
    """
    texts = as_columns(text)
    if summary is not None and (label is not None or len(texts) == 2):
        raise ValueError("summary= goes with one text column and no label=.")
    options = Options(format, encoding, separator, quoting, header, sheet, expected=(*texts, label, summary), wide=True)
    with opened(path, options) as grid:
        columns = choose_columns(grid, texts, label, summary)
        if train is not None and not (isinstance(train, pd.DataFrame) and set(columns) <= set(train.columns)):
            raise ValueError(f"The training table must be a DataFrame with this file's columns: {', '.join(columns)}.")
        examples = collect(grid, columns)
        if quoting is None:
            check_quotations(grid, columns, examples)
    account = {"rows": len(examples.lines), "skipped": dict(examples.skipped), "spills": dict(examples.spills)}
    report = grid.report(columns, **account, respelled=_respell(examples, train), **audit(examples, train))
    table = pd.DataFrame(examples.values)
    table.attrs["reading"] = report
    if not quiet:
        report.announce()
    return table


def _respell(examples: Examples, train: pd.DataFrame | None) -> dict[str, str]:
    """Give each class one spelling, and return the spellings that were replaced."""
    if "label" not in examples.values:
        return {}
    spelled = spellings(examples.values["label"], () if train is None else map(str, train["label"].unique()))
    examples.values["label"] = [spelled[label] for label in examples.values["label"]]
    return {typed: chosen for typed, chosen in spelled.items() if typed != chosen}
