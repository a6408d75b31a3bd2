"""A file as rows of cells, before any column is given a meaning, and the limits on its size."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

from lib.corpora.reading.report import FORM, Report, located
from lib.support.checks import check_choice, check_count, check_memory, counted

FORMATS = ("csv", "tsv", "xlsx", "jsonl", "json", "parquet", "fasttext", "trec", "lines", "text")
QUOTINGS = ("double", "single", "backslash", "none")
BYTES = 1_000_000_000
ROWS = 2_000_000
COLUMNS = 1_000
CHARACTERS = 1_000_000
Row = list[str]
Column = str | int  # a heading, or a position counted from 1


@dataclass(frozen=True)
class Options:
    """What the user settled about a file's form, as in `read_labelled`. None is to be worked out."""

    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    quoting: str | None = None
    header: bool | int | None = None
    sheet: str | None = None
    _: KW_ONLY
    expected: tuple[Column | None, ...] = ()  # the columns that will be asked for, whose names give the header away
    wide: bool = True  # whether several columns are needed; if not, the file may well be a single one of prose

    def __post_init__(self) -> None:
        if self.format is not None:
            check_choice("format", self.format, FORMATS)
        if self.quoting is not None:
            check_choice("quoting", self.quoting, QUOTINGS)
        if self.header is not None and not isinstance(self.header, bool):
            check_count("header, unless True or False, is a line number and", self.header)
        separator = self.separator
        if separator is not None and (not isinstance(separator, str) or len(separator) != 1 or separator in '"\r\n'):
            raise ValueError(f"separator must be one character, such as ';' or '\\t'; got {separator!r}.")


class Items(str):
    """A cell that was a list of several items, with one on each line."""


@dataclass
class Grid:
    """Every row of a file as strings, with its title, header and empty rows.

    A row may be shorter than `names`, or longer where it spills past the last column. A blank line has no cells.
    """

    rows: dict[int, Row]  # by the line on which each begins, or else its number among the rows; from 1
    choices: dict[str, Any]  # format, encoding, separator, quoting, sheet and header, where they apply
    names: list[str] = field(default_factory=list)  # "" for a column that the file does not name
    start: int = 1  # the first line under the title and header
    unreadable: set[int] = field(default_factory=set)  # lines of broken JSON
    rivals: list[int] = field(default_factory=list)  # an annotation tool's columns, any of which may be the label
    doubts: list[str] = field(default_factory=list)  # guesses that the user should check

    @property
    def unit(self) -> str:
        return "row" if self.choices["format"] in ("xlsx", "json", "parquet") else "line"

    @property
    def is_quoted(self) -> bool:
        return self.choices.get("quoting", "none") != "none"

    def body(self) -> Iterator[tuple[int, Row]]:
        """The line and cells of each row that holds data."""
        return ((line, row) for line, row in self.rows.items() if line >= self.start and not is_empty(row))

    def passed_over(self) -> dict[str, list[int]]:
        """The lines that are neither header nor body, by reason."""
        lines, header = defaultdict(list), self.choices.get("header")
        for line, row in self.rows.items():
            if is_empty(row):
                lines["not a JSON object" if line in self.unreadable else "empty"].append(line)
            elif line < self.start and line != header:
                lines["part of the header" if header and line > header else "above the table"].append(line)
        return lines

    def excess(self, row: Row) -> int:
        """How many cells a row has past the last column. A comma at the end of an unquoted text makes an empty one."""
        if len(row) <= len(self.names):
            return 0
        typed = len(row) - self.padding if self.choices.get("separator") in (",", ";", "|") else 0
        return max(extent(row), typed, len(self.names)) - len(self.names)

    def joined(self, row: Row, column: int) -> Row:
        """The row with its excess put back into one cell. A workbook's was made when it was imported from CSV."""
        end = column + self.excess(row) + 1
        return [*row[:column], (self.choices.get("separator") or ",").join(row[column:end]), *row[end:]]

    @cached_property
    def padding(self) -> int:
        """The number of separators that end every full row, and so belong to no text."""
        width = len(self.names)
        return min((len(row) - width for _, row in self.body() if extent(row) <= width <= len(row)), default=0)

    @cached_property
    def titles(self) -> list[str]:
        """What to call each column: its heading if no other answers to that, else "column 3"."""
        places = [f"column {number}" for number in range(1, len(self.names) + 1)]
        names = [name.strip() for name in self.names]
        counts = Counter([*names, *places])
        return [name if name and counts[name] == 1 else place for name, place in zip(names, places, strict=True)]

    def report(self, columns: dict[str, int], **findings: Any) -> Report:
        report = Report(
            {name: self.choices.get(name) for name in ("file", *FORM)},
            columns={role: self.titles[column] for role, column in columns.items()},
            unused=[title for column, title in enumerate(self.titles) if column not in columns.values()],
            unit=self.unit,
            **findings,
        )
        report["warnings"] = [*self.doubts, *report.cautions()]
        return report

    def locate(self, lines: list[int]) -> str:
        return located(lines, self.unit)


def is_empty(row: Row) -> bool:
    return not any(map(str.strip, row))


def cell(row: Row, column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def extent(row: Row) -> int:
    """The row's length without the empty cells at its end."""
    return next((length for length in range(len(row), 0, -1) if row[length - 1].strip()), 0)


def check_size(size: int, read: bool = False) -> None:
    """`size` is in bytes, and after unpacking for the formats that are compressed. Once `read`, it has its memory."""
    if size > BYTES:
        limit = BYTES // 10**6
        held = max(round(size / 10**6), limit + 1)  # never rounded down to the limit itself
        raise ValueError(f"It holds {held:,} MB, and the limit is {limit:,} MB. Use a sample of it.")
    if not read:  # the decoded text takes up to four bytes a character, and lives beside the cells and the table
        check_memory(10 * size, "Reading this file", "Use a sample of it.")


def check_shape(rows: int = 0, columns: int = 0) -> None:
    if rows > ROWS:
        raise ValueError(f"It has more than {counted(ROWS, 'row')}, which is the limit. Use a sample of it.")
    if columns > COLUMNS:
        raise ValueError(f"It has more than {counted(COLUMNS, 'column')}, which is the limit. Keep those you need.")


def check_length(length: int, where: str) -> None:
    if length > CHARACTERS:
        raise ValueError(f"The text at {where} has {length:,} characters, and the limit is {CHARACTERS:,}. Split it.")
