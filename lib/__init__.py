"""Untrained Encoders: recurrent text encoders with random, frozen weights."""

from lib.lazy import on_first_use

_CLASSIFIERS = (
    "BiESNClassifier",
    "BiESNEnsemble",
    "BiESNAttentionClassifier",
    "BiGRUClassifier",
    "MeanEmbeddingClassifier",
    "RandomProjectionClassifier",
    "RandomLSTMClassifier",
    "TfidfClassifier",
    "paper_preset",
)
_HOMES = {
    "load_dataset": "corpora",
    "read_labelled": "corpora.reading",
    "load_model": "storage",
    **dict.fromkeys(_CLASSIFIERS, "classifiers"),
    "Summarizer": "hred",
    "rouge": "hred.scores",
    "quick_fit": "advice.quick",
    "Comparison": "advice.comparison",
    "Ablation": "ablation",
}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
