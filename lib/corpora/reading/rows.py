"""A user's file as it stands, for predictions to be written beside its rows."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from lib.corpora.reading import limits
from lib.corpora.reading.columns import as_columns, choose_texts
from lib.corpora.reading.formats import opened
from lib.corpora.reading.grid import Column, Grid, Options, Row, cell, extent
from lib.corpora.reading.report import Report


@dataclass(frozen=True, eq=False)
class Rows:
    """A file's rows, and where in them the texts are."""

    table: pd.DataFrame  # strings as typed, under the file's own headings; "" where there is none
    text: list[int]  # one position, or two for pairs, counted from 0 as in `table.iloc`
    report: Report


def read_rows(
    path: str | os.PathLike,
    text: Column | Sequence[Column] | None = None,
    *,
    pairs: bool = False,
    quiet: bool = False,
    **options: Any,
) -> Rows:
    """Read all the rows and columns of a file that need not have labels.

    With `pairs`, two columns of text are looked for. `text`, `quiet`, the errors and the `options` (format, encoding,
    separator, quoting, header and sheet) are those of `read_labelled`.
    """
    texts = as_columns(text)
    if pairs and len(texts) == 1:
        raise ValueError(f"text must name two columns for pairs; got {text!r}.")
    with opened(path, Options(**options, expected=tuple(texts), wide=pairs or len(texts) == 2)) as grid:
        if grid.unreadable:
            raise ValueError(f"The JSON is broken in {grid.locate(sorted(grid.unreadable))}. Correct or remove it.")
        if not grid.choices.get("header"):
            grid.start = 0  # with no header to mark it off, what looks like a title may be a row with empty cells
        columns = choose_texts(grid, texts, pairs)
        rows, spills = _rows(grid, columns)
    if options.get("quoting") is None:
        _doubt_quotations(grid, rows, columns)
    names = _header(grid)
    width = max(len(names), *map(extent, rows.values()))
    table = pd.DataFrame([_fitted(row, width) for row in rows.values()], columns=_fitted(names, width))
    skipped = {why: left for why, at in grid.passed_over().items() if (left := [n for n in at if n not in rows])}
    textless = [line for line, row in rows.items() if not all(cell(row, column) for column in columns)]
    roles = dict(zip(["text"] if len(columns) == 1 else ["premise", "hypothesis"], columns, strict=True))
    report = grid.report(roles, rows=len(rows), skipped=skipped, spills=spills, textless=textless)
    if not quiet:
        report.announce()
    return Rows(table, columns, report)


def columns_of(path: str | os.PathLike, **options: Any) -> list[str]:
    """Names for a file's columns, which `text=`, `label=` and `summary=` accept.

    A column whose heading is missing or shared is called by its position, as in "column 3".
    The `options` are the format, encoding, separator, quoting, header and sheet of `read_labelled`.
    """
    with opened(path, Options(**options, expected=(), wide=True)) as grid:
        return grid.titles


def _rows(grid: Grid, columns: list[int]) -> tuple[dict[int, Row], dict[str, list[int]]]:
    """The rows by their lines, and the lines that spill by what was done."""
    rows, spills = dict(zip(grid.lines[grid.start :], grid.rows[grid.start :], strict=True)), defaultdict(list)
    # A gap is a row in a sheet or a single column. Elsewhere a blank line is no record.
    gaps = grid.unit == "row" or (len(grid.names) == 1 and grid.choices["format"] != "jsonl")
    filled = [line for line, row in rows.items() if row]
    rows = {line: row for line, row in rows.items() if row or (gaps and line < filled[-1])}
    # Cells under the header's own empty cells are columns of the file. Past those, a text's separators made them.
    last = "separator" in grid.choices and columns == [len(_header(grid)) - 1]
    for line, row in rows.items():
        if last and grid.excess(row):
            rows[line] = row = grid.joined(row, columns[0])
            spills["joined to the text"].append(line)
        elif grid.excess(row):
            spills["left where they are, so the text may be cut short"].append(line)
        limits.check_length(max(len(cell(row, column)) for column in columns), f"{grid.unit} {line}")
    return rows, dict(spills)


def _header(grid: Grid) -> list[str]:
    """The headings, and "" for the last columns that are mostly or wholly empty."""
    typed = len(grid.rows[grid.start - 1]) if grid.choices.get("header") else len(grid.names) + grid.padding
    return _fitted(grid.names, max(len(grid.names), typed))


def _fitted(row: Row, width: int) -> Row:
    return row[:width] + [""] * (width - len(row))


def _doubt_quotations(grid: Grid, rows: dict[int, Row], columns: list[int]) -> None:
    """Two stray quotation marks make one text of the rows between them, and here no label gives that away."""
    if grid.choices.get("quoting") in (None, "none") or not grid.choices["separator"]:
        return
    like_rows = re.compile(rf"\n.*{re.escape(grid.choices['separator'])}\S")
    texts = ((line, cell(row, column)) for line, row in rows.items() for column in columns)
    if lines := [line for line, text in texts if len(like_rows.findall(text)) >= max(1, text.count("\n") - 1)]:
        grid.doubts.append(
            f"A quoted text runs over several lines in {grid.locate(lines)}. If those are rows of their own, "
            f"pass quoting='none'; if not, quoting={grid.choices['quoting']!r}."
        )
