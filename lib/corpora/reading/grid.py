"""A file as rows of cells, before any column is given a meaning."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from lib.checks import check_choice, check_count
from lib.corpora.reading.report import located

FORMATS = ("csv", "tsv", "xlsx", "jsonl", "json", "parquet", "fasttext", "trec", "lines", "text")
QUOTINGS = ("double", "backslash", "none")
Row = list[str]


@dataclass(frozen=True, kw_only=True)
class Options:
    """What the user settled about a file's form, as in `read_labelled`. None is to be worked out."""

    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    quoting: str | None = None
    header: bool | int | None = None
    sheet: str | None = None
    expected: tuple[str, ...] = ()  # column names that will be asked for, which give the header away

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


@dataclass(kw_only=True)
class Grid:
    """Every row of a file as strings, with its title, header and empty rows.

    A row may be shorter than `names`, or longer where it spills past the last column.
    """

    rows: list[Row]
    lines: list[int]  # the line on which each row begins, or else its number among the rows; from 1
    choices: dict[str, Any]  # format, encoding, separator, quoting, sheet and header, where they apply
    names: list[str] = field(default_factory=list)  # "" for a column that the file does not name
    start: int = 0  # the index of the first row under the title and header
    unreadable: dict[int, str] = field(default_factory=dict)  # lines that were not split into cells, and why
    doubts: list[str] = field(default_factory=list)  # guesses that the user should check

    @property
    def unit(self) -> str:
        return "row" if self.choices["format"] in ("xlsx", "json", "parquet") else "line"

    def body(self) -> Iterator[tuple[int, Row]]:
        """The line and cells of each row that holds data."""
        for line, row in zip(self.lines[self.start :], self.rows[self.start :], strict=True):
            if not is_empty(row) and line not in self.unreadable:
                yield line, row

    def locate(self, lines: list[int]) -> str:
        """Such as "2 rows (lines 4, 9)"."""
        return located(lines, self.unit)

    def title(self, column: int) -> str | int:
        """What to call a column: its name if that is its own, else its position from 1."""
        name = self.names[column].strip()
        return name if name and sum(other.strip() == name for other in self.names) == 1 else column + 1


def is_empty(row: Row) -> bool:
    return not any(map(str.strip, row))


def cell(row: Row, column: int) -> str:
    return row[column].strip() if column < len(row) else ""


def extent(row: Row) -> int:
    """The row's length without the empty cells at its end."""
    return next((length for length in range(len(row), 0, -1) if row[length - 1].strip()), 0)
