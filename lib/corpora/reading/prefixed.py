"""Files with an example on each line: fastText's, TREC's, a label and then a text, or a text alone."""

import re
from collections import Counter
from collections.abc import Callable

from lib.corpora.reading.grid import Grid, Row

_FASTTEXT = re.compile(r"(?<!\S)__label__(\S+)[ \t]*", re.IGNORECASE)
_TREC = re.compile(r"\s*([A-Za-z]+):([A-Za-z_]+)(?:\s+(.*))?")
_LEADING = re.compile(r"\s*([\w+./-]+)[:,;]?(?:\s+(.*))?")
# Unlabelled sentences also begin with the same few words, and these must not be taken for classes.
_OPENERS = re.compile(r"wh(at|o|y|en|ere|ich)|how|the|this|that|it|is|i|we|you|my|can|do|please", re.IGNORECASE)


def is_fasttext(lines: list[str]) -> bool:
    # With a comma and more text attached, the label is a cell of a CSV file.
    found = (_FASTTEXT.search(line) for line in lines)
    return sum(bool(match and "," not in match[1].rstrip(",")) for match in found) > len(lines) / 2


def is_trec(lines: list[str]) -> bool:
    return sum(bool(_TREC.fullmatch(line)) and "\t" not in line for line in lines) > len(lines) / 2


def begins_with_labels(lines: list[str]) -> bool:
    words = Counter(match[1].casefold() for line in lines if (match := _LEADING.fullmatch(line)))
    repeated = sum(count for count in words.values() if count > 1)
    return len(words) > 1 and repeated >= 0.75 * len(lines) and sum(bool(_OPENERS.fullmatch(w)) for w in words) < 2


def read_prefixed(text: str, format: str) -> Grid:
    names, split = _LAYOUTS[format]
    rows = [split(line) if line.strip() else [] for line in text.removesuffix("\n").split("\n")]
    return Grid(rows=rows, lines=list(range(1, len(rows) + 1)), choices={"format": format}, names=list(names))


def _fasttext(line: str) -> Row:
    labels = dict.fromkeys(label.rstrip(",") for label in _FASTTEXT.findall(line))
    return ["\n".join(labels), _FASTTEXT.sub("", line)]


def _trec(line: str) -> Row:
    match = _TREC.fullmatch(line)
    return [match[1], f"{match[1]}:{match[2]}", match[3] or ""] if match else ["", "", line]


def _leading(line: str) -> Row:
    match = _LEADING.fullmatch(line)
    return [match[1], match[2] or ""] if match else ["", line]


_LAYOUTS: dict[str, tuple[tuple[str, ...], Callable[[str], Row]]] = {
    "fasttext": (("label", "text"), _fasttext),
    "trec": (("label", "fine", "text"), _trec),
    "lines": (("label", "text"), _leading),
    "text": (("text",), lambda line: [line]),
}
