"""Contextual token vectors: the last layer of a frozen transformer, kept on disk text by text."""

import hashlib
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import Any

import numpy as np
import torch
from tokenizers import Encoding

from lib.progress import track
from lib.support.files import Unavailable, cache_folder
from lib.text.embedded import EmbeddedTexts
from lib.text.tables import Embeddings, merge_pieces, typical_length

LONGEST_WINDOW = 512
CACHE_VERSION = 2  # raise it whenever the same model and text would give other vectors
PROBE = "A plain sentence of ordinary words, which shows how long this model's vectors usually are."


class ContextualStates(Embeddings):
    """A text's vectors include those of its [CLS] and [SEP]. One too long for the model is read in windows.

    The model sees each window between its own [CLS] and [SEP], and only the outermost two are kept.
    """

    def __init__(self, name: str, source: str, scaled: bool) -> None:
        try:
            from transformers import AutoModel, AutoTokenizer
        except ImportError:
            raise ImportError('Contextual embeddings need an extra: pip install -e ".[contextual]"') from None

        def opened(**options: Any) -> tuple:
            model = AutoModel.from_pretrained(source, use_safetensors=True, trust_remote_code=False, **options)
            return AutoTokenizer.from_pretrained(source, trust_remote_code=False, **options), model

        try:
            try:
                tokenizer, model = opened(local_files_only=True)  # spares an offline machine the hub's retries
            except OSError:
                tokenizer, model = opened()
        except OSError as error:
            raise Unavailable(f"The transformer {source} could not be opened: {error}") from None
        model = _reader_of_tokens(model.float().eval(), source)
        self.name, self.dimension, self._model = name, model.config.hidden_size, model
        self._tokenizer = tokenizer.backend_tokenizer
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._window = min(tokenizer.model_max_length, _positions(model), LONGEST_WINDOW)
        digest = hashlib.sha256(repr(sorted(self._tokenizer.get_vocab().items())).encode())
        for key, weights in sorted(model.state_dict().items()):
            if not key.startswith("pooler."):  # unused, and drawn at random if the checkpoint has none
                digest.update(weights.numpy().tobytes())
        self.fingerprint = digest.hexdigest()
        # Rounded, so that processors which differ in the last digit agree.
        self._scale = 1 / float(f"{typical_length(self._compute([PROBE])[0].astype(np.float32)):.2g}") if scaled else 1

    def words(self, text: str) -> list[tuple[str, int]]:
        return merge_pieces(text, self._tokenizer.encode(text))

    def embed(self, texts: Sequence[str]) -> EmbeddedTexts:
        distinct = sorted(set(texts), key=lambda text: (len(text), text))
        keys, found = {text: hashlib.sha256(text.encode()).digest() for text in distinct}, {}
        with closing(self._open_cache()) as cache:
            for text in distinct:
                if row := cache.execute("SELECT states FROM texts WHERE key = ?", (keys[text],)).fetchone():
                    found[text] = np.frombuffer(row[0], "<f2").reshape(-1, self.dimension)
            missing = [text for text in distinct if text not in found]
            for start in track(range(0, len(missing), 32), "Running the transformer"):
                some = missing[start : start + 32]
                found |= zip(some, self._compute(some), strict=True)
                with cache:
                    cache.executemany("REPLACE INTO texts VALUES (?, ?)", [(keys[t], found[t].tobytes()) for t in some])
        vectors = np.concatenate([np.empty((0, self.dimension), "<f2"), *found.values()], dtype=np.float32)
        vectors *= self._scale
        once = EmbeddedTexts(vectors, np.arange(len(vectors)), np.cumsum([0, *map(len, found.values())]))
        row_of = {text: row for row, text in enumerate(found)}
        rows = np.array([row_of[text] for text in texts], np.int64)
        return EmbeddedTexts(vectors, once.positions(rows), np.cumsum([0, *once.lengths[rows]]))

    def _open_cache(self) -> sqlite3.Connection:
        path = cache_folder() / "contextual" / f"{self.fingerprint[:16]}-{CACHE_VERSION}.sqlite"
        path.parent.mkdir(parents=True, exist_ok=True)
        cache = sqlite3.connect(path, timeout=60)
        try:
            cache.execute("CREATE TABLE IF NOT EXISTS texts (key BLOB PRIMARY KEY, states BLOB)")
        except sqlite3.DatabaseError as error:
            cache.close()
            raise OSError(f"The cache {path} cannot be used ({error}). Delete it, and it will be rebuilt.") from None
        return cache

    @torch.no_grad()
    def _compute(self, texts: list[str]) -> list[np.ndarray]:
        """In half precision, as cached, so that a text has the same vectors the first time and later."""
        encodings = enumerate(self._tokenizer.encode_batch(texts))
        windows = [(number, *window) for number, encoding in encodings for window in _windows(encoding, self._window)]
        parts = [[np.empty((0, self.dimension), "<f2")] for _ in texts]
        for start in range(0, len(windows), 32):
            numbers, ids, kept = zip(*windows[start : start + 32], strict=True)
            padded = torch.nn.utils.rnn.pad_sequence(list(ids), batch_first=True)
            mask = torch.arange(padded.shape[1]) < torch.tensor([len(row) for row in ids])[:, None]
            states = self._model(input_ids=padded, attention_mask=mask.long()).last_hidden_state
            for number, row, span in zip(numbers, states, kept, strict=True):
                parts[number].append(row[span].numpy().astype("<f2"))
        return [np.concatenate(part) for part in parts]


def _windows(encoding: Encoding, size: int) -> Iterator[tuple[torch.Tensor, slice]]:
    """The ids of each window with the text's start and end tokens around them, and which of its vectors to keep."""
    ids = encoding.ids
    if len(ids) <= size:
        if ids:
            yield torch.tensor(ids), slice(len(ids))
        return
    own = [place for place, sequence in enumerate(encoding.sequence_ids) if sequence is not None]
    before, body, after = ids[: own[0]], ids[own[0] : own[-1] + 1], ids[own[-1] + 1 :]
    room = size - len(before) - len(after)
    for start in range(0, len(body), room):
        window = before + body[start : start + room] + after
        is_first, is_last = start == 0, start + room >= len(body)
        yield torch.tensor(window), slice(0 if is_first else len(before), len(window) - (0 if is_last else len(after)))


def _positions(model: Any) -> int:
    """How many tokens the model can read at once."""
    stated = getattr(model.config, "max_position_embeddings", None)
    if stated is None or stated < 1:  # T5 states no limit, and XLNet states -1
        return LONGEST_WINDOW
    # RoBERTa and its kin count positions from after the padding token's id.
    table = getattr(getattr(model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    return stated if padding is None else stated - padding - 1


@torch.no_grad()
def _reader_of_tokens(model: Any, source: str) -> Any:
    """The model, or its encoder if the whole also wants a text to decode, as T5 does."""
    ids = torch.ones((1, 8), dtype=torch.long)
    for part in [model, model.get_encoder()] if hasattr(model, "decoder") else [model]:
        with suppress(ValueError, TypeError, AttributeError):
            states = part(input_ids=ids, attention_mask=torch.ones_like(ids)).last_hidden_state
            if states.shape == (*ids.shape, part.config.hidden_size):
                return part
    raise ValueError(
        f"{source} is a {type(model).__name__}, which does not give a vector for each token of a text. "
        "Use a text model, such as BERT."
    )
