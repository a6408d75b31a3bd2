"""Excel workbooks. Formulas are not run: a cell holds the value that was last saved with it."""

import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from lib.corpora.reading import limits
from lib.corpora.reading.grid import Grid, Options, Row, extent, is_empty
from lib.corpora.reading.names import is_known
from lib.corpora.reading.report import listed
from lib.progress import track

_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F)_")  # how Excel stores a control character, and this pattern itself


def read_workbook(path: Path, options: Options) -> Grid:
    try:
        _check_archive(path)
        with _sheets(path, saved_values=False) as sheets:
            name, doubts = _choose_sheet(sheets, options)
            formulas: set[tuple[int, int]] = set()
            rows = list(track(_rows(sheets[name], formulas), "Reading"))
        unsaved = _fill_in_values(path, name, rows, formulas) if formulas else []
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, TypeError) as error:
        raise ValueError("It is not a whole xlsx workbook. Save it again, as xlsx or CSV.") from error
    while rows and is_empty(rows[-1]):  # rows that were formatted, or given a formula, and never used
        rows.pop()
    grid = Grid.numbered(rows, [], format="xlsx", sheet=name)
    grid.doubts = doubts
    if unsaved:
        doubts.append(f"A formula with no saved value was read as typed in {grid.locate(unsaved)}.")
    return grid


@contextmanager
def _sheets(path: Path, saved_values: bool) -> Iterator[dict[str, Any]]:
    import openpyxl  # slow to import, and only this format needs it

    # It warns of styles and extensions that it would lose on saving. It is given a file, or it judges the name.
    with (
        path.open("rb") as file,
        warnings.catch_warnings(action="ignore", category=UserWarning),
        closing(openpyxl.load_workbook(file, read_only=True, data_only=saved_values, keep_links=False)) as book,
    ):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs state too small a range, and rows past it would be lost
        yield {sheet.title: sheet for sheet in book.worksheets}


def _check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise ValueError("It is a zip archive but no xlsx workbook. Unpack it, or save it as xlsx or CSV.")
        limits.check_size(sum(part.file_size for part in archive.infolist() if part.filename.endswith(".xml")))


def _choose_sheet(sheets: dict[str, Any], options: Options) -> tuple[str, list[str]]:
    """The sheet's name, and a doubt if others hold something too."""
    if options.sheet is not None:
        if found := [name for name in sheets if name.strip().casefold() == str(options.sheet).strip().casefold()]:
            return found[0], []
        raise ValueError(f"It has no sheet {options.sheet!r}. Pass sheet= one of {listed(list(sheets), 30)}.")
    heads = {name: list(islice(filter(None, _rows(sheet, set())), 30)) for name, sheet in sheets.items()}
    filled = [name for name, head in heads.items() if head]
    visible = [name for name in filled if sheets[name].sheet_state == "visible"]
    known = {name: max(sum(is_known(c, options.expected) for c in row) for row in heads[name]) for name in visible}
    tables = [n for n in visible if sum(len(row) > 1 for row in heads[n]) > 1 or (known[n] and not options.wide)]
    headed = [name for name in tables if known[name] > 1]
    name, *rivals = headed or tables or visible or filled or sheets
    if rivals and filled:
        raise ValueError(f"The sheets {listed([name, *rivals], 30)} all hold data. Pass sheet= to choose one.")
    others = [other for other in filled if other != name]
    return name, [f"Sheet {name!r} was read, and not {listed(others)}. Pass sheet= to choose."] if others else []


def _rows(sheet: Any, formulas: set[tuple[int, int]]) -> Iterator[Row]:
    """The places of formulas, counted from 0, are added to `formulas`."""
    for index, cells in enumerate(sheet.iter_rows()):
        formulas.update((index, column) for column, cell in enumerate(cells) if cell.data_type == "f")
        row = [_as_text(cell) for cell in cells]
        del row[extent(row) :]
        limits.check_shape(index + 1, len(row))
        yield row


def _fill_in_values(path: Path, name: str, rows: list[Row], formulas: set[tuple[int, int]]) -> list[int]:
    """Return the rows in which a formula has none. That is what pandas makes of a text that begins with "="."""
    unsaved = set()
    with _sheets(path, saved_values=True) as sheets:
        for index, cells in enumerate(sheets[name].iter_rows()):
            for column in (column for column in range(len(cells)) if (index, column) in formulas):
                if cells[column].value is None and cells[column].data_type == "n":
                    unsaved.add(index + 1)
                else:
                    rows[index][column] = _as_text(cells[column])
    return sorted(unsaved)


def _as_text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and float(value).is_integer():
        zeros = cell.number_format or ""  # 007 is stored as 7 with the format 000
        return str(int(value)).zfill(0 if zeros.strip("0") else len(zeros))
    return str(value).removesuffix(" 00:00:00") if isinstance(value, datetime.datetime) else str(value)
