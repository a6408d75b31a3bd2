"""The formats that have one example on each line: fastText's, TREC's, a label and then a text, and a text alone."""

import re
from collections import Counter, defaultdict

from lib.corpora.reading.grid import Grid, Options, Row
from lib.corpora.reading.names import is_known

_FASTTEXT = re.compile(r"(?<!\S)__label__(\S+)[ \t]*", re.IGNORECASE)
_JOINT = re.compile("[,;|]?__label__")
_TREC = re.compile(r"\s*(([A-Za-z]+):[A-Za-z_]+)(?:\s+|$)(.*)")
_TREC_CLASSES = {"ABBR", "DESC", "ENTY", "HUM", "LOC", "NUM"}
_LEADING = re.compile(r"\s*([^\s:,;]*)[:,;]?\s*")
# Unlabelled sentences also begin with the same few words, and these must not be taken for labels.
_OPENERS = re.compile(r"wh(at|o|y|en|ere|ich)|how|the|an?|this|that|it|is|i|we|you|my|can|do|please", re.IGNORECASE)


def is_fasttext(lines: list[str]) -> bool:
    # With a comma and more text attached, or among several tabs, the label is a cell of a table.
    labels = (_fasttext(line)[0] for line in lines if line.count("\t") < 2)
    return sum(label != "" and "," not in label for label in labels) > len(lines) / 2


def is_trec(lines: list[str]) -> bool:
    """In "spam:win a prize", the word after the colon is no fine class, and must stay in the text."""
    tags = Counter(match.group(1, 2) for line in lines if "\t" not in line and (match := _TREC.match(line)))
    counts = (
        count
        for (_, coarse), count in tags.items()
        if coarse.upper() in _TREC_CLASSES or (count > 1 and coarse.isupper())
    )
    return sum(counts) > 0.8 * len(lines)


def read_lines(text: str, format: str, options: Options) -> Grid:
    lines, doubts = text.removesuffix("\n").split("\n"), []
    if format == "text" and options.format is None and _begin_with_labels(lines):
        if options.wide:
            format = "lines"
            doubts.append("The first word of each line was taken as its label. Pass format='lines' if that is so.")
        else:
            doubts.append("Each line was taken whole. If its first word is a label, pass format='lines'.")
    names, split = {
        "fasttext": (["label", "text"], _fasttext),
        "trec": (["label", "fine", "text"], _trec),
        "lines": (["label", "text"], _leading),
        "text": (["text"], lambda line: [line]),
    }[format]
    rows = {number: split(line) if line.strip() else [] for number, line in enumerate(lines, 1)}
    if format == "lines" and rows[1] and all(map(is_known, rows[1])):
        return Grid(rows, {"format": format, "header": 1}, names, start=2)
    if format == "fasttext" and options.format is None:
        _check_labels_are_one_word(rows)
    return Grid(rows, {"format": format}, names, doubts=doubts)


def _begin_with_labels(lines: list[str]) -> bool:
    words = Counter(_leading(line)[0].casefold() for line in lines if line.strip())
    repeated = sum(count for word, count in words.items() if word and count > 1)
    openers = list(filter(_OPENERS.fullmatch, words))
    return len(words) > 1 and repeated >= 0.75 * words.total() and len(openers) < 2


def _check_labels_are_one_word(rows: dict[int, Row]) -> None:
    """doccano writes "__label__very good" and then the text, and nothing but repetition shows where the label ends."""
    next_words = defaultdict[str, Counter[str]](Counter)  # by label; "" for those that may begin a text
    for label, text in filter(None, rows.values()):
        word, _, rest = text.partition(" ")
        opens_a_sentence = _OPENERS.fullmatch(word) or (word.istitle() and not rest[:1].isupper())
        next_words[label][word if label and rest and word.isalnum() and not opens_a_sentence else ""] += 1
    for label, counts in next_words.items():
        least = max(3, counts.total() / 10)
        frequent = {word: count for word, count in counts.items() if word and count >= least}
        if sum(frequent.values()) >= 0.4 * counts.total():
            raise ValueError(
                f"The label {label!r} is followed by so few words that it may be '{label} {min(frequent)}'. If so, "
                "export CSV or JSON Lines, or join its words with _. If not, pass format='fasttext'."
            )


def _fasttext(line: str) -> Row:
    pieces = _FASTTEXT.split(line)  # text and labels take turns
    # Labels may be joined without a space, as in "__label__a,__label__b".
    labels = [label.rstrip(",") for word in pieces[1::2] for label in _JOINT.split(word)]
    return ["\n".join(dict.fromkeys(labels)), "".join(pieces[::2])]


def _trec(line: str) -> Row:
    return list(match.group(2, 1, 3)) if (match := _TREC.match(line)) else ["", "", line]


def _leading(line: str) -> Row:
    return _LEADING.split(line, maxsplit=1)[1:]
