"""A table as a file that a spreadsheet opens as it was meant, and in which it finds no formula."""

import csv
import io
import json
import os
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import pandas as pd

from lib.checks import check_choice
from lib.files import replacing

_FORMULA = re.compile(r"\s*[=+\-@]| *[\t\r]")
_NUMBER = re.compile(r" *[+-]([0-9]+[.,]?[0-9]*|[.,][0-9]+)([eE][+-]?[0-9]+)? *")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_XLSX_ROWS, _XLSX_COLUMNS, _XLSX_CHARACTERS = 1_048_576, 16_384, 32_767


def write_rows(table: pd.DataFrame, target: str | os.PathLike | IO, format: str | None = None) -> None:
    """Write a table without its index. A file that is already there is replaced, and only by a whole one.

    Parameters
    ----------
    target : path, or an open stream
        A stream of text takes any format but xlsx and parquet. CSV and TSV get a byte-order mark only at a path.
    format : {"csv", "tsv", "xlsx", "jsonl", "json", "parquet"}, optional
        By default the path's suffix, and "csv" for a stream.

    Raises
    ------
    ValueError
        If the format is unknown, or cannot hold the table.
    """
    path = Path(target).expanduser() if isinstance(target, str | os.PathLike) else None
    format = format or (path.suffix.lower().removeprefix(".") if path else "csv")
    check_choice("format, or else the file's suffix,", format, _WRITERS)
    if isinstance(target, io.TextIOBase) and format in ("xlsx", "parquet"):
        raise ValueError(f"{format} is not text. Write it to a file.")
    content = _WRITERS[format](table)
    if isinstance(content, str) and not isinstance(target, io.TextIOBase):
        # Without the mark, Excel takes UTF-8 for the system's own encoding.
        content = content.encode("utf-8-sig" if path and format in ("csv", "tsv") else "utf-8")
    if isinstance(target, str | os.PathLike):
        with replacing(Path(target).expanduser()) as scratch, scratch.open("wb") as file:
            file.write(content)
    else:
        target.write(content)


def _cells(table: pd.DataFrame) -> Iterator[list[Any]]:
    """The headings and then the rows, as Python's own values, with None for what is missing."""
    yield [str(name) for name in table.columns]
    yield from table.astype(object).where(table.notna(), None).to_numpy().tolist()


def _delimited(table: pd.DataFrame, separator: str) -> str:
    stream = io.StringIO()
    # The default line end has both CR and LF, so that a cell with either is quoted.
    csv.writer(stream, delimiter=separator).writerows(map(_defused, row) for row in _cells(table))
    return stream.getvalue()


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
        for cell in cells:
            if isinstance(cell.value, str):
                cell.data_type = "s"  # or "=1+1" would be a formula, and "#N/A" an error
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


def _records(table: pd.DataFrame) -> Iterator[str]:
    keys, (_, *rows) = _keys(table), _cells(table)
    return (json.dumps(dict(zip(keys, row, strict=True)), ensure_ascii=False, default=str) for row in rows)


_WRITERS: dict[str, Any] = {
    "csv": partial(_delimited, separator=","),
    "tsv": partial(_delimited, separator="\t"),
    "xlsx": _workbook,
    "jsonl": lambda table: "".join(f"{record}\n" for record in _records(table)),
    "json": lambda table: "[\n" + ",\n".join(_records(table)) + "\n]\n",
    "parquet": lambda table: table.set_axis(_keys(table), axis=1).to_parquet(index=False),
}
