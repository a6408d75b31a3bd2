"""Comparing two texts word by word, which two vectors that were pooled apart cannot do."""

from dataclasses import dataclass, replace

import numpy as np

from lib.encoders.base import Inputs, Weights, WholeEncoder
from lib.progress import track
from lib.readouts.pooling import pool_states
from lib.support.checks import check_count, check_number
from lib.text import EmbeddedTexts

TOKENS_AT_ONCE = 20_000
MOST_COSINES = 5000 * 5000  # for one pair, since each token is compared with each of the other text


@dataclass(eq=False, repr=False)
class AlignmentEncoder(WholeEncoder):
    """For pairs. Each token u finds its match v in the other text, and s is its best cosine with a token there.

    Its state is (1 - s) max(W_own u + W_match v, 0), which says what was changed into what, and a few bumps
    exp(-((s - centre) / 0.1)²), which say how well it was matched. Each text's states are pooled by themselves.

    Parameters
    ----------
    hidden_size : int
        Numbers in a token's state. An eighth of them are bumps.
    sharpness : float
        v is the other text's vectors, averaged with the weights softmax(sharpness x cosines).
    """

    hidden_size: int = 1000
    sharpness: float = 10.0

    def prepare(self, inputs: Inputs, rng: np.random.Generator) -> Weights:
        if len(inputs) != 2:
            raise ValueError("An AlignmentEncoder compares the two texts of a pair. Give it two columns of texts.")
        bumps = self.hidden_size // 8
        W_own, W_match = rng.standard_normal((2, inputs[0].vectors.shape[1], self.hidden_size - bumps), np.float32)
        return {"W_own": W_own, "W_match": W_match, "centres": np.linspace(0, 1, bumps, dtype=np.float32)}

    def align(self, vectors: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For texts (T, D) and (T', D): the weights of each token's match, (T, T'), and its best cosine, (T, 1)."""
        cosines = _unit(vectors) @ _unit(others).T
        best = cosines.max(1, keepdims=True)
        shares = np.exp(self.sharpness * (cosines - best))
        return shares / shares.sum(1, keepdims=True), best

    def features(self, inputs: Inputs, weights: Weights, pooling: str) -> np.ndarray:
        first, second = inputs
        cosines = first.lengths * second.lengths
        for row in np.flatnonzero(cosines > MOST_COSINES):
            raise ValueError(
                f"A pair has {first.lengths[row]:,} and {second.lengths[row]:,} tokens, too many to align word by "
                f"word: their product may be {MOST_COSINES:,} at most. Shorten the texts, or choose a model with no "
                "alignment, such as the Bi-ESN."
            )
        pooled = np.zeros((len(first), 2, self.hidden_size), np.float32)  # a pair with an empty text keeps its zeros
        rows = np.flatnonzero(cosines)
        # A part's distinct tokens are projected once, and not at each occurrence.
        parts = np.cumsum((first.lengths + second.lengths)[rows]) // TOKENS_AT_ONCE
        for part in track(np.unique(parts), "Aligning"):
            some = rows[parts == part]
            ones, twos = first.select(some), second.select(some)
            pooled[some, 0] = self._compare(ones, twos, weights, pooling)
            pooled[some, 1] = self._compare(twos, ones, weights, pooling)
        return pooled.reshape(len(first), 2 * self.hidden_size)

    def _compare(self, texts: EmbeddedTexts, others: EmbeddedTexts, weights: Weights, pooling: str) -> list[np.ndarray]:
        as_token = replace(texts, vectors=texts.vectors @ weights["W_own"])
        as_match = replace(others, vectors=others.vectors @ weights["W_match"])
        pooled = []
        for row in range(len(texts)):
            shares, best = self.align(texts[row], others[row])
            changes = (1 - best) * np.maximum(as_token[row] + shares @ as_match[row], 0)
            bumps = np.exp(-np.minimum(((best - weights["centres"]) / 0.1) ** 2, 20))  # tinier numbers are slow
            pooled.append(pool_states(np.hstack([changes, bumps]), pooling))
        return pooled

    def _width(self, dimension: int) -> int:
        check_count("hidden_size", self.hidden_size)
        check_number("sharpness", self.sharpness, zero=True)
        return 2 * int(self.hidden_size)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(np.vecdot(vectors, vectors) + 1e-20)[:, None]
