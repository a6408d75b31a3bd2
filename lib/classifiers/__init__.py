"""scikit-learn estimators that take raw strings."""

from lib.classifiers.attention import BiESNAttentionClassifier
from lib.classifiers.baselines import MeanEmbeddingClassifier, tfidf_svm
from lib.classifiers.ensemble import BiESNEnsemble
from lib.classifiers.esn import BiESNClassifier
from lib.classifiers.gru import BiGRUClassifier
from lib.classifiers.presets import paper_preset
from lib.classifiers.random_encoders import RandomLSTMClassifier, RandomProjectionClassifier

__all__ = [
    "BiESNAttentionClassifier",
    "BiESNClassifier",
    "BiESNEnsemble",
    "BiGRUClassifier",
    "MeanEmbeddingClassifier",
    "RandomLSTMClassifier",
    "RandomProjectionClassifier",
    "paper_preset",
    "tfidf_svm",
]
