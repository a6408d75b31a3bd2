"""From a path to a grid: the encoding, the format, and the formats that have an example on each line."""

import os
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from math import inf
from pathlib import Path

import charset_normalizer

from lib.corpora.reading import records
from lib.corpora.reading.columns import is_known
from lib.corpora.reading.delimited import is_delimited, read_delimited
from lib.corpora.reading.grid import ROWS, Grid, Options, Row, check_shape, check_size, is_empty
from lib.corpora.reading.header import find_header
from lib.corpora.reading.report import FORM, ReadingWarning
from lib.corpora.reading.workbook import read_workbook

_CODE_PAGES = [
    *("cp1252", "latin_1", "cp1251", "koi8_r", "koi8_u", "cp866", "iso8859_5", "mac_cyrillic"),  # Western, Cyrillic
    *("cp1253", "iso8859_7", "cp1255", "cp1256", "iso8859_6", "cp874"),  # Greek, Hebrew, Arabic and Thai
    *("cp932", "euc_jp", "gb18030", "cp950", "cp949"),  # Japanese, Chinese and Korean
]
_BINARY = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}
_REFUSED = {
    (b"\xd0\xcf\x11\xe0",): "It is an old .xls workbook, or has a password. Save it as xlsx or CSV, without one.",
    (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "It is compressed. Unpack it first.",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): "It is a pickle, which can run code. Save it as parquet.",
    (b"%PDF-", b"<?xml", b"<!DOCTYPE", b"{\\rtf"): "It is a document, not a table. Save the table as xlsx or CSV.",
}
_FASTTEXT = re.compile(r"(?<!\S)__label__(\S+)[ \t]*", re.IGNORECASE)
_TREC = re.compile(r"\s*([A-Za-z]+):([A-Za-z_]+)(?:\s+(.*))?")
_TREC_CLASSES = {"ABBR", "DESC", "ENTY", "HUM", "LOC", "NUM"}
_LEADING = re.compile(r"\s*([^\s:,;]+)(?:[:,;]|\s|$)\s*(.*)")
# Unlabelled sentences also begin with the same few words, and these must not be taken for classes.
_OPENERS = re.compile(r"wh(at|o|y|en|ere|ich)|how|the|this|that|it|is|i|we|you|my|can|do|please", re.IGNORECASE)


@contextmanager
def opened(path: str | os.PathLike, options: Options) -> Iterator[Grid]:
    """A file's rows and columns as strings. Refusals in the block get the file's name too."""
    with _checked(path) as (file, binary):
        format = options.format or binary
        if format == "xlsx":
            grid = read_workbook(file, options)
        else:
            grid = records.read_parquet(file) if format == "parquet" else _read_text(file, options)
        if all(map(is_empty, grid.rows.values())):
            raise ValueError("It is empty.")
        if not grid.names or (options.format == "text" and options.header is not None):
            find_header(grid, options)
        for name in FORM:
            if getattr(options, name) is not None and name not in grid.choices:
                raise ValueError(f"{name}= does not apply to it, as it was read as {grid.choices['format']}.")
        grid.choices["file"] = file.name
        yield grid


def read_document(path: str | os.PathLike, encoding: str | None = None) -> str:
    """A plain text file, whole."""
    with _checked(path) as (file, binary):
        if binary:
            raise ValueError("It is not plain text. Save it as .txt, or name its text= column.")
        text, _, doubts = decode(file.read_bytes(), encoding)
    for doubt in doubts:
        warnings.warn(f"{file.name}: {doubt}", ReadingWarning, stacklevel=2)
    return text


def decode(data: bytes, encoding: str | None) -> tuple[str, str, list[str]]:
    """The text with plain line ends and no byte-order mark, its encoding, and a doubt if that is a guess."""
    given, encoding = encoding, encoding or _likely_encoding(data)
    try:
        text = data.decode(encoding)
    except (LookupError, TypeError):
        raise ValueError(f"There is no encoding {encoding!r}. Try 'utf-8', 'cp1252' or 'utf-16'.") from None
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        raise ValueError(f"Line {line} is not {encoding} text. Correct it, or pass the right encoding=.") from None
    if len(re.findall("[\x00-\x08\x0e-\x1a]", text[:4096])) > max(3, len(text[:4096]) / 30):
        raise ValueError("It is not text, xlsx or parquet. Save it as CSV, or pass its encoding=, such as 'utf-16-le'.")
    # Files that were joined end to end have a mark at each join.
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").replace("\n\ufeff", "\n")
    if not text or text.isspace():
        raise ValueError("It is empty.")
    if given or encoding.startswith("utf"):
        return text, encoding, []
    sample = match[0] if (match := re.search(r".{0,15}?[^\x00-\x7f].{0,14}", text)) else text[:30]
    line = text.count("\n", 0, text.find(sample)) + 1
    return text, encoding, [f"It was read as {encoding}. If {sample!r} on line {line} looks wrong, pass encoding=."]


def _likely_encoding(data: bytes) -> str:
    if data.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "utf-16"
    valid = data.decode(errors="ignore")  # UTF-8's sequences are rare by chance: if they prevail, the rest is damage
    if valid[:1] == "\ufeff" or len(valid) - len(valid.encode("ascii", "ignore")) >= len(data) - len(valid.encode()):
        return "utf-8"
    found = charset_normalizer.from_bytes(data, cp_isolation=_CODE_PAGES, threshold=inf, preemptive_behaviour=False)
    # Western comes first if it is plausible, as it is where accents sit inside ASCII words.
    accents = 5 * len(re.findall(rb"[A-Za-z][\xc0-\xff]{1,2}[a-z]", data)) > len(data) - len(valid.encode())
    plausible = {name for match in found if accents or match.chaos < 0.2 for name in match.could_be_from_charset}
    return min(plausible & {"cp1252", "latin_1"}, default=found[0].encoding).replace("_", "-")


@contextmanager
def _checked(path: str | os.PathLike) -> Iterator[tuple[Path, str | None]]:
    """The file, and its format if that is not text. Refusals call the file "it", and are given its name here."""
    path = Path(path).expanduser()
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Name a file in it; lib.load_dataset reads .story folders.")
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path.absolute()}.")
    try:
        check_size(path.stat().st_size)
        with path.open("rb") as file:
            head = file.read(16)
        for marks, refusal in _REFUSED.items():
            if head.startswith(marks):
                raise ValueError(refusal)
        yield path, _BINARY.get(head[:4])
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from error.__cause__
    except RecursionError:
        raise ValueError(f"{path.name}: Its JSON is nested too deeply to be a table.") from None


def _read_text(path: Path, options: Options) -> Grid:
    text, encoding, doubts = decode(path.read_bytes(), options.encoding)
    format = options.format or _format_of_text(text, path.suffix.lower(), options)
    if format == "json":
        grid = records.read_json(text, options.sheet)
    elif format in ("csv", "tsv"):
        grid = read_delimited(text, options)
    else:
        check_shape(text.count("\n"))
        grid = records.read_json_lines(text) if format == "jsonl" else _read_lines(text, format)
    if options.format is None and format == "lines" and not grid.choices.get("header"):
        doubts.append("The first word of each line was taken as its label. Pass format='lines' if that is so.")
    if options.format is None and format == "text" and _begins_with_labels(text):
        doubts.append("Each line was taken whole. If its first word is a label, pass format='lines'.")
    grid.choices["encoding"] = encoding
    grid.doubts = doubts + grid.doubts
    return grid


def _format_of_text(text: str, suffix: str, options: Options) -> str:
    if options.separator or options.quoting:
        return "csv"
    lines = [match[0].rstrip() for match in islice(re.finditer(r"\S.*", text), 300)]
    whole = [records.parse_line(line) is not None for line in lines[:20]]
    if re.match(r"\[\s*[\[{]|[\[{]$", lines[0]):
        return "json"
    if suffix in (".jsonl", ".ndjson") or sum(whole) > max(1, len(whole) / 2):
        return "jsonl"
    if suffix == ".json" or re.match(r'\{\s*"', lines[0]):
        return "json"
    if _is_fasttext(lines):
        return "fasttext"
    if suffix in (".csv", ".tsv") or options.header is not None:
        return "csv"
    if _is_trec(lines):
        return "trec"
    if is_delimited(text):
        return "csv"
    return "lines" if options.wide and _begins_with_labels(text) else "text"


def _is_fasttext(lines: list[str]) -> bool:
    # With a comma and more text attached, or among several tabs, the label is a cell of a table.
    labels = (_fasttext(line)[0] for line in lines if line.count("\t") < 2)
    return sum(label != "" and "," not in label for label in labels) > len(lines) / 2


def _is_trec(lines: list[str]) -> bool:
    """In "spam:win a prize", the word after the colon is no fine class, and must stay in the text."""
    tags = [match.group(1, 2) for line in lines if "\t" not in line and (match := _TREC.fullmatch(line))]
    original = sum(coarse.upper() in _TREC_CLASSES for coarse, _ in tags)
    alike = sum(n for (coarse, fine), n in Counter(tags).items() if n > 1 and coarse.isupper() and fine.islower())
    return original > len(lines) / 2 or alike > 0.8 * len(lines)


def _begins_with_labels(text: str) -> bool:
    # From the whole file, which may be sorted by class.
    lines = islice(re.finditer(r"\S.*", text), ROWS)
    words = Counter(_leading(line[0])[0].casefold() for line in lines)
    repeated = sum(count for word, count in words.items() if word and count > 1)
    openers = sum(bool(_OPENERS.fullmatch(word)) for word in words)
    return len(words) > 1 and repeated >= 0.75 * words.total() and openers < 2


def _read_lines(text: str, format: str) -> Grid:
    names, split = {
        "fasttext": (["label", "text"], _fasttext),
        "trec": (["label", "fine", "text"], _trec),
        "lines": (["label", "text"], _leading),
        "text": (["text"], lambda line: [line]),
    }[format]
    lines = enumerate(text.removesuffix("\n").split("\n"), 1)
    grid = Grid({number: split(line) if line.strip() else [] for number, line in lines}, {"format": format}, names)
    if format == "lines" and grid.rows[1] and all(map(is_known, grid.rows[1])):
        grid.choices["header"], grid.start = 1, 2
    return grid


def _fasttext(line: str) -> Row:
    # Labels may be joined without a space, as in "__label__a,__label__b".
    labels = [label.rstrip(",") for found in _FASTTEXT.findall(line) for label in re.split("[,;|]?__label__", found)]
    return ["\n".join(dict.fromkeys(labels)), _FASTTEXT.sub("", line)]


def _trec(line: str) -> Row:
    match = _TREC.fullmatch(line)
    return [match[1], f"{match[1]}:{match[2]}", match[3] or ""] if match else ["", "", line]


def _leading(line: str) -> Row:
    match = _LEADING.fullmatch(line)
    return [match[1], match[2]] if match else ["", line]
