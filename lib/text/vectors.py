"""Reading word vectors: fastText's .vec, GloVe's text and word2vec's binary, gzipped or not."""

import codecs
import gzip
import hashlib
import io
import json
import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from lib.progress import track
from lib.support.files import cache_folder, replacing

FORMS = "Give a UTF-8 .vec or GloVe file, or a word2vec binary, and not a zip archive or a fastText .bin model."
LARGE = 5_000_000  # bytes; a file above this is parsed once and memory-mapped afterwards
_ENDS_IN_NUMBER = re.compile(rb"\s[-+]?\.?\d[-+.\deE]*$")
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")
_TEXT_ROW = re.compile(rb"\s*\S+\s+[-+.\deE \t]+\r?\n")
Rows = Iterator[tuple[bytes, np.ndarray]]


class WordVectors(NamedTuple):
    words: list[str]
    vectors: np.ndarray  # float32 (words, D)
    fingerprint: str  # of the words and numbers, whatever form the file has


def read_vectors(path: Path) -> WordVectors:
    status = path.stat()
    if status.st_size <= LARGE:
        numbers = io.BytesIO()
        words, shape, fingerprint = _parse(path, numbers)
        return WordVectors(words, np.ndarray(shape, "<f4", numbers.getvalue()), fingerprint)
    key = hashlib.sha256(repr((str(path.resolve()), status.st_size, status.st_mtime_ns)).encode()).hexdigest()
    index = cache_folder() / "vectors" / f"{key[:16]}.json"
    with suppress(OSError, ValueError, KeyError):  # not parsed yet, or the parsed copy is damaged
        return _mapped(index)
    with replacing(index) as new_index, replacing(index.with_suffix(".f32")) as scratch, scratch.open("wb") as sink:
        words, shape, fingerprint = _parse(path, sink)
        new_index.write_text(json.dumps({"shape": shape, "fingerprint": fingerprint, "words": words}))
    return _mapped(index)


def _mapped(index: Path) -> WordVectors:
    parsed = json.loads(index.read_text())
    vectors = np.memmap(index.with_suffix(".f32"), "<f4", "r", shape=tuple(parsed["shape"]))
    return WordVectors(parsed["words"], vectors, parsed["fingerprint"])


def _parse(path: Path, sink: IO[bytes]) -> tuple[list[str], tuple[int, int], str]:
    """Write the numbers to `sink`. Return the words, the table's shape and its fingerprint."""
    words: list[str] = []
    digest = hashlib.sha256()
    try:
        with path.open("rb") as file:
            is_zipped = file.peek().startswith(b"\x1f\x8b")
            promised, rows = _rows(gzip.GzipFile(fileobj=file) if is_zipped else file)
            for word, vector in track(rows, f"Reading {path.name}", promised):
                if not np.isfinite(vector).all():
                    raise ValueError("it is not finite")
                words.append(word.decode(errors="replace"))
                digest.update(word + b" " + vector.tobytes())
                sink.write(vector.data)
        if len(words) < (promised or 1):
            raise ValueError("the file ends before it")
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"Vector {len(words) + 1:,} of {path} cannot be read: {error}. {FORMS}") from None
    # Not an error: the word2vec tool cuts long words in the middle of a letter.
    if garbled := sum("\ufffd" in word for word in words):
        warnings.warn(f"Words in {path.name} that are not UTF-8 will match no text: {garbled:,}.", stacklevel=2)
    return words, (len(words), len(vector)), digest.hexdigest()


def _rows(file: Any) -> tuple[int | None, Rows]:
    """The word count that the header promises, if there is a header, and the rows."""
    lines = filter(bytes.strip, file)
    first = next(lines, b"0 0").removeprefix(codecs.BOM_UTF8)  # an empty file promises no words
    if not re.fullmatch(rb"\s*\d+\s+\d+\s*", first):
        return None, _text_rows(chain([first], lines), len(first.split()) - 1, has_header=False)
    count, dimension = map(int, first.split())
    sample = file.peek(4096)
    if _CONTROL_BYTE.search(sample) and not _TEXT_ROW.match(sample):
        return count, _binary_rows(file, count, dimension)
    return count, _text_rows(lines, dimension, has_header=True)


def _text_rows(lines: Iterator[bytes], dimension: int, has_header: bool) -> Rows:
    """A word may hold spaces. One that ends in a number, as "route 66" does, may instead be a row that is too long,
    so it is accepted only once a header has stated the dimension and a row has borne it out.
    """
    is_certain = False
    for line in lines:
        word, *numbers = line.strip().rsplit(None, dimension)
        if not numbers or len(numbers) != dimension or (not is_certain and _ENDS_IN_NUMBER.search(word)):
            raise ValueError(f"{line[:40].decode(errors='replace')!r} is not the start of a word and its numbers")
        is_certain = has_header
        yield word, np.array(numbers, "<f4")


def _binary_rows(file: IO[bytes], count: int, dimension: int) -> Rows:
    for _ in range(count):
        word = b"".join(iter(lambda: file.read(1) or b" ", b" "))  # up to a space, or to the end of the file
        yield word.strip(), np.frombuffer(file.read(4 * dimension), "<f4", dimension)
