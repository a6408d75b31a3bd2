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

from lib.corpora.reading.columns import is_known
from lib.corpora.reading.grid import Grid, Options, Row, check_shape, check_size, is_empty
from lib.corpora.reading.report import listed
from lib.progress import track

_LONGEST_GAP = 1000  # empty rows that are kept between two full ones; a stray cell may be a million rows down
_ESCAPED = re.compile(r"_x(00[01][0-9A-F]|005F)_")  # how Excel stores a control character, and this pattern itself


def read_workbook(path: Path, options: Options) -> Grid:
    rows, formulas, last = dict[int, Row](), set[tuple[int, int]](), 0
    try:
        with _sheets(path, saved_values=False) as sheets:
            name, doubts = _choose_sheet(sheets, options)
            for number, row in track(_filled_rows(sheets[name], formulas), "Reading"):
                rows.update((gap, []) for gap in range(last + 1, number)[:_LONGEST_GAP])
                rows[number], last = row, number
                check_shape(len(rows), len(row))
        unsaved = _fill_in_values(path, name, rows, formulas) if formulas else []
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, TypeError) as error:
        raise ValueError("It is not a whole xlsx workbook. Save it again, as xlsx or CSV.") from error
    while rows and is_empty(rows[next(reversed(rows))]):  # rows of formulas that were never used
        rows.popitem()
    grid = Grid(rows, {"format": "xlsx", "sheet": name}, doubts=doubts)
    if unsaved:
        doubts.append(f"A formula with no saved value was read as typed in {grid.locate(unsaved)}.")
    return grid


@contextmanager
def _sheets(path: Path, saved_values: bool) -> Iterator[dict[str, Any]]:
    import openpyxl  # slow to import, and only this format needs it
    from openpyxl.cell.read_only import ReadOnlyCell

    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise ValueError("It is a zip archive but no xlsx workbook. Unpack it, or save it as xlsx or CSV.")
        check_size(sum(part.file_size for part in archive.infolist() if part.filename.endswith(".xml")))
    # It warns of styles and extensions that it would lose on saving. It is given a file, or it judges the name.
    with (
        path.open("rb") as file,
        warnings.catch_warnings(action="ignore", category=UserWarning),
        closing(openpyxl.load_workbook(file, read_only=True, data_only=saved_values, keep_links=False)) as book,
    ):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs state too small a range, and rows past it would be lost
            # Otherwise a row is padded out to its last formatted cell, which may be in column 16,384.
            sheet._get_row = lambda cells, *_, sheet=sheet: [ReadOnlyCell(sheet, **cell) for cell in cells]
        yield {sheet.title: sheet for sheet in book.worksheets}


def _choose_sheet(sheets: dict[str, Any], options: Options) -> tuple[str, list[str]]:
    """The sheet's name, and a doubt if others hold something too."""
    if options.sheet is not None:
        if found := [name for name in sheets if name.strip().casefold() == str(options.sheet).strip().casefold()]:
            return found[0], []
        raise ValueError(f"It has no sheet {options.sheet!r}. Pass sheet= one of {listed(list(sheets), 30)}.")
    heads = {name: [row for _, row in islice(_filled_rows(sheet, set()), 30)] for name, sheet in sheets.items()}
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


def _filled_rows(sheet: Any, formulas: set[tuple[int, int]]) -> Iterator[tuple[int, Row]]:
    """The number and cells of each row that holds something. The places of formulas are added to `formulas`."""
    for cells in filter(None, sheet.iter_rows()):
        formulas.update((cell.row, cell.column) for cell in cells if cell.data_type == "f")
        if texts := {cell.column: text for cell in cells if (text := _as_text(cell)).strip()}:
            yield cells[-1].row, [texts.get(column, "") for column in range(1, max(texts) + 1)]


def _fill_in_values(path: Path, name: str, rows: dict[int, Row], formulas: set[tuple[int, int]]) -> list[int]:
    """Return the rows in which a formula has none. That is what pandas makes of a text that begins with "="."""
    unsaved = set()
    with _sheets(path, saved_values=True) as sheets:
        cells = (cell for row in sheets[name].iter_rows() for cell in row if (cell.row, cell.column) in formulas)
        for cell in cells:
            if cell.value is None and cell.data_type == "n":
                unsaved.add(cell.row)
            else:
                rows[cell.row][cell.column - 1] = _as_text(cell)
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
