import gzip
from pathlib import Path

import numpy as np
import pytest

from lib.support import files
from lib.text import vectors

WORDS = ["the", "Café", "1990", "#"]
NUMBERS = np.array([[0.5, -1, 2], [0, 0.25, 1e-3], [3, 4, 0], [1, 1, 1]], np.float32)
GLOVE = "".join(f"{word} {' '.join(map(str, row))}\n" for word, row in zip(WORDS, NUMBERS, strict=True)).encode()
ROWS = [word.encode() + b" " + row.tobytes() for word, row in zip(WORDS, NUMBERS, strict=True)]
FORMS = {
    "glove": GLOVE,
    "vec": b"4 3\n" + GLOVE.replace(b"\n", b" \n"),
    "windows": b"\xef\xbb\xbf4 3\r\n" + GLOVE.replace(b"\n", b"\r\n") + b"\r\n",
    "tabs": GLOVE.replace(b" ", b"\t").strip(),
    "word2vec": b"4 3\n" + b"\n".join(ROWS) + b"\n",
    "word2vec without line ends": b"4 3\n" + b"".join(ROWS),
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "table").write_bytes(content)
        return vectors.read_vectors(tmp_path / "table")

    return read


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(read, form, pack):
    table = read(pack(FORMS[form]))
    assert table.words == WORDS
    assert np.array_equal(table.vectors, NUMBERS)
    assert table.fingerprint == read(GLOVE).fingerprint != read(GLOVE.replace(b"0.5", b"0.6")).fingerprint


def test_a_word_may_hold_spaces(read):
    assert read(GLOVE + b". . . 1 2 3\n").words[-1] == ". . ."


def test_under_a_header_a_word_may_end_in_a_number():
    table = vectors.read_vectors(Path(__file__).parents[1] / "fixtures" / "inputs" / "vectors_with_spaces.txt")
    assert table.words == ["parcel", "new york", ". . .", "route 66"]
    assert table.vectors[3].tolist() == pytest.approx([0.2, 0.1, 0])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "Vector 1 .* ends before it"),
        (GLOVE + b"short 1 2\n", "Vector 5 .* 'short 1 2"),
        (GLOVE + b"long 1 2 3 4\n", "Vector 5 .* 'long 1 2 3 4"),
        (GLOVE.replace(b"0.5", b"0,5"), "Vector 1 .*0,5"),
        (GLOVE + b"hole 1 nan 3\n", "Vector 5 .* not finite"),
        (b"9 3\n" + GLOVE, "Vector 5 .* ends before it"),
        (b"4 2\n" + GLOVE, "Vector 1 .* 'the 0.5"),
        (b"only\nwords\n", "Vector 1 .* 'only"),
        (FORMS["word2vec"][:-4], "Vector 4 "),
        (gzip.compress(GLOVE, mtime=0)[:-12], "ended before"),
        (GLOVE.decode().encode("utf-16"), "Vector 1 .* Give a UTF-8"),
        (b"PK\x03\x04" + bytes(range(256)), "Vector 1 .* not a zip archive"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_cause(read, content, cause):
    with pytest.raises(ValueError, match=cause):
        read(content)


def test_words_in_another_encoding_are_reported(read):
    with pytest.warns(UserWarning, match="not UTF-8 will match no text: 1"):
        read(GLOVE.decode().encode("latin-1"))


def test_a_large_file_is_parsed_once_and_then_mapped(read, monkeypatch, tmp_path):
    monkeypatch.setattr(vectors, "LARGE", 10)
    parse, calls = vectors._parse, []
    monkeypatch.setattr(vectors, "_parse", lambda *arguments: calls.append(1) or parse(*arguments))
    read(GLOVE)
    table = vectors.read_vectors(tmp_path / "table")
    assert isinstance(table.vectors, np.memmap) and np.array_equal(table.vectors, NUMBERS)
    assert len(calls) == 1
    del table
    next(files.cache_folder().rglob("*.f32")).write_bytes(b"cut")
    assert np.array_equal(vectors.read_vectors(tmp_path / "table").vectors, NUMBERS)
    assert read(GLOVE + b"new 1 2 3\n").words[-1] == "new"
