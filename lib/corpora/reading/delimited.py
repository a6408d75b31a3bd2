"""CSV and TSV: the separator and the quoting. The `csv` module does the splitting."""

import csv
import re
from collections import Counter
from contextlib import suppress
from itertools import islice, pairwise
from statistics import mode
from typing import Any, NamedTuple

from lib.corpora.reading.columns import is_known
from lib.corpora.reading.grid import BYTES, COLUMNS, ROWS, Grid, Options, Row, check_shape, is_empty

_SEPARATORS = "\t,;|"
_NO_SEPARATOR = "\udfff"  # half a character, which no decoded text holds
_DIALECTS: dict[str, dict[str, Any]] = {
    "double": {},
    "single": {"quotechar": "'"},
    "backslash": {"escapechar": "\\"},
    "none": {"quoting": csv.QUOTE_NONE},
}
_QUOTED = r'"(?:[^"]++|"")*+"'
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t ]*(?=\n)', re.IGNORECASE)  # Excel's own first line


class _Split(NamedTuple):
    """What a separator does to the first rows, in shares of them."""

    split: float
    even: float  # split into the usual number of cells
    tight: float  # split somewhere that is not punctuation
    names: int  # the most cells in one of the top rows that are usual names for columns


def read_delimited(text: str, options: Options) -> Grid:
    if declared := _DECLARED.match(text):
        text = text[declared.end() :]
    separator = options.separator or (declared and declared[1]) or _separator(text, options)
    grid = _parse(text, separator, options.quoting) if options.quoting else _with_likely_quoting(text, separator)
    last_rows = islice(reversed(grid.rows.values()), 20)
    check_shape(len(grid.rows), min((len(row) for row in last_rows if row), default=0))
    if separator == _NO_SEPARATOR:
        grid.choices["separator"] = None
        if marks := [mark for mark in _SEPARATORS if _try(text, mark).even == 1]:
            grid.doubts.append(f"It was read as one column. If {marks[0]!r} separates columns, pass separator=.")
    return grid


def is_delimited(text: str) -> bool:
    """For a file without a telling name."""
    splits = (_try(text, mark) for mark in _SEPARATORS)
    return any(split.tight >= 0.8 or split.names > 1 for split in splits) or _try(text, "\t").split >= 0.5


def _try(text: str, separator: str) -> _Split:
    # Of two readings the better counts, since a stray quotation mark can swallow the rows under it.
    readings = []
    for quoting in ("double", "none"):
        rows = [row for row in islice(_reader(text, separator, quoting), 300) if not is_empty(row)] or [[]]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        split, even, tight = widths.total(), max(widths.values(), default=0), sum(map(_is_tight, rows))
        tops = [row[:COLUMNS] for row in rows[:5] if _is_tight(row) or all(map(is_known, row))]
        names = max((sum(map(is_known, row)) for row in tops), default=0)
        readings.append(_Split(split / len(rows), even / len(rows), tight / len(rows), names))
    return max(readings, key=lambda reading: reading.split + reading.even)


def _is_tight(row: Row) -> bool:
    """A comma in prose has a space after it, or stands in a number such as 1,000."""
    return any(b[:1] != " " and not (a[-1:].isdigit() and re.match(r"\d{3}\b", b)) for a, b in pairwise(row))


def _separator(text: str, options: Options) -> str:
    splits = {mark: _try(text, mark) for mark in _SEPARATORS}
    # Prose is full of commas and has no tabs, so tabs in nearly every row outweigh anything else.
    if options.format == "tsv" or splits["\t"].even >= 0.9:
        return "\t"
    scores = {
        mark: (split.names > 1, split.split + split.even + split.tight)
        for mark, split in splits.items()
        if split.names > 1 or split.tight > 0.5 or (options.wide and split.split >= 0.5)
    }
    best = [mark for mark, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise ValueError(f"Both {best[0]!r} and {best[1]!r} split its lines evenly. Pass separator= to say which.")
    return best[0] if best else "," if options.wide else _NO_SEPARATOR


def _with_likely_quoting(text: str, separator: str) -> Grid:
    if _has_single_quotes(text, separator):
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
    if not text.startswith("'") and f"{separator}'" not in text and "\n'" not in text:
        return False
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
    if quoting == "double" and '"' in text and separator != " ":
        text = _without_padding(text, separator)
    if quoting == "backslash":  # the module would also drop the one in C:\temp
        text = re.sub(rf'(\\["\\\n{re.escape(separator)}])|\\', lambda match: match[1] or "\\\\", text)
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


def _without_padding(text: str, separator: str) -> str:
    """Remove spaces around quoted cells. Each is matched whole, so that nothing inside one changes."""
    if not any(padded in text for padded in (f'{separator} "', '  "', '\n "', f'" {separator}', '"  ', '" \n')):
        return text
    edge = re.escape(separator) + r"\n"
    return re.sub(rf"(?<![^{edge}]) *+({_QUOTED}) *+(?![^{edge}])", r"\1", text)


def _reader(text: str, separator: str, quoting: str, **settings: Any) -> Any:
    # This limit is the whole process's, so it is only ever raised. Ours is checked later, with a line number.
    csv.field_size_limit(max(csv.field_size_limit(), BYTES))
    # Unlike `splitlines`, this makes no copy of the whole, and does not break at form feeds or U+2028.
    lines = (match[0] for match in re.finditer(r"[^\n]*\n|[^\n]+", text))
    return csv.reader(lines, delimiter=separator, **_DIALECTS[quoting], **settings)
