"""The controls: what a reservoir has to beat."""

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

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


def tfidf_svm() -> Pipeline:
    """A linear SVM on words and word pairs, its penalty chosen by cross-validation. For single texts."""
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+|[^\w\s]")
    svm = LinearSVC(max_iter=10_000, random_state=0)
    return make_pipeline(words, GridSearchCV(svm, {"C": [0.1, 0.3, 1, 3, 10]}, cv=3))
