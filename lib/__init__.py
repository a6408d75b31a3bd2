"""Untrained Encoders: recurrent text encoders with random, frozen weights."""

from importlib import import_module
from typing import Any

# Names resolve on first use, so that importing the package does not import torch.
_CLASSIFIERS = (
    "BiESNClassifier",
    "BiESNEnsemble",
    "BiESNAttentionClassifier",
    "BiGRUClassifier",
    "MeanEmbeddingClassifier",
    "RandomProjectionClassifier",
    "RandomLSTMClassifier",
    "paper_preset",
)
_HOMES = {
    "load_dataset": "lib.corpora",
    "read_labelled": "lib.corpora.reading",
    "load_model": "lib.storage",
    **dict.fromkeys(_CLASSIFIERS, "lib.classifiers"),
    "Summarizer": "lib.hred",
    "rouge": "lib.hred.scores",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lib' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
