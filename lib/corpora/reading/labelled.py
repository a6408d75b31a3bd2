"""A user's file as a table with the same columns as the named corpora."""

import os
import sys
import warnings
from pathlib import Path

import pandas as pd

from lib.corpora.reading.audit import audit
from lib.corpora.reading.columns import Column, choose_columns
from lib.corpora.reading.examples import Examples, check_quotations, collect
from lib.corpora.reading.formats import read_grid
from lib.corpora.reading.grid import Grid, Options
from lib.corpora.reading.labels import spellings
from lib.corpora.reading.report import ReadingWarning, Report, cautions


def read_labelled(
    path: str | os.PathLike,
    text: Column | tuple[Column, Column] | list[Column] | None = None,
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
    format : {"csv", "tsv", "xlsx", "jsonl", "json", "parquet", "fasttext", "trec", "lines"}, optional
        In "lines", the first word of each line is its label.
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
    UserWarning
        Of skipped rows, spills, guesses, duplicates, texts shared with `train`, and very rare classes.
    """
    path = Path(path).expanduser()
    texts = _texts(text, label, summary)
    expected = tuple(name for name in (*texts, label, summary) if isinstance(name, str) and not name.isdecimal())
    options = Options(
        format=format,
        encoding=encoding,
        separator=separator,
        quoting=quoting,
        header=header,
        sheet=sheet,
        expected=expected,
    )
    try:
        grid = read_grid(path, options)
        columns = choose_columns(grid, texts, label, summary)
        examples = _examples(grid, columns, options)
        report = _report(path, grid, columns, examples, train)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from error.__cause__
    except RecursionError:
        raise ValueError(f"{path.name}: Its JSON is nested too deeply to be a table.") from None
    table = pd.DataFrame(examples.values)
    table.attrs["reading"] = report
    if not quiet:
        print(report, file=sys.stderr)
        for caution in report["warnings"]:
            warnings.warn(f"{path.name}: {caution}", ReadingWarning, stacklevel=2)
    return table


def _texts(text: Column | tuple | list | None, label: Column | None, summary: Column | None) -> list[Column]:
    texts = [] if text is None else list(text) if isinstance(text, tuple | list) else [text]
    if len(texts) > 2:
        raise ValueError(f"text must be one column, or two for pairs; got {text!r}.")
    if summary is not None and (label is not None or len(texts) == 2):
        raise ValueError("summary= goes with one text column and no label=.")
    return texts


def _examples(grid: Grid, columns: dict[str, int], options: Options) -> Examples:
    examples = collect(grid, columns)
    if not examples.lines:
        reasons = "; ".join(f"{reason} in {grid.locate(lines)}" for reason, lines in examples.skipped.items())
        raise ValueError(f"No row can be used: {reasons}. If the columns are wrong, pass text= and label=.")
    if options.quoting is None:
        check_quotations(grid, columns, examples)
    return examples


def _respell(examples: Examples, train: pd.DataFrame | None) -> dict[str, str]:
    """Give each class one spelling, and return the spellings that were replaced."""
    if "label" not in examples.values:
        return {}
    spelled = spellings(examples.values["label"], () if train is None else map(str, train["label"].unique()))
    examples.values["label"] = [spelled[label] for label in examples.values["label"]]
    return {typed: chosen for typed, chosen in spelled.items() if typed != chosen}


def _report(path: Path, grid: Grid, columns: dict[str, int], examples: Examples, train: pd.DataFrame | None) -> Report:
    if train is not None and not (isinstance(train, pd.DataFrame) and set(columns) <= set(train.columns)):
        raise ValueError(f"train= must be a DataFrame with the same columns as this file gives: {', '.join(columns)}.")
    respelled = _respell(examples, train)
    report = Report(
        file=path.name,
        rows=len(examples.lines),
        **{name: grid.choices.get(name) for name in ("format", "encoding", "separator", "quoting", "header", "sheet")},
        columns={role: grid.title(column) for role, column in columns.items()},
        unused=[grid.title(column) for column in range(len(grid.names)) if column not in columns.values()],
        unit=grid.unit,
        skipped=dict(examples.skipped),
        spills=dict(examples.spills),
        respelled=respelled,
        **audit(examples, train),
    )
    report["warnings"] = [*grid.doubts, *cautions(report)]
    return report
