"""The control with no embeddings at all: a linear SVM on weighted counts of words, or of runs of characters."""

import unicodedata
import warnings
from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from lib.classifiers.base import Classifier, Examples, estimator
from lib.classifiers.inputs import Columns
from lib.progress import track
from lib.readouts.linear import UNCALIBRATED, calibrate, rows_to_try_on
from lib.support.checks import check_choice, check_memory, check_number
from lib.support.storage import Arrays
from lib.text.copies import representatives
from lib.text.terms import fewest_texts_with_a_run, split_words, term_hash


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower())


# From a text to its terms.
ANALYZERS = {
    "words": TfidfVectorizer(ngram_range=(1, 2), tokenizer=split_words, token_pattern=None).build_analyzer(),
    "characters": TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), preprocessor=_plain).build_analyzer(),
}
MOST_TERMS = 200_000
NEVER = -100  # the score of a class that was given no weight


@estimator
class TfidfClassifier(Classifier):
    """TF-IDF of words and word pairs, and a linear SVM. It needs no download.

    A pair's features are those of each text, and their product, which marks the terms that they share.

    Parameters
    ----------
    terms : {"words", "characters"}
        With "characters", the terms are runs of 2 to 5 characters within a word, which survive typing slips.
    C : float or "auto"
        The SVM's; larger fits the training texts more closely. "auto" tries 0.3, 1 and 5 on a held-out fifth.
    class_weight
        As for `BiESNClassifier`.
    """

    terms: str = "words"
    C: float | str = "auto"

    @property
    def trained_parameters_(self) -> int:
        return self.coef_.size + self.intercept_.size

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice("terms", self.terms, ANALYZERS)
        check_number("C", self.C, also="auto")

    def _fit(self, examples: Examples) -> None:
        columns, codes, weights, groups = examples
        if not any(text.strip() for texts in columns for text in texts):
            raise ValueError("Every text is empty.")
        self.terms_ = TfidfVectorizer(analyzer=ANALYZERS[self.terms], sublinear_tf=True, max_features=MOST_TERMS)
        if self.terms == "characters":
            self.terms_.min_df = fewest_texts_with_a_run(len(codes))
        counted = self.terms_.fit_transform(track([text for texts in columns for text in texts], "Counting"))
        X = self._side_by_side(counted)
        what = f"An SVM of {X.shape[1]:,} terms and {len(self.classes_):,} classes"
        check_memory(24 * X.shape[1] * len(self.classes_), what, "Merge rare classes, or choose another model.")

        def svm(C: float, rows: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                fitted = LinearSVC(C=C, tol=1e-2, random_state=0).fit(X[rows], codes[rows], counts[rows])
            if len(fitted.classes_) == len(self.classes_):
                return fitted.coef_, fitted.intercept_
            coef, intercept = np.zeros((len(self.classes_), X.shape[1])), np.full(len(self.classes_), float(NEVER))
            signs = np.array([-0.5, 0.5] if len(fitted.classes_) == 2 else [1])  # two classes share one row
            coef[fitted.classes_], intercept[fitted.classes_] = signs[:, None] * fitted.coef_, signs * fitted.intercept_
            return coef, intercept

        candidates = (1.0, 0.3, 5.0) if isinstance(self.C, str) else (self.C,)
        stands_for = representatives(groups)
        fitted_on, held = rows_to_try_on(codes, np.flatnonzero(stands_for))
        can_try, trials = len(held) and set(codes[fitted_on]) == set(codes), []
        for C in track(candidates if can_try else [], "Choosing the penalty"):
            coef, intercept = svm(C, fitted_on, weights * stands_for)
            trials.append((*calibrate(X[held] @ coef.T + intercept, codes[held], weights[held]), C))
        self.sharpness_, _, self.C_ = min(trials, key=lambda trial: trial[1], default=(UNCALIBRATED, 0, candidates[0]))
        coef, intercept = svm(self.C_, np.arange(len(codes)), weights)
        self.coef_, self.intercept_ = coef.astype(np.float32), intercept.astype(np.float32)

    def _side_by_side(self, counted: sparse.csr_matrix) -> sparse.csr_matrix:
        if not self.paired_:
            return counted
        first, second = counted[: counted.shape[0] // 2], counted[counted.shape[0] // 2 :]
        return sparse.hstack([first, second, first.multiply(second).sqrt()], "csr")

    def _scores(self, columns: Columns) -> np.ndarray:
        if not columns[0]:
            return np.empty((0, len(self.coef_)))
        counted = self.terms_.transform(track([text for texts in columns for text in texts], "Counting"))
        return self._side_by_side(counted) @ self.coef_.T + self.intercept_

    def _sharpness(self) -> float:
        return self.sharpness_

    def _arrays(self) -> Arrays:
        """Each term is saved as its hash, so that the texts cannot be read. A loaded model has only those."""
        terms = [term_hash(term) if isinstance(term, str) else term for term in self.terms_.get_feature_names_out()]
        numbers = {"sharpness": self.sharpness_, "C": float(self.C_)}
        return {"terms": terms, "idf": self.terms_.idf_, "coef": self.coef_, "intercept": self.intercept_} | numbers

    def _set_arrays(self, arrays: Arrays) -> None:
        hashing = partial(_hashed_terms, self.terms)
        self.terms_ = TfidfVectorizer(analyzer=hashing, sublinear_tf=True, vocabulary=arrays["terms"].tolist())
        self.terms_.idf_, self.coef_, self.intercept_ = arrays["idf"], arrays["coef"], arrays["intercept"]
        self.sharpness_, self.C_ = arrays["sharpness"].item(), arrays["C"].item()


def _hashed_terms(kind: str, text: str) -> Iterator[int]:
    return map(term_hash, ANALYZERS[kind](text))
