"""scikit-learn estimators that take raw strings."""

from lib.lazy import on_first_use

_HOMES = {
    "FrozenClassifier": "frozen",
    "AutoClassifier": "auto",
    "BiESNClassifier": "named",
    "BiESNEnsemble": "named",
    "MeanEmbeddingClassifier": "named",
    "RandomProjectionClassifier": "named",
    "RandomLSTMClassifier": "named",
    "BiESNAttentionClassifier": "attention",
    "BiGRUClassifier": "gru",
    "TfidfClassifier": "tfidf",
    "tfidf_svm": "tfidf",
    "paper_preset": "presets",
}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)
