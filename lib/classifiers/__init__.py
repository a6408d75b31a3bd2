"""scikit-learn estimators that take raw strings."""

from lib.lazy import on_first_use

_HOMES = {
    "BiESNAttentionClassifier": "attention",
    "BiESNClassifier": "esn",
    "BiESNEnsemble": "ensemble",
    "BiGRUClassifier": "gru",
    "MeanEmbeddingClassifier": "baselines",
    "RandomLSTMClassifier": "random_encoders",
    "RandomProjectionClassifier": "random_encoders",
    "TfidfClassifier": "tfidf",
    "paper_preset": "presets",
    "tfidf_svm": "tfidf",
}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)
