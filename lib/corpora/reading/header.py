"""Where a table begins, whether its first row names the columns, and how many columns there are."""

import re
from statistics import median_high

from lib.corpora.reading.columns import count_words, is_known, key, profile_columns
from lib.corpora.reading.grid import Grid, Options, Row, cell, check_shape, extent, is_empty

_TOP = 30  # rows in which a header is looked for


def find_header(grid: Grid, options: Options) -> None:
    """Set the grid's `names` and `start`, and the header among its choices."""
    lines = [line for line, row in grid.rows.items() if not is_empty(row)]
    rows = [grid.rows[line] for line in lines]
    first, headed = _top(grid, rows, lines, options)
    last = first + _subheadings(rows[first], rows[first + 1 :]) if headed else first
    top, below = (rows[first], rows[last + 1 :]) if headed else ([], rows[first:])
    usual = median_high(map(extent, below)) if below else 0
    if "separator" in grid.choices:
        grid.names = _delimited_names(top, below, usual)
        if headed and below and all(len(row) > max(len(top), extent(row)) for row in below):
            grid.doubts.append("Every row but the header ends in a separator. Quote the texts if it is part of them.")
    else:
        grid.names = top + [""] * (usual - len(top))
    check_shape(columns=len(grid.names))
    grid.start = lines[last] + 1 if headed else lines[first]
    grid.choices["header"] = lines[first] if headed else False


def _top(grid: Grid, rows: list[Row], lines: list[int], options: Options) -> tuple[int, bool]:
    """The index of the table's first row, and whether that is a header."""
    header, first = options.header, _after_titles(rows)
    if header is False:
        return first, False
    if header is not None and header is not True:
        if header not in lines:
            raise ValueError(f"header={header} names a {grid.unit} that is empty or not there. They count from 1.")
        return lines.index(header), True
    if (named := _row_of_known_names(rows, lines, first, options.expected)) is not None:
        return named, True
    top, below = rows[first], rows[first + 1 :]
    asked_for = any(value in options.expected and not value.isdecimal() for value in _filled(top))
    if not (header or asked_for or _subheadings(top, below) or _is_header(top, below)):
        # A header with headings missing fills as few cells as a title.
        if not (first and lines[first - 1] == lines[first] - 1 and _is_partial_header(rows[first - 1], options)):
            if count_words(top[0]) == 1 and not _recurs(top, below):
                grid.doubts.append(f"If {grid.unit} {lines[first]} is a header and not data, pass header=True.")
            return first, False
        first -= 1
    if not header and not all(re.fullmatch(r"([A-Za-z]+[ _]?)?\d+|", value.strip()) for value in rows[first]):
        grid.doubts.append(
            f"The columns' names were taken from {grid.unit} {lines[first]}. "
            f"If that is wrong, pass header=False, or header= the right {grid.unit}."
        )
    return first, True


def _subheadings(header: Row, below: list[Row]) -> int:
    """How many more rows the header takes. Survey tools spell out "StartDate", and then give ids as JSON."""
    for depth, row in enumerate(below[:2], 1):
        if any('{"ImportId"' in value for value in row):
            return depth
    second = below[0] if below else []
    pairs = zip(_filled(header), _filled(second), strict=False)
    respelled = any(key(name) == key(words) and " " not in name and " " in words for name, words in pairs)
    questions = [c for c, words in enumerate(second) if words.endswith("?") and " " in words]  # as in "Which team?"
    asks = any((p := profile_columns(below[1:], c + 1)[c]).is_classes and not p.is_prose for c in questions[:3])
    return 1 if (respelled or asks) and not _recurs(second, below[1:]) else 0


def _filled(row: Row) -> list[str]:
    return [value.strip() for value in row if value.strip()]


def _after_titles(rows: list[Row]) -> int:
    """Titles are comments, or fill one cell, or under half as many as the table's rows."""
    usual = median_high(len(_filled(row)) for row in rows[: 10 * _TOP])
    least = max(min(usual, 2), usual / 2)
    return next((i for i, row in enumerate(rows[:_TOP]) if len(_filled(row)) >= least and row[0][:2] != "# "), 0)


def _row_of_known_names(rows: list[Row], lines: list[int], first: int, expected: tuple) -> int | None:
    def known(index: int) -> int:
        names = [column for column, value in enumerate(rows[index]) if is_known(value, expected)]
        # "question" and "review" are also classes, and those recur in rows that are no copy of this one.
        others = [row for row in rows[index + 1 : index + 1000] if row != rows[index]] if names else []
        recur = [c for c in names if any(cell(row, c) == cell(rows[index], c) for row in others)]
        return 0 if recur == names else len(names)

    counts = {index: known(index) for index in range(min(len(rows), first + _TOP))}
    best = max(counts, key=counts.__getitem__)
    if counts[best] > 1:
        return best
    # Over a single column, only the gap under a title tells it from the texts.
    gap = next((index for index in range(1, min(len(rows), 5)) if lines[index] > lines[index - 1] + 1), first)
    for index in (gap, first) if len(_filled(rows[gap])) == 1 and not first else (first,):
        # One familiar word is enough among short cells. A survey's headings are long, but the user may have named one.
        likely = any(expected) or all(count_words(value) <= 4 for value in rows[index])
        if counts[index] and likely and not _recurs(rows[index], rows[index + 1 :]):
            return index
    return None


def _is_partial_header(row: Row, options: Options) -> bool:
    """Such as ",Anliegen", where pandas wrote its index without a name."""
    short = all(count_words(value) <= 3 for value in row)
    return any(is_known(value, options.expected) for value in row) or (short and not row[0].strip())


def _recurs(top: Row, below: list[Row]) -> bool:
    """Whether a cell of the top row is also a value of its column."""
    values = [(column, value.strip().casefold()) for column, value in enumerate(top) if value.strip()]
    return any(cell(row, column).casefold() == value for row in below if row != top for column, value in values)


def _is_header(top: Row, below: list[Row]) -> bool:
    """Judge a row without familiar names by how it differs from the rows under it."""
    check_shape(columns=len(top))
    values = _filled(top)
    if len(values) > 1 and values == [str(number) for number in range(len(values))]:
        return True  # what pandas writes for columns without names
    if len(values) < 2 or not below or _recurs(top, below):
        return False
    if all(re.fullmatch(r"[A-Za-z]+[ _]?\d", value) for value in values):
        return True  # v1, v2
    columns = [(v, p) for v, p in zip(top, profile_columns(below, len(top)), strict=True) if v.strip()]
    if numeric := [value for value, profile in columns if profile.numbers > 0.9]:
        return any(count_words(value) > 1 or not re.search(r"\d", value) for value in numeric)
    short = all(count_words(value) <= 3 and value[-1] not in ".!?" for value in values)
    return short or any(profile.is_classes for _, profile in columns)


def _delimited_names(header: Row, below: list[Row], usual: int) -> list[str]:
    """Most rows use `usual` cells, but a separator typed in a text makes a cell that is no column."""
    if not header:
        lengths = sorted(len(row) for row in below if len(row) > 1) or [1]
        return [""] * min(usual, lengths[len(lengths) // 10])
    # R writes no heading over its row numbers. A space after the last separator shows that it was typed in a text.
    numbers = {row[0] for row in below if len(row) > len(header) and row[0].isdigit() and row[-1][:1] != " "}
    if below and len(numbers) == len(below) and all(extent(row) == len(header) + 1 for row in below):
        return ["", *header]
    return header[: max(extent(header), usual)]
