"""Which format a file has, judged by its content before its name."""

import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from lib.corpora.reading import limits, prefixed, records
from lib.corpora.reading.decoding import decode
from lib.corpora.reading.delimited import is_delimited, read_delimited
from lib.corpora.reading.grid import Grid, Options, is_empty
from lib.corpora.reading.header import find_header
from lib.corpora.reading.report import FORM, ReadingWarning
from lib.corpora.reading.workbook import read_workbook

_BINARY = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet"}
_REFUSED = {
    (b"\xd0\xcf\x11\xe0",): "It is an old .xls workbook, or has a password. Save it as xlsx or CSV, without one.",
    (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd"): "It is compressed. Unpack it first.",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): "It is a pickle, which can run code. Save it as parquet.",
    (b"%PDF-", b"<?xml", b"<!DOCTYPE", b"{\\rtf"): "It is a document, not a table. Save the table as xlsx or CSV.",
}


@contextmanager
def opened(path: str | os.PathLike, options: Options) -> Iterator[Grid]:
    """A file's rows and columns as strings. Refusals call the file "it", so those in the block get its name too."""
    path = Path(path).expanduser()
    try:
        yield _read(path, options)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from error.__cause__
    except RecursionError:
        raise ValueError(f"{path.name}: Its JSON is nested too deeply to be a table.") from None


def read_document(path: str | os.PathLike, encoding: str | None = None) -> str:
    """A plain text file, whole."""
    path = Path(path).expanduser()
    try:
        if _format_of_bytes(path, Options(expected=(), wide=False)):
            raise ValueError("It is not plain text. Save it as .txt, or name its text= column.")
        text, _, doubts = decode(path.read_bytes(), encoding)
        if not text.strip():
            raise ValueError("It is empty.")
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None
    for doubt in doubts:
        warnings.warn(f"{path.name}: {doubt}", ReadingWarning, stacklevel=2)
    return text


def _read(path: Path, options: Options) -> Grid:
    format = _format_of_bytes(path, options)
    if format == "xlsx":
        grid = read_workbook(path, options)
    else:
        grid = records.read_parquet(path) if format == "parquet" else _read_text(path, options)
    if all(map(is_empty, grid.rows)):
        raise ValueError("It is empty.")
    if not grid.names or (options.format == "text" and options.header is not None):
        find_header(grid, options)
    for name in FORM:
        if getattr(options, name) is not None and name not in grid.choices:
            raise ValueError(f"{name}= does not apply to it, as it was read as {grid.choices['format']}.")
    grid.choices["file"] = path.name
    return grid


def _format_of_bytes(path: Path, options: Options) -> str | None:
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder. Name a file in it; lib.load_dataset reads .story folders.")
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path.absolute()}.")
    limits.check_size(path.stat().st_size)
    with path.open("rb") as file:
        head = file.read(16)
    for marks, refusal in _REFUSED.items():
        if head.startswith(marks):
            raise ValueError(refusal)
    return options.format or _BINARY.get(head[:4])


def _read_text(path: Path, options: Options) -> Grid:
    text, encoding, doubts = decode(path.read_bytes(), options.encoding)
    if not text or text.isspace():
        raise ValueError("It is empty.")
    format = options.format or _format_of_text(text, path.suffix.lower(), options)
    grid = _split(text, format, options)
    grid.choices["encoding"] = encoding
    grid.doubts[:0] = doubts
    if options.format is None and format == "lines" and any(row and row[0].istitle() for row in grid.rows):
        grid.doubts.append("The first word of each line was taken as its label. Pass format='lines' if that is so.")
    if options.format is None and format == "text" and prefixed.begins_with_labels(text):
        grid.doubts.append("Each line was taken whole. If its first word is a label, pass format='lines'.")
    return grid


def _split(text: str, format: str, options: Options) -> Grid:
    if format == "json":
        return records.read_json(text, options.sheet)
    if format in ("csv", "tsv"):
        return read_delimited(text, options)
    limits.check_shape(text.count("\n"))
    return records.read_json_lines(text) if format == "jsonl" else prefixed.read_prefixed(text, format)


def _format_of_text(text: str, suffix: str, options: Options) -> str:
    if options.separator or options.quoting:
        return "csv"
    lines = [match[0].rstrip() for match in islice(re.finditer(r"\S.*", text), 300)]
    if format := _json_format(lines, suffix):
        return format
    if prefixed.is_fasttext(lines):
        return "fasttext"
    if suffix in (".csv", ".tsv") or options.header is not None:
        return "csv"
    if prefixed.is_trec(lines):
        return "trec"
    if is_delimited(text):
        return "csv"
    return "lines" if options.wide and prefixed.begins_with_labels(text) else "text"


def _json_format(lines: list[str], suffix: str) -> str | None:
    whole = [records.parse_line(line) is not None for line in lines[:20]]
    if re.match(r"\[\s*[\[{]|[\[{]$", lines[0]):
        return "json"
    if suffix in (".jsonl", ".ndjson") or sum(whole) > max(1, len(whole) / 2):
        return "jsonl"
    return "json" if suffix == ".json" or re.match(r'\{\s*"', lines[0]) else None
