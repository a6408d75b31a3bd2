"""Untrained Encoders: recurrent text encoders with random, frozen weights."""

from lib import aliases
from lib.lazy import on_first_use

_NAMES = {
    "corpora": ["load_dataset"],
    "corpora.reading": ["read_labelled"],
    "encoders": [
        "Encoder",
        "ReservoirEncoder",
        "MeanEncoder",
        "ProjectionEncoder",
        "LSTMEncoder",
        "MaximumEncoder",
        "NGramEncoder",
        "AlignmentEncoder",
    ],
    "classifiers": [
        "FrozenClassifier",
        "AutoClassifier",
        "BiESNClassifier",
        "BiESNEnsemble",
        "BiESNAttentionClassifier",
        "BiGRUClassifier",
        "MeanEmbeddingClassifier",
        "RandomProjectionClassifier",
        "RandomLSTMClassifier",
        "TfidfClassifier",
        "paper_preset",
    ],
    "hred": ["Summarizer"],
    "evaluation.summaries": ["rouge"],
    "storage": ["load_model"],
    "bench": ["Ablation", "Comparison", "quick_fit"],
}
_HOMES = {name: home for home, names in _NAMES.items() for name in names}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES, packages=["plots", "widgets"])
aliases.install()


def __dir__() -> list[str]:
    return __all__
