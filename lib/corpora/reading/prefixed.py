"""Files with an example on each line: fastText's, TREC's, a label and then a text, or a text alone."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import islice

from lib.corpora.reading import limits
from lib.corpora.reading.grid import Grid, Row
from lib.corpora.reading.names import is_known

_FASTTEXT = re.compile(r"(?<!\S)__label__(\S+)[ \t]*", re.IGNORECASE)
_TREC = re.compile(r"\s*([A-Za-z]+):([A-Za-z_]+)(?:\s+(.*))?")
_TREC_CLASSES = {"ABBR", "DESC", "ENTY", "HUM", "LOC", "NUM"}
_LEADING = re.compile(r"\s*([^\s:,;]+)(?:[:,;]|\s|$)\s*(.*)")
# Unlabelled sentences also begin with the same few words, and these must not be taken for classes.
_OPENERS = re.compile(r"wh(at|o|y|en|ere|ich)|how|the|this|that|it|is|i|we|you|my|can|do|please", re.IGNORECASE)


def is_fasttext(lines: list[str]) -> bool:
    # With a comma and more text attached, or among several tabs, the label is a cell of a table.
    found = (_FASTTEXT.search(line) for line in lines if line.count("\t") < 2)
    return sum(bool(match and "," not in match[1].rstrip(",")) for match in found) > len(lines) / 2


def is_trec(lines: list[str]) -> bool:
    """In "spam:win a prize", the word after the colon is no fine class, and must stay in the text."""
    tags = [match.group(1, 2) for line in lines if "\t" not in line and (match := _TREC.fullmatch(line))]
    original = sum(coarse.upper() in _TREC_CLASSES for coarse, _ in tags)
    alike = sum(n for (coarse, fine), n in Counter(tags).items() if n > 1 and coarse.isupper() and fine.islower())
    return original > len(lines) / 2 or alike > 0.8 * len(lines)


def begins_with_labels(text: str) -> bool:
    # From the whole file, which may be sorted by class.
    lines = islice(re.finditer(r"\S.*", text), limits.ROWS)
    words = Counter(_leading(line[0])[0].casefold() for line in lines)
    repeated = sum(count for word, count in words.items() if word and count > 1)
    openers = sum(bool(_OPENERS.fullmatch(word)) for word in words)
    return len(words) > 1 and repeated >= 0.75 * words.total() and openers < 2


def read_prefixed(text: str, format: str) -> Grid:
    names, split = _LAYOUTS[format]
    rows = [split(line) if line.strip() else [] for line in text.removesuffix("\n").split("\n")]
    grid = Grid.numbered(rows, list(names), format=format)
    if format == "lines" and rows[0] and all(map(is_known, rows[0])):
        grid.start = grid.choices["header"] = 1
    return grid


def _fasttext(line: str) -> Row:
    labels = dict.fromkeys(label.rstrip(",") for label in _FASTTEXT.findall(line))
    return ["\n".join(labels), _FASTTEXT.sub("", line)]


def _trec(line: str) -> Row:
    match = _TREC.fullmatch(line)
    return [match[1], f"{match[1]}:{match[2]}", match[3] or ""] if match else ["", "", line]


def _leading(line: str) -> Row:
    match = _LEADING.fullmatch(line)
    return [match[1], match[2]] if match else ["", line]


_LAYOUTS: dict[str, tuple[tuple[str, ...], Callable[[str], Row]]] = {
    "fasttext": (("label", "text"), _fasttext),
    "trec": (("label", "fine", "text"), _trec),
    "lines": (("label", "text"), _leading),
    "text": (("text",), lambda line: [line]),
}
