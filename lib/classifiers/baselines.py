"""The control that a reservoir has to beat: its embeddings alone."""

import numpy as np
from scipy.sparse import csr_array

from lib.classifiers.base import estimator
from lib.classifiers.linear import FrozenEncoderClassifier
from lib.text import EmbeddedTexts


@estimator
class MeanEmbeddingClassifier(FrozenEncoderClassifier):
    """A ridge on the mean of a text's token vectors: the same embeddings with no reservoir."""

    def _encoded_size(self, dimension: int) -> int:
        return dimension

    def _encode(self, texts: EmbeddedTexts) -> np.ndarray:
        shares = 1 / np.repeat(texts.lengths, texts.lengths).astype(np.float32)
        return csr_array((shares, texts.ids, texts.offsets), (len(texts), len(texts.vectors))) @ texts.vectors
