"""What a reader writes to make an encoder, and what the library does with it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from lib.progress import track
from lib.readouts.pooling import pool_states
from lib.support.storage import Arrays
from lib.text import EmbeddedTexts

Weights = dict[str, Any]  # NumPy arrays, or SciPy's sparse ones
Inputs = list[EmbeddedTexts]  # one for single texts, two for pairs


class Encoder(BaseEstimator):
    """Subclass it and write `states`, and `draw` if it has weights. Then give it to `lib.FrozenClassifier`.

    As in scikit-learn, `__init__` only stores its arguments under their own names, so that the bench can vary them.
    """

    def draw(self, dimension: int, rng: np.random.Generator) -> Weights:
        """The frozen weights by name, for token vectors of `dimension` numbers. Take all randomness from `rng`."""
        return {}

    def states(self, vectors: np.ndarray, **weights: Any) -> np.ndarray:
        """A state for each token of one text, (T, D) -> (T, N), given what `draw` made. T is at least 1."""
        raise NotImplementedError(f"{type(self).__name__} needs a method states(self, vectors, ...).")

    # The built-in encoders also have these two, for speed and to refuse a size before anything is allocated.

    def _pool_into(self, out: np.ndarray, texts: EmbeddedTexts, weights: Weights, pooling: str, device: str) -> None:
        """Write each text's pooled states to its row of `out`."""
        out[:] = 0  # what an empty text keeps
        for row in track(np.flatnonzero(texts.lengths).tolist(), "Encoding"):
            out[row] = pool_states(checked_states(self, texts, row, weights, out.shape[1]), pooling)

    def _width(self, dimension: int) -> int:
        """N, or 0 if it is known only by trying. Impossible settings are refused here."""
        return 0

    def __init_subclass__(cls, **options: Any) -> None:
        """A subclass that changes what a built-in encoder computes must not inherit its short cuts."""
        super().__init_subclass__(**options)
        owner: Any = next(kind for kind in cls.__mro__ if "_pool_into" in vars(kind))
        if (cls.states, cls.draw) != (owner.states, owner.draw):
            cls._pool_into, cls._width = Encoder._pool_into, Encoder._width  # type: ignore[method-assign]


class WholeEncoder(Encoder):
    """One that gives a row of features for a whole text, or a whole pair, and so has no direction and no `states`."""

    def prepare(self, inputs: Inputs, rng: np.random.Generator) -> Weights:
        """As `draw`, but it sees the training texts. It never sees their labels."""
        raise NotImplementedError

    def features(self, inputs: Inputs, weights: Weights, pooling: str) -> Any:
        """float32 (texts, F), dense or sparse."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class FrozenEncoder:
    """An encoder that reads one way. It has its weights and its width once it is `drawn`."""

    encoder: Encoder
    direction: str = "forward"
    number: int = 0  # its place in a list of encoders
    weights: Weights = field(default_factory=dict)
    width: int = 0  # it stays 0 if the features are sparse

    def drawn(self, inputs: Inputs, seed: int) -> "FrozenEncoder":
        """Each encoder and direction has its own random stream, so that adding one leaves the others alone."""
        rng = np.random.default_rng((seed, 2 * self.number + (self.direction == "backward")))
        encoder, texts = self.encoder, max(inputs, key=lambda texts: len(texts.ids))
        dimension, attributes = texts.vectors.shape[1], set(vars(encoder))
        if isinstance(encoder, WholeEncoder):
            return replace(self, weights=encoder.prepare(inputs, rng), width=encoder._width(dimension))
        weights, width = _checked_weights(encoder, encoder.draw(dimension, rng)), encoder._width(dimension)
        if added := vars(encoder).keys() - attributes:
            name = f"{type(encoder).__name__}.draw"
            raise ValueError(f"{name} sets self.{min(added)}, which would not be saved. Return it in the dict instead.")
        if not width:
            if not texts.lengths.any():
                raise ValueError("Every text is empty.")
            width = checked_states(encoder, texts, np.flatnonzero(texts.lengths)[0], weights).shape[1]
        return replace(self, weights=weights, width=width)

    def in_order(self, texts: EmbeddedTexts) -> EmbeddedTexts:
        return texts.reversed() if self.direction == "backward" else texts

    def states(self, text: EmbeddedTexts) -> np.ndarray:
        """(T, N) for a single text, in the order of its tokens whichever way it was read."""
        if not len(text.ids):
            return np.empty((0, self.width), np.float32)
        states = checked_states(self.encoder, self.in_order(text), 0, self.weights, self.width)
        return states[::-1] if self.direction == "backward" else states


def checked_states(encoder: Encoder, texts: EmbeddedTexts, row: int, weights: Weights, width: int = 0) -> np.ndarray:
    """One text's states as float32. A fault is reported with the encoder's class and the text."""
    vectors, name = texts[row], f"{type(encoder).__name__}.states"
    text = f"the text {texts.strings[row]!r:.200}"
    try:
        with np.errstate(all="ignore"):  # the message below says more than NumPy's warning
            returned = encoder.states(vectors, **{key: _read_only(array) for key, array in weights.items()})
    except Exception as error:
        error.add_note(f"This came from {name}, on {text}.")
        raise
    states = np.asarray(returned.detach() if hasattr(returned, "detach") else returned)
    if states.dtype.kind not in "biuf":
        given = states.dtype if states.ndim else repr(returned)
        raise ValueError(f"{name} must return an array of real numbers; for {text} it returned {given}.")
    if states.ndim != 2 or not states.size or states.shape != (len(vectors), width or states.shape[1]):
        wanted = f"({len(vectors)}, {width or 'N'}), a row for each token"
        raise ValueError(f"{name} returned shape {states.shape} for {text}. It must be {wanted}.")
    if not (np.abs(states) < 1e15).all():  # beyond that, a readout's sums of squares overflow
        fault = "NaN" if np.isnan(states).any() else "infinite or enormous values"
        raise ValueError(f"{name} returned {fault} for {text}.")
    return states.astype(np.float32, copy=False)


def weights_as_arrays(weights: Weights) -> Arrays:
    """The file format has no sparse or complex arrays, and no single numbers, so these get a suffix."""
    arrays: Arrays = {}
    for name, w in weights.items():
        if sparse.issparse(w):
            arrays |= {
                f"{name}:{part}": np.asarray(getattr(w, part)) for part in ("data", "indices", "indptr", "shape")
            }
        elif np.iscomplexobj(w):
            arrays[f"{name}:complex"] = np.stack([w.real, w.imag])
        else:
            arrays[name if w.ndim else f"{name}:number"] = w
    return arrays


def weights_from_arrays(arrays: Arrays) -> Weights:
    weights = {}
    for key, array in arrays.items():
        name, _, kind = key.partition(":")
        if kind == "data":
            parts = array, arrays[f"{name}:indices"], arrays[f"{name}:indptr"]
            weights[name] = sparse.csr_array(parts, tuple(arrays[f"{name}:shape"]))
            weights[name].check_format()
        elif kind == "complex":
            weights[name] = np.asarray(array[0] + 1j * array[1])
        elif kind in ("", "number"):
            weights[name] = array.reshape(()) if kind else array
    return weights


def _checked_weights(encoder: Encoder, drawn: Any) -> Weights:
    name = f"{type(encoder).__name__}.draw"
    if not isinstance(drawn, Mapping) or not all(isinstance(key, str) and key.isidentifier() for key in drawn):
        raise ValueError(f"{name} must return a dict of arrays by name, such as {{'W': ...}}; got {drawn!r:.60}.")
    weights = {key: sparse.csr_array(w) if sparse.issparse(w) else np.asarray(w) for key, w in drawn.items()}
    for key, array in weights.items():
        if array.dtype.kind not in "biufc":
            raise ValueError(f"{name} must return arrays of numbers, and {key} is {drawn[key]!r:.60}.")
    return weights


def _read_only(array: Any) -> Any:
    """Or `W *= 0.9` inside `states` would give each text other weights."""
    if sparse.issparse(array):
        return sparse.csr_array((_read_only(array.data), array.indices, array.indptr), array.shape)
    view = array.view()
    view.flags.writeable = False
    return view if view.ndim else view.item()
