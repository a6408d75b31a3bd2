"""Embeddings by name: where each comes from."""

import os
from functools import lru_cache
from pathlib import Path

import numpy as np
from safetensors import safe_open
from tokenizers import Tokenizer

from lib.support.files import Remote, hub_url, obtain
from lib.text.tables import Embeddings, PieceTable, SentencePieceTable, WordTable
from lib.text.vectors import WordVectors, read_vectors

CONTEXTUAL = "contextual:"
MINILM = "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
MINILM_FILES = {
    "tokenizer.json": "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    "model.safetensors": "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
}
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
MULTILINGUAL_FILES = {
    "tokenizer.json": "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
    "model.safetensors": "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
}
NAMES = ("minilm", "multilingual", "fasttext", "random")
FASTTEXT = Remote(
    "cc.en.300.vec.gz",
    "https://dl.fbaipublicfiles.com/fasttext/vectors-crawl/cc.en.300.vec.gz",
    magic=b"\x1f\x8b",
)


def load_embeddings(name: str | os.PathLike, *, scaled: bool = True) -> Embeddings:
    """Open a table of token vectors.

    Parameters
    ----------
    name : str or path
        "minilm", "multilingual", "fasttext", "random", or a .vec, GloVe or word2vec file, gzipped or not;
        or "contextual:" and a transformer's hub name or folder, for its last layer's states.
    scaled : bool
        Make a typical vector's length 1, so that `input_scaling` means the same for every table.
    """
    check_embeddings(name)
    if name == "minilm":
        return _minilm(scaled)
    if name == "multilingual":
        return _multilingual(scaled)
    if isinstance(name, str) and name.startswith(CONTEXTUAL):
        return _contextual(name, scaled)
    if name == "random":
        return WordTable("random", WordVectors([], np.empty((0, 300), np.float32), "shake128-300"), scaled)
    path = obtain("fasttext", [FASTTEXT])[0] if name == "fasttext" else Path(name).expanduser().absolute()
    status = path.stat()
    name = "fasttext" if name == "fasttext" else str(path)
    return _word_table(name, path, scaled, (status.st_size, status.st_mtime_ns))


def check_embeddings(name: object) -> None:
    """Refuse a wrong name without reading or downloading anything."""
    if not isinstance(name, str | os.PathLike):
        raise ValueError(f"embeddings must be a name or the path of a vectors file; got {name!r}.")
    known = isinstance(name, str) and (name in NAMES or name.startswith(CONTEXTUAL))
    if not known and not (path := Path(name).expanduser().absolute()).is_file():
        raise FileNotFoundError(
            f"embeddings must be {', '.join(map(repr, NAMES))}, 'contextual:NAME' or a vectors file; "
            f"there is no file {path}."
        )


def minilm_files() -> list[Remote]:
    return [Remote(file, hub_url(*MINILM, file), digest) for file, digest in MINILM_FILES.items()]


def multilingual_files() -> list[Remote]:
    return [Remote(file, hub_url(*MULTILINGUAL, file), digest) for file, digest in MULTILINGUAL_FILES.items()]


@lru_cache(maxsize=2)
def _minilm(scaled: bool) -> Embeddings:
    return PieceTable("minilm", "@".join(MINILM), *_input_table("minilm", minilm_files()), scaled)


@lru_cache(maxsize=1)
def _multilingual(scaled: bool) -> Embeddings:
    parts = _input_table("multilingual", multilingual_files())
    return SentencePieceTable("multilingual", "@".join(MULTILINGUAL), *parts, scaled)


def _input_table(name: str, files: list[Remote]) -> tuple[Tokenizer, np.ndarray]:
    tokenizer, weights = obtain(name, files)
    with safe_open(weights, "numpy") as tensors:
        return Tokenizer.from_file(str(tokenizer)), tensors.get_tensor("embeddings.word_embeddings.weight")


@lru_cache(maxsize=1)
def _contextual(name: str, scaled: bool) -> Embeddings:
    from lib.text.contextual import ContextualStates

    return ContextualStates(name, name.removeprefix(CONTEXTUAL), scaled)


@lru_cache(maxsize=2)
def _word_table(name: str, path: Path, scaled: bool, stamp: tuple[int, int]) -> Embeddings:
    """`stamp` is only a cache key: an edited file is read again."""
    return WordTable(name, read_vectors(path), scaled)
