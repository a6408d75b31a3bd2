"""scikit-learn estimators that take raw strings."""

import lazy_loader

_NAMES = {
    "frozen": ["BiESNClassifier"],
    "composed": ["FrozenClassifier"],
    "auto": ["AutoClassifier"],
    "named": [
        "BiESNEnsemble",
        "MeanEmbeddingClassifier",
        "RandomProjectionClassifier",
        "RandomLSTMClassifier",
    ],
    "attention": ["BiESNAttentionClassifier"],
    "gru": ["BiGRUClassifier"],
    "tfidf": ["TfidfClassifier"],
    "presets": ["paper_preset"],
}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, submod_attrs=_NAMES)
