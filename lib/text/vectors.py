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

LARGE = 5_000_000  # bytes; a file above this is parsed once and memory-mapped afterwards
_ENDS_IN_NUMBER = re.compile(rb"\s[-+]?\.?\d[-+.\deE]*$")
Rows = Iterator[tuple[bytes, np.ndarray]]


class WordVectors(NamedTuple):
    words: list[str]
    vectors: np.ndarray  # float32 (words, D)
    fingerprint: str  # of the words and numbers, whatever form the file has


def read_vectors(path: Path) -> WordVectors:
    status = path.stat()
    if status.st_size <= LARGE:
        numbers = io.BytesIO()
        words, fingerprint = _parse(path, numbers)
        return WordVectors(words, np.frombuffer(numbers.getvalue(), "<f4").reshape(len(words), -1), fingerprint)
    key = hashlib.sha256(repr((str(path.resolve()), status.st_size, status.st_mtime_ns)).encode()).hexdigest()
    index = cache_folder() / "vectors" / f"{key[:16]}.json"
    with suppress(OSError, ValueError, KeyError):  # not parsed yet, or the parsed copy is damaged
        return _mapped(index)
    with replacing(index.with_suffix(".f32")) as scratch, scratch.open("wb") as sink:
        words, fingerprint = _parse(path, sink)
        shape = len(words), sink.tell() // (4 * len(words))
    with replacing(index) as scratch:
        scratch.write_text(json.dumps({"shape": shape, "fingerprint": fingerprint, "words": words}))
    return _mapped(index)


def _mapped(index: Path) -> WordVectors:
    parsed = json.loads(index.read_text())
    vectors = np.memmap(index.with_suffix(".f32"), "<f4", "r", shape=tuple(parsed["shape"]))
    return WordVectors(parsed["words"], vectors, parsed["fingerprint"])


def _parse(path: Path, sink: IO[bytes]) -> tuple[list[str], str]:
    """Write the numbers to `sink`; return the words and the fingerprint."""
    words, digest = [], hashlib.sha256()
    try:
        with _open(path) as file:
            promised, rows = _rows(file)
            for word, vector in track(rows, f"Reading {path.name}", promised):
                if not np.isfinite(vector).all():
                    raise ValueError(f"the vector of {word.decode(errors='replace')!r} is not finite")
                words.append(word.decode(errors="replace"))
                digest.update(word + b" " + vector.tobytes())
                sink.write(vector.tobytes())
        if not words or promised not in (None, len(words)):
            found = "1 word" if len(words) == 1 else f"{len(words):,} words"
            raise ValueError(f"it has {found}" + (f", not {promised:,}" if promised else ""))
    except (ValueError, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path} cannot be read as word vectors: {error}.") from None
    # Not an error: the word2vec tool cuts long words in the middle of a letter.
    if garbled := sum("\ufffd" in word for word in words):
        warnings.warn(f"Words in {path.name} that are not UTF-8 will match no text: {garbled:,}.", stacklevel=2)
    return words, digest.hexdigest()


def _open(path: Path) -> Any:
    with path.open("rb") as file:
        zipped = file.read(2) == b"\x1f\x8b"
    return gzip.open(path) if zipped else path.open("rb")


def _rows(file: IO[bytes]) -> tuple[int | None, Rows]:
    """The word count that the header promises, if there is a header, and the rows."""
    number, first = next(((n, line) for n, line in enumerate(file, 1) if line.strip()), (1, b""))
    if first.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, b"PK\x03\x04", b"\xba\x16O/")):
        raise ValueError("it is UTF-16, a zip archive or a fastText .bin model; give a UTF-8 .vec or .txt")
    first = first.removeprefix(codecs.BOM_UTF8)
    fields = first.split()
    if len(fields) != 2 or not all(field.isdigit() for field in fields):
        return None, _text_rows(enumerate(chain([first], file), number), len(fields) - 1, stated=False)
    count, dimension = map(int, fields)
    start = file.tell()
    sample = file.read(4096)
    file.seek(start)
    if re.search(rb"[\x00-\x08\x0e-\x1f]", sample) and not re.match(rb"\s*\S+\s+[-+.\deE \t]+\r?\n", sample):
        return count, _binary_rows(file, dimension)
    return count, _text_rows(enumerate(file, number + 1), dimension, stated=True)


def _text_rows(lines: Iterator[tuple[int, bytes]], dimension: int, stated: bool) -> Rows:
    """A word may hold spaces. It may end in a number, as "route 66" does, only if the dimension is certain:
    `stated` by a header, and borne out by a row.
    """
    certain = False
    for number, line in lines:
        if not line.strip():
            continue
        word, *fields = line.strip().rsplit(None, max(dimension, 1))
        try:
            if dimension < 1 or len(fields) != dimension or (not certain and _ENDS_IN_NUMBER.search(word)):
                raise ValueError
            vector = np.array(fields, "<f4")
        except ValueError:
            wanted = f"{dimension} numbers" if dimension > 1 else "its numbers"
            found = line[:40].decode(errors="replace").strip()
            raise ValueError(
                f"line {number:,} is not a word and {wanted} with spaces between them; it begins {found!r}"
            ) from None
        certain = stated
        yield word, vector


def _binary_rows(file: IO[bytes], dimension: int) -> Rows:
    while True:
        word = bytearray()
        while (letter := file.read(1)) not in (b" ", b""):
            word += letter
        if not letter and not word.strip():
            return
        numbers = file.read(4 * dimension)
        if len(numbers) < 4 * dimension:
            raise ValueError("it ends in the middle of a vector")
        yield bytes(word.strip()), np.frombuffer(numbers, "<f4")
