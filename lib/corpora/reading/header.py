"""Where a table begins, whether its first row names the columns, and how many columns there are."""

import re
from statistics import median_high

from lib.corpora.reading import limits
from lib.corpora.reading.grid import Grid, Options, Row, cell, extent, is_empty
from lib.corpora.reading.names import is_known
from lib.corpora.reading.profiles import count_words, is_number, profile_columns

_TOP = 30  # rows in which a header is looked for


def find_header(grid: Grid, options: Options) -> None:
    """Set the grid's `names` and `start`, and the header among its choices."""
    used = [index for index, row in enumerate(grid.rows) if not is_empty(row)]
    rows = [grid.rows[index] for index in used]
    first, headed = _top(grid, rows, [grid.lines[index] for index in used], options)
    top, below = rows[first] if headed else [], rows[first + headed :]
    if "separator" in grid.choices:
        grid.names = _delimited_names(top, below)
    else:
        grid.names = top + [""] * (_usual_extent(below) - len(top))
    limits.check_shape(0, len(grid.names))
    grid.start = used[first] + headed
    grid.choices["header"] = grid.lines[used[first]] if headed else False


def _top(grid: Grid, rows: list[Row], lines: list[int], options: Options) -> tuple[int, bool]:
    """The index of the table's first row, and whether that is a header."""
    header, first = options.header, _after_titles(rows)
    if header is False:
        return first, False
    if header is not None and header is not True:
        if header not in lines:
            raise ValueError(f"header={header} names a {grid.unit} that is empty or not there. They count from 1.")
        return lines.index(header), True
    if (named := _row_of_known_names(rows, first, options.expected)) is not None:
        return named, True
    return first, header or _is_header(grid, rows[first], rows[first + 1 :], lines[first])


def _filled(row: Row) -> int:
    return sum(1 for value in row if value.strip())


def _after_titles(rows: list[Row]) -> int:
    """Titles fill one cell, or under half as many as the table's rows."""
    usual = median_high(map(_filled, rows[: 10 * _TOP]))
    least = max(min(usual, 2), usual / 2)
    return next((i for i, row in enumerate(rows[:_TOP]) if _filled(row) >= least and not _is_comment(row)), 0)


def _is_comment(row: Row) -> bool:
    return bool(row) and row[0].startswith(("# ", "sep="))


def _row_of_known_names(rows: list[Row], first: int, expected: tuple[str, ...]) -> int | None:
    def known(index: int) -> int:
        names = [column for column, value in enumerate(rows[index]) if is_known(value, expected)]
        # "question" and "review" are also classes, and those recur in rows that are no copy of this one.
        others = [row for row in rows[index + 1 : index + 1000] if row != rows[index]] if names else []
        recur = [c for c in names if any(cell(row, c) == cell(rows[index], c) for row in others)]
        return 0 if recur == names else len(names)

    counts = {index: known(index) for index in range(first, min(len(rows), first + _TOP))}
    best = max(counts, key=counts.__getitem__)
    if counts[best] > 1:
        return best
    # One familiar word is enough among short cells. A survey's headings are long, but the user may have named one.
    likely = all(count_words(value) <= 4 for value in rows[first]) or bool(expected)
    return first if counts[first] and likely and not _recurs(rows[first], rows[first + 1 :]) else None


def _recurs(top: Row, below: list[Row]) -> bool:
    """Whether a cell of the top row is also a value of its column."""
    values = [(column, value.strip().casefold()) for column, value in enumerate(top) if value.strip()]
    return any(cell(row, column).casefold() == value for row in below if row != top for column, value in values)


def _is_header(grid: Grid, top: Row, below: list[Row], line: int) -> bool:
    """Judge a row without familiar names by how it differs from the rows under it."""
    limits.check_shape(0, len(top))
    values = [value.strip() for value in top if value.strip()]
    if len(values) > 1 and values == [str(number) for number in range(len(values))]:
        return True  # what pandas writes for columns without names
    if not below or _recurs(top, below):
        return False
    if all(re.fullmatch(r"[A-Za-z]+[ _]?\d", value) for value in values):
        return True  # v1, v2
    columns = [(v.strip(), p) for v, p in zip(top, profile_columns(below, len(top)), strict=True) if v.strip()]
    if numeric := [value for value, profile in columns if profile.numbers > 0.9]:
        return not any(map(is_number, numeric))
    if len(values) > 1 and all(count_words(v) <= 3 and v[-1] not in ".!?" for v in values):
        grid.doubts.append(
            f"The columns' names were taken from {grid.unit} {line}. "
            f"If that is wrong, pass header=False, or header= the right {grid.unit}."
        )
        return True
    if any(profile.is_classes for _, profile in columns) and len(values) > 1:
        raise ValueError(
            f"{grid.unit.title()} {line} could be a header, or the only example of its class. "
            "Pass header=True or header=False."
        )
    return False


def _delimited_names(header: Row, below: list[Row]) -> list[str]:
    """Here a separator typed in a text makes a cell too many, so not every cell in use is a column."""
    if not header:
        lengths = sorted(len(row) for row in below if len(row) > 1) or [1]
        return [""] * min(_usual_extent(below), lengths[len(lengths) // 10])
    if below and all(extent(row) == len(header) + 1 for row in below) and _are_row_names(below):
        return ["", *header]  # R writes no heading over its row names
    return header[: max(extent(header), _usual_extent(below))]


def _are_row_names(rows: list[Row]) -> bool:
    return all(row[0].isdigit() for row in rows) and len({row[0] for row in rows}) == len(rows)


def _usual_extent(rows: list[Row]) -> int:
    return median_high(map(extent, rows)) if rows else 0
