"""A user's file as it stands, and its rows written back with predictions, in a form that runs no formula."""

import csv
import io
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import pandas as pd

from lib.corpora.reading.columns import as_columns, choose_texts, roles_of
from lib.corpora.reading.formats import opened
from lib.corpora.reading.grid import Column, Grid, Options, Row, cell, check_length, extent
from lib.corpora.reading.report import Report
from lib.support.checks import check_choice

_FORMULA = re.compile(r"\s*[=+\-@]| *[\t\r]")
_NUMBER = re.compile(r" *[+-]([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)? *")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CHARACTERS = 1_048_576, 16_384, 32_767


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
            grid.start = 1  # with no header to mark it off, what looks like a title may be a row with empty cells
        columns = choose_texts(grid, texts, pairs)
        rows, spills = _rows(grid, columns)
    if options.get("quoting") is None and grid.is_quoted and grid.choices["separator"]:
        _doubt_quotations(grid, rows, columns)
    names = _header(grid)
    width = max(len(names), *map(extent, rows.values()))
    table = pd.DataFrame([_fitted(row, width) for row in rows.values()], columns=_fitted(names, width))
    skipped = {why: left for why, at in grid.passed_over().items() if (left := [n for n in at if n not in rows])}
    textless = [line for line, row in rows.items() if not all(cell(row, column) for column in columns)]
    report = grid.report(roles_of(columns), rows=len(rows), skipped=skipped, spills=spills, textless=textless)
    if not quiet:
        report.announce()
    return Rows(table, columns, report)


def columns_of(path: str | os.PathLike, **options: Any) -> list[str]:
    """Names for a file's columns, which `text=`, `label=` and `summary=` accept.

    A column whose heading is missing or shared is called by its position, as in "column 3".
    The `options` are the format, encoding, separator, quoting, header and sheet of `read_labelled`.
    """
    with opened(path, Options(**options)) as grid:
        return grid.titles


def _rows(grid: Grid, columns: list[int]) -> tuple[dict[int, Row], dict[str, list[int]]]:
    """The rows by their lines, and the lines that spill by what was done."""
    rows, spills = {line: row for line, row in grid.rows.items() if line >= grid.start}, defaultdict(list)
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
        check_length(max(len(cell(row, column)) for column in columns), f"{grid.unit} {line}")
    return rows, dict(spills)


def _header(grid: Grid) -> list[str]:
    """The headings, and "" for the last columns that are mostly or wholly empty."""
    typed = len(grid.rows[grid.choices["header"]]) if grid.choices.get("header") else len(grid.names) + grid.padding
    return _fitted(grid.names, max(len(grid.names), typed))


def _fitted(row: Row, width: int) -> Row:
    return row[:width] + [""] * (width - len(row))


def _doubt_quotations(grid: Grid, rows: dict[int, Row], columns: list[int]) -> None:
    """Two stray quotation marks make one text of the rows between them, and here no label gives that away."""
    like_rows = re.compile(rf"\n.*{re.escape(grid.choices['separator'])}\S")
    texts = ((line, cell(row, column)) for line, row in rows.items() for column in columns)
    if lines := [line for line, text in texts if len(like_rows.findall(text)) >= max(1, text.count("\n") - 1)]:
        grid.doubts.append(
            f"A quoted text runs over several lines in {grid.locate(lines)}. If those are rows of their own, "
            f"pass quoting='none'; if not, quoting={grid.choices['quoting']!r}."
        )


def write_rows(table: pd.DataFrame, target: str | os.PathLike | IO, format: str | None = None) -> None:
    """Write a table without its index. A file that is already there is replaced, and only by a whole one.

    `target` is a path or an open stream. `format` is "csv", "tsv", "xlsx", "jsonl", "json" or "parquet": by default
    the path's suffix, and "csv" for a stream. A stream of text takes neither xlsx nor parquet. CSV and TSV get a
    byte-order mark only at a path. A format that is unknown, or cannot hold the table, raises ValueError.
    """
    from lib.support.files import replacing  # it brings the downloader, which reading does not need

    path = Path(target).expanduser() if isinstance(target, str | os.PathLike) else None
    format = format or (path.suffix.lower().removeprefix(".") if path else "csv")
    check_choice("format, or else the file's suffix,", format, ("csv", "tsv", "xlsx", "jsonl", "json", "parquet"))
    if isinstance(target, io.TextIOBase) and format in ("xlsx", "parquet"):
        raise ValueError(f"{format} is not text. Write it to a file.")
    content = _content(table, format)
    if isinstance(content, str) and not isinstance(target, io.TextIOBase):
        # Without the mark, Excel takes UTF-8 for the system's own encoding.
        content = content.encode("utf-8-sig" if path and format in ("csv", "tsv") else "utf-8")
    if isinstance(target, str | os.PathLike):
        with replacing(Path(target).expanduser()) as scratch, scratch.open("wb") as file:
            file.write(content)
    else:
        target.write(content)


def _content(table: pd.DataFrame, format: str) -> Any:
    """Text, or bytes for xlsx and parquet."""
    if format == "xlsx":
        return _workbook(table)
    if format == "parquet":
        return table.set_axis(_keys(table), axis=1).to_parquet(index=False)
    if format in ("csv", "tsv"):
        stream = io.StringIO()
        # The default line end has both CR and LF, so that a cell with either is quoted.
        csv.writer(stream, delimiter="," if format == "csv" else "\t").writerows(
            map(_defused, row) for row in _cells(table)
        )
        return stream.getvalue()
    keys, (_, *rows) = _keys(table), _cells(table)
    records = [json.dumps(dict(zip(keys, row, strict=True)), ensure_ascii=False, default=str) for row in rows]
    return "".join(f"{record}\n" for record in records) if format == "jsonl" else "[\n" + ",\n".join(records) + "\n]\n"


def _cells(table: pd.DataFrame) -> Iterator[list[Any]]:
    """The headings and then the rows, as Python's own values, with None for what is missing."""
    yield [str(name) for name in table.columns]
    yield from table.astype(object).where(table.notna(), None).to_numpy().tolist()


def _defused(value: Any) -> str:
    text = "" if value is None else str(value)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text


def _workbook(table: pd.DataFrame) -> bytes:
    import openpyxl  # slow to import, and only this format needs it

    if len(table) >= _XLSX_ROWS or table.shape[1] > _XLSX_COLUMNS:
        raise ValueError(f"xlsx holds {_XLSX_ROWS:,} rows and {_XLSX_COLUMNS:,} columns. Write CSV or parquet instead.")
    # All are checked first: a workbook that is given up half-way leaves its scratch file open.
    rows = [[_storable(value, r, c) for c, value in enumerate(row, 1)] for r, row in enumerate(_cells(table), 1)]
    book, stream = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet("Sheet1")
    for row in rows:
        cells = [openpyxl.cell.WriteOnlyCell(sheet, value) for value in row]
        for stored in cells:
            if isinstance(stored.value, str):
                stored.data_type = "s"  # or "=1+1" would be a formula, and "#N/A" an error
        sheet.append(cells)
    book.save(stream)
    return stream.getvalue()


def _storable(value: Any, row: int, column: int) -> Any:
    if value is None or (isinstance(value, int | float) and abs(value) < 1e15):  # Excel keeps 15 digits
        return value
    # XML would turn CR into LF. Excel reads _x000D_ as CR, so a typed _x000D_ needs an escape too.
    text = re.sub(r"\r|_(?=x[0-9A-Fa-f]{4}_)", lambda match: f"_x{ord(match[0]):04X}_", str(value))
    if found := _NOT_XML.search(text):
        fault = f"the character U+{ord(found[0]):04X}"
    elif len(text.encode("utf-16-le")) > 2 * _XLSX_CHARACTERS:
        fault = f"more than {_XLSX_CHARACTERS:,} characters"
    else:
        return text or None
    raise ValueError(f"Row {row}, column {column} has {fault}, which xlsx cannot hold. Write CSV or parquet instead.")


def _keys(table: pd.DataFrame) -> list[str]:
    """JSON and parquet find a column by its name, so one that is missing or taken gets the column's position."""
    names, keys = [str(name) for name in table.columns], list[str]()
    for number, name in enumerate(names, 1):
        key = name
        while not key or key in keys or (key != name and key in names):
            key = f"{key} (column {number})" if key else f"column {number}"
        keys.append(key)
    return keys
