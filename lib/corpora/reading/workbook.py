"""Excel workbooks. Formulas are not run: a cell holds the value that was last saved with it."""

import datetime
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from lib.corpora.reading import limits
from lib.corpora.reading.grid import Grid, Options, Row, extent, is_empty
from lib.corpora.reading.names import is_known
from lib.progress import track

_ESCAPED = re.compile(r"_x(00[01][0-9A-F])_")  # how Excel stores a control character


def read_workbook(path: Path, options: Options) -> Grid:
    import openpyxl  # slow to import, and only this format needs it

    try:
        _check_archive(path)
        # It warns of styles and extensions that it would lose on saving. It is given a file, or it judges the name.
        with (
            path.open("rb") as file,
            warnings.catch_warnings(action="ignore", category=UserWarning),
            closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book,
        ):
            return _read_sheet({sheet.title: sheet for sheet in book.worksheets}, options)
    except (zipfile.BadZipFile, zlib.error, EOFError, LookupError, SyntaxError, TypeError) as error:
        raise ValueError("It is not a whole xlsx workbook. Save it again, as xlsx or CSV.") from error


def _check_archive(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise ValueError("It is a zip archive but no xlsx workbook. Unpack it, or save it as xlsx or CSV.")
        limits.check_size(sum(part.file_size for part in archive.infolist() if part.filename.endswith(".xml")))


def _read_sheet(sheets: dict[str, Any], options: Options) -> Grid:
    heads = {name: list(islice((r for r in _rows(sheet) if not is_empty(r)), 30)) for name, sheet in sheets.items()}
    filled = [name for name, head in heads.items() if head and sheets[name].sheet_state == "visible"]
    if options.sheet is None:
        name = _likely_sheet({name: heads[name] for name in filled}, options.expected)
    elif not (name := next((n for n in sheets if n.strip().casefold() == str(options.sheet).strip().casefold()), "")):
        raise ValueError(f"It has no sheet {options.sheet!r}. Pass sheet= one of {', '.join(map(repr, sheets))}.")
    rows = list(track(_rows(sheets[name]), "Reading"))
    while rows and not rows[-1]:  # rows that were formatted and never used
        rows.pop()
    grid = Grid(rows=rows, lines=list(range(1, len(rows) + 1)), choices={"format": "xlsx", "sheet": name})
    if options.sheet is None and (others := [repr(other) for other in filled if other != name]):
        grid.doubts.append(f"Sheet {name!r} was read, and not {', '.join(others)}. Pass sheet= to choose.")
    return grid


def _likely_sheet(heads: dict[str, list[Row]], expected: tuple[str, ...]) -> str:
    if not heads:
        raise ValueError("It is empty.")
    tables = [name for name, head in heads.items() if sum(extent(row) > 1 for row in head) > 1] or list(heads)
    headed = [name for name in tables if any(sum(is_known(c, expected) for c in row) > 1 for row in heads[name])]
    if len(likely := headed or tables) > 1:
        raise ValueError(f"The sheets {', '.join(map(repr, likely))} all hold data. Pass sheet= to choose one.")
    return likely[0]


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs state too small a range, and rows past it would be lost
    for number, cells in enumerate(sheet.iter_rows(), 1):
        row = [_as_text(cell) for cell in cells]
        del row[extent(row) :]
        limits.check_shape(number, len(row))
        yield row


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
