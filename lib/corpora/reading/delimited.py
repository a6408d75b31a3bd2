"""CSV and TSV: the separator and the quoting. The `csv` module does the splitting."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from statistics import mode
from typing import Any

from lib.corpora.reading.grid import BYTES, COLUMNS, ROWS, Grid, Options, Row, check_shape, is_empty
from lib.corpora.reading.names import is_known

_SEPARATORS = "\t,;|"
# These are separators only between a text and a short label, and not in "@name" or an email address.
_RARE_SEPARATOR = re.compile(r"^[\w -]{0,30}\w([@^~])(?![\w-]+\.\w)\S|\S([@^~])[\w -]{1,30}$", re.MULTILINE)
_NO_SEPARATOR = "\udfff"  # half a character, which no decoded text holds
_DIALECTS: dict[str, dict[str, Any]] = {
    "double": {},
    "single": {"quotechar": "'"},
    "backslash": {"escapechar": "\\"},
    "none": {"quoting": csv.QUOTE_NONE},
}
_QUOTED = r'"(?:[^"]++|"")*+"'
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t ]*(?=\n)', re.IGNORECASE)  # Excel's own first line


def read_delimited(text: str, options: Options) -> Grid:
    if declared := _DECLARED.match(text):
        text = text[declared.end() :]
    stated = options.separator or (declared and declared[1]) or (options.format == "tsv" and "\t")
    separator = stated or likely_separator(text, options.wide) or ("," if options.wide else _NO_SEPARATOR)
    grid = _parse(text, separator, options.quoting) if options.quoting else _with_likely_quoting(text, separator)
    check_shape(len(grid.rows))
    if separator == _NO_SEPARATOR:
        grid.choices["separator"] = None
        if marks := [mark for mark in _SEPARATORS if _shares(_first_rows(text, mark))[1] == 1]:
            grid.doubts.append(f"It was read as one column. If {marks[0]!r} separates columns, pass separator=.")
    return grid


def likely_separator(text: str, wide: bool) -> str | None:
    """The one that splits the first rows best. If the file need not be `wide`, punctuation does not count."""
    top = "".join(islice(_lines(text), 300))
    rare = Counter(map("".join, _RARE_SEPARATOR.findall(top)))
    scores = {}
    for mark in [*_SEPARATORS, *(mark for mark, count in rare.items() if count > 0.8 * len(re.findall(r"\S.*", top)))]:
        rows = _first_rows(text, mark)
        split, even = _shares(rows)
        if mark == "\t" and even >= 0.9:  # prose is full of commas and has no tabs, so these outweigh anything else
            return mark
        tight = sum(map(_is_tight, rows)) / len(rows)
        headers = (row[:COLUMNS] for row in rows[:5] if _is_tight(row) or all(map(is_known, row)))
        has_names = any(sum(map(is_known, row)) > 1 for row in headers)
        if has_names or tight > 0.5 or (split >= 0.5 and (wide or mark == "\t")):
            scores[mark] = has_names, split + even + tight
    best = [mark for mark, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise ValueError(f"Both {best[0]!r} and {best[1]!r} split its lines evenly. Pass separator= to say which.")
    return best[0] if best else None


def _first_rows(text: str, separator: str) -> list[Row]:
    """With quoting or without, whichever splits better: a stray quotation mark can swallow the rows under it."""
    readings = (
        [row for row in islice(_reader(text, separator, quoting), 300) if not is_empty(row)] or [[]]
        for quoting in ("double", "none")
    )
    return max(readings, key=lambda rows: sum(_shares(rows)))


def _shares(rows: list[Row]) -> tuple[float, float]:
    """The shares of the rows that were split at all, and that were split into the usual number of cells."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return widths.total() / len(rows), max(widths.values(), default=0) / len(rows)


def _is_tight(row: Row) -> bool:
    """A comma in prose has a space after it, or stands in a number such as 1,000."""
    return any(b[:1] != " " and not (a[-1:].isdigit() and re.match(r"\d{3}\b", b)) for a, b in pairwise(row))


def _with_likely_quoting(text: str, separator: str) -> Grid:
    if re.search(rf"'(?<![^{re.escape(separator)}\n]')", text) and _has_single_quotes(text, separator):
        return _parse(text, separator, "single")
    # Many TSV files have no quoting. Read with it, two stray marks would swallow the rows between them.
    if separator == "\t" and '"' in text and (bare := _with_bare_quotes(text, separator)):
        with suppress(ValueError):
            if joined := bare.rows.keys() - _parse(text, separator, "double").rows.keys():
                bare.doubts.append(f"If line {min(joined)} goes on with a quoted text, pass quoting='double'.")
        return bare
    try:
        return _parse(text, separator, "double")
    except ValueError:
        if '\\"' in text:
            with suppress(ValueError):
                return _parse(text, separator, "backslash")
        if bare := _with_bare_quotes(text, separator):
            return bare
        raise


def _has_single_quotes(text: str, separator: str) -> bool:
    """Whether apostrophes enclose every cell that begins with one, and do so of need or in every row."""
    edge = re.escape(separator) + r"\n"
    openings = re.findall(rf"""(?<![^{edge}])(?:'(?:[^']++|'')*+'(?![^{edge}])|'|{_QUOTED})""", text)
    inner = [opening[1:-1] for opening in openings if opening[0] == "'"]
    needed = any("\n" not in value and (separator in value or "''" in value) for value in inner)
    return "'" not in openings and len(inner) > len(openings) / 2 and (needed or len(inner) >= text.count("\n"))


def _with_bare_quotes(text: str, separator: str) -> Grid | None:
    """The reading without quoting, if lines with quotation marks are whole rows and the marks enclose no cells."""
    grid = _parse(text, separator, "none")
    rows = [row for row in grid.rows.values() if row]
    marked = [row for row in rows if '"' in "".join(row)]
    width = mode([len(row) for row in rows if len(row) > 1 and '"' not in "".join(row)] or map(len, rows))
    enclosed = [bool(re.fullmatch(_QUOTED, cell.strip())) for row in marked for cell in row if '"' in cell]
    whole = sum(len(row) == width for row in marked) >= 0.9 * len(marked)
    return grid if whole and sum(enclosed) <= len(enclosed) / 2 else None


def _parse(text: str, separator: str, quoting: str) -> Grid:
    edge = re.escape(separator) + r"\n"
    if quoting == "double" and separator != " " and re.search(rf'"(?:(?<=[{edge} ] ")| [{edge} ])', text):
        # Spaces around a quoted cell go. Each cell is matched whole, so that nothing inside one changes.
        text = re.sub(rf"(?<![^{edge}]) *+({_QUOTED}) *+(?![^{edge}])", r"\1", text)
    if quoting == "backslash":  # the module would also drop the one in C:\temp
        text = re.sub(rf'(\\["\\{edge}])|\\', lambda match: match[1] or "\\\\", text)
    reader, rows, line = _reader(text, separator, quoting, strict=True), {}, 1
    try:
        for row in islice(reader, ROWS + 1):  # one more than is allowed, to be refused
            rows[line] = row
            line = reader.line_num + 1
    except csv.Error:
        raise ValueError(
            f"A quotation mark in the row at line {line} is not closed at the end of its cell. "
            "Correct it, or pass quoting='none' if quotation marks are part of the texts."
        ) from None
    return Grid(rows, {"format": "tsv" if separator == "\t" else "csv", "separator": separator, "quoting": quoting})


def _reader(text: str, separator: str, quoting: str, **settings: Any) -> Any:
    # This limit is the whole process's, so it is only ever raised. Ours is checked later, with a line number.
    csv.field_size_limit(max(csv.field_size_limit(), BYTES))
    return csv.reader(_lines(text), delimiter=separator, **_DIALECTS[quoting], **settings)


def _lines(text: str) -> Iterator[str]:
    """Unlike `splitlines`, this makes no copy of the whole, and does not break at form feeds or U+2028."""
    return (match[0] for match in re.finditer(r"[^\n]*\n|[^\n]+", text))
