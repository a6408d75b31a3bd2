"""Exact words: what a pooled state blurs, a count keeps."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from lib.encoders.base import Inputs, Weights, WholeEncoder
from lib.support.checks import check_choice, check_count
from lib.text.terms import Counts, count_characters, count_words, fewest_texts_with_a_run, idf, tf_idf

COUNTERS = {"words": count_words, "characters": count_characters}


@dataclass(eq=False, repr=False)
class NGramEncoder(WholeEncoder):
    """A sparse feature for each term: (1 + log count) x idf, with each text's features scaled to length 1.

    A term's idf is 1 + log((texts + 1) / (texts that have it + 1)), from the training texts without their labels.
    A pair has the terms that only its first text has, and beside them those that only its second has.

    Parameters
    ----------
    terms : {"words", "characters"}
        Words and pairs of neighbours, or runs of 2 to 5 characters within a word.
    most_terms : int
        The commonest are kept.
    """

    terms: str = "words"
    most_terms: int = 200_000

    def prepare(self, inputs: Inputs, rng: np.random.Generator) -> Weights:
        counts, terms = self._count(inputs)
        if not len(terms):
            raise ValueError("Every text is empty.")
        texts_with = np.bincount(counts.indices)
        # Ties go by hash. In the order of their first appearance, the rare terms would spell the texts.
        commonest = np.lexsort((terms, -texts_with))[: self.most_terms]
        if self.terms == "characters":
            commonest = commonest[texts_with[commonest] >= fewest_texts_with_a_run(counts.shape[0])]
        texts_with = np.append(texts_with[commonest], 1)  # the last is for any other term
        return {"terms": terms[commonest], "idf": idf(counts.shape[0], texts_with)}

    def features(self, inputs: Inputs, weights: Weights, pooling: str) -> sparse.csr_array:
        X, terms = self._count(inputs)
        column = pd.Index(weights["terms"]).get_indexer(terms)  # -1 for a term that was not kept
        tf_idf(X, weights["idf"][column])
        known = np.flatnonzero(column >= 0)
        X = X[:, known]
        X = sparse.csr_array(
            (X.data, column[known].astype(np.int32)[X.indices], X.indptr), (X.shape[0], len(weights["terms"]))
        )
        if len(inputs) == 1:
            return X
        first, second = X[: len(inputs[0])], X[len(inputs[0]) :]
        return sparse.hstack([first - first * (second > 0), second - second * (first > 0)], "csr")

    def _count(self, inputs: Inputs) -> Counts:
        return COUNTERS[self.terms]([text for texts in inputs for text in texts.strings])

    def _width(self, dimension: int) -> int:
        check_choice("terms", self.terms, COUNTERS)
        check_count("most_terms", self.most_terms)
        return 0
