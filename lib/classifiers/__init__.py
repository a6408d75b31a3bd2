"""scikit-learn estimators that take raw strings."""

from lib.classifiers.baselines import MeanEmbeddingClassifier, tfidf_svm
from lib.classifiers.esn import BiESNClassifier

__all__ = ["BiESNClassifier", "MeanEmbeddingClassifier", "tfidf_svm"]
