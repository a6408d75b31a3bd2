"""The control with no embeddings at all: a linear SVM on weighted counts of words, or of runs of characters."""

import json
import unicodedata
import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from lib.classifiers.base import Classifier, estimator
from lib.classifiers.inputs import Columns
from lib.progress import track
from lib.readouts.linear import UNCALIBRATED, calibrate, rows_to_try_on
from lib.support.checks import check_choice, check_memory, check_number
from lib.support.storage import Arrays
from lib.text.terms import split_words

_TERMS: dict[str, Any] = {"ngram_range": (1, 2), "sublinear_tf": True}
MOST_TERMS = 200_000
NEVER = -100  # the score of a class that was given no weight


def tfidf_svm() -> Pipeline:
    """Much the same from scikit-learn's own parts, for single texts. Records made by earlier releases name it."""
    svm = LinearSVC(max_iter=10_000, random_state=0)
    return make_pipeline(
        TfidfVectorizer(**_TERMS, token_pattern=r"\w+|[^\w\s]"), GridSearchCV(svm, {"C": [0.1, 0.3, 1, 3, 10]}, cv=3)
    )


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
        check_choice("terms", self.terms, ["words", "characters"])
        check_number("C", self.C, also="auto")

    def _fit(self, columns: Columns, codes: np.ndarray, counts: np.ndarray) -> None:
        if not any(text.strip() for texts in columns for text in texts):
            raise ValueError("Every text is empty.")
        self.terms_ = _counter(self.terms, max_features=MOST_TERMS)
        counted = self.terms_.fit_transform(track([text for texts in columns for text in texts], "Counting"))
        X, weights = self._side_by_side(counted), counts * self._class_weights(codes, counts)[codes]
        what = f"An SVM of {X.shape[1]:,} terms and {len(self.classes_):,} classes"
        check_memory(24 * X.shape[1] * len(self.classes_), what, "Merge rare classes, or choose another model.")

        def svm(C: float, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                found = LinearSVC(C=C, tol=1e-2, random_state=0).fit(X[rows], codes[rows], weights[rows])
            if len(found.classes_) == len(self.classes_):
                return found.coef_, found.intercept_
            coef, intercept = np.zeros((len(self.classes_), X.shape[1])), np.full(len(self.classes_), float(NEVER))
            signs = np.array([-0.5, 0.5] if len(found.classes_) == 2 else [1])  # two classes share one row
            coef[found.classes_], intercept[found.classes_] = signs[:, None] * found.coef_, signs * found.intercept_
            return coef, intercept

        candidates = (1.0, 0.3, 5.0) if isinstance(self.C, str) else (self.C,)
        distinct = {texts: row for row, texts in enumerate(zip(*columns, strict=True))}  # a twin is no test
        fitted, held = rows_to_try_on(codes, np.array(list(distinct.values())))
        can_try, found = len(held) and set(codes[fitted]) == set(codes), []
        for C in track(candidates if can_try else [], "Choosing the penalty"):
            coef, intercept = svm(C, fitted)
            found.append((*calibrate(X[held] @ coef.T + intercept, codes[held], weights[held]), C))
        self.sharpness_, _, self.C_ = min(found, key=lambda trial: trial[1], default=(UNCALIBRATED, 0, candidates[0]))
        self.coef_, self.intercept_ = (part.astype(np.float32) for part in svm(self.C_, np.arange(len(codes))))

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
        terms = np.frombuffer(json.dumps(self.terms_.get_feature_names_out().tolist()).encode(), np.uint8)
        numbers = {"sharpness": np.array([self.sharpness_]), "C": np.array([self.C_], float)}
        return {"terms": terms, "idf": self.terms_.idf_, "coef": self.coef_, "intercept": self.intercept_} | numbers

    def _set_arrays(self, arrays: Arrays) -> None:
        self.terms_ = _counter(self.terms, vocabulary=json.loads(arrays["terms"].tobytes()))
        self.terms_.idf_, self.coef_, self.intercept_ = arrays["idf"], arrays["coef"], arrays["intercept"]
        self.sharpness_, self.C_ = arrays["sharpness"].item(), arrays["C"].item()


def _counter(terms: str, **options: Any) -> TfidfVectorizer:
    if terms == "characters":
        return TfidfVectorizer(
            analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, preprocessor=_plain, **options
        )
    return TfidfVectorizer(**_TERMS, tokenizer=split_words, token_pattern=None, **options)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower())
