"""CSV and TSV: the separator and the quoting. The `csv` module does the splitting."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from lib.corpora.reading import limits
from lib.corpora.reading.grid import Grid, Options, Row, is_empty

SEPARATORS = "\t,;|"
_DIALECTS: dict[str, dict[str, Any]] = {
    "double": {},
    "backslash": {"escapechar": "\\"},
    "none": {"quoting": csv.QUOTE_NONE},
}
_QUOTED = r'"(?:[^"]++|"")*+"'
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)  # Excel's own first line


def read_delimited(text: str, options: Options) -> Grid:
    declared = _DECLARED.match(text)
    separator = options.separator or (declared and declared[1]) or _separator(text, options)
    grid = _parse(text, separator, options.quoting) if options.quoting else _with_likely_quoting(text, separator)
    limits.check_shape(len(grid.rows), min((len(row) for row in grid.rows[-20:] if row), default=0))
    return grid


def evenness(text: str, separator: str) -> tuple[float, float]:
    """The share of the first rows that the separator splits, and the share that it splits into the usual width."""
    shares = [(0.0, 0.0)]
    for quoting in ("double", "none"):
        rows = islice(_reader(text, separator, quoting, skipinitialspace=True), 300)
        widths = [len(row) for row in rows if not is_empty(row)]
        if split := Counter(width for width in widths if width > 1):
            shares.append((split.total() / len(widths), max(split.values()) / len(widths)))
    return max(shares, key=sum)


def _separator(text: str, options: Options) -> str:
    shares = {separator: evenness(text, separator) for separator in SEPARATORS}
    # Prose is full of commas and has no tabs, so tabs in nearly every row outweigh anything else.
    if options.format == "tsv" or shares["\t"][1] >= 0.9:
        return "\t"
    best, second, *_ = sorted(shares, key=lambda separator: sum(shares[separator]), reverse=True)
    if shares[best][0] < 0.5:
        return ","  # a single column
    if shares[best] != shares[second]:
        return best
    # A mark that is followed by a space is punctuation.
    tight = [mark for mark in (best, second) if text.count(mark + " ") < text.count(mark) / 2]
    if len(tight) != 1:
        raise ValueError(f"Both {best!r} and {second!r} split its lines evenly. Pass separator= to say which.")
    return tight[0]


def _with_likely_quoting(text: str, separator: str) -> Grid:
    # Many TSV files have no quoting. Read with it, two stray marks would swallow the rows between them.
    if separator == "\t" and '"' in text and (bare := _with_bare_quotes(text, separator)):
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


def _with_bare_quotes(text: str, separator: str) -> Grid | None:
    """The reading without quoting, if lines with quotation marks are whole rows and the marks enclose no cells."""
    grid = _parse(text, separator, "none")
    ((width, _),) = Counter(len(row) for row in grid.rows if row).most_common(1)
    marked = [row for row in grid.rows if any('"' in cell for cell in row)]
    enclosed = [bool(re.fullmatch(_QUOTED, cell.strip())) for row in marked for cell in row if '"' in cell]
    whole = sum(len(row) == width for row in marked) >= 0.9 * len(marked)
    return grid if whole and sum(enclosed) <= len(enclosed) / 2 else None


def _parse(text: str, separator: str, quoting: str) -> Grid:
    if quoting == "double" and '"' in text and separator != " ":
        text = _without_padding(text, separator)
    reader, rows, lines = _reader(text, separator, quoting, strict=True), list[Row](), [1]
    try:
        for row in islice(reader, limits.ROWS + 1):  # one more than is allowed, to be refused
            rows.append(row)
            lines.append(reader.line_num + 1)
    except csv.Error:
        raise ValueError(
            f"A quotation mark in the row at line {lines[-1]} is not closed at the end of its cell. "
            "Correct it, or pass quoting='none' if quotation marks are part of the texts."
        ) from None
    choices = {"format": "tsv" if separator == "\t" else "csv", "separator": separator, "quoting": quoting}
    return Grid(rows=rows, lines=lines[:-1], choices=choices)


def _without_padding(text: str, separator: str) -> str:
    """Remove spaces around quoted cells. Each is matched whole, so that nothing inside one changes."""
    if not any(padded in text for padded in (f'{separator} "', '  "', '\n "', f'" {separator}', '"  ', '" \n')):
        return text
    edge = re.escape(separator) + r"\n"
    return re.sub(rf"(?<![^{edge}]) *+({_QUOTED}) *+(?![^{edge}])", r"\1", text)


def _reader(text: str, separator: str, quoting: str, **settings: Any) -> Any:
    # This limit is the whole process's, so it is only ever raised. Ours is checked later, with a line number.
    csv.field_size_limit(max(csv.field_size_limit(), limits.BYTES))
    return csv.reader(_lines(text), delimiter=separator, **_DIALECTS[quoting], **settings)


def _lines(text: str) -> Iterator[str]:
    """Unlike `splitlines`, this makes no copy of the whole, and does not break at form feeds or U+2028."""
    return (match[0] for match in re.finditer(r"[^\n]*\n|[^\n]+", text))
