import pytest
from sklearn.base import clone

import lib

TRAINING = {"learning_rate": 0.02, "max_epochs": 12, "patience": None}
SMALL = {
    "BiESNClassifier": {"hidden_size": 60},
    "BiESNEnsemble": {"hidden_size": 40, "n_members": 3},
    "BiESNAttentionClassifier": {"hidden_size": 30, "projection_size": 12, "heads": 2, **TRAINING},
    "BiGRUClassifier": {"hidden_size": 8, **TRAINING},
    "MeanEmbeddingClassifier": {},
    "RandomProjectionClassifier": {"hidden_size": 60},
    "RandomLSTMClassifier": {"hidden_size": 30},
    "FrozenClassifier": {"encoder": lib.ReservoirEncoder(40), "direction": "both", "readout": "logistic"},
    "AutoClassifier": {},
    "TfidfClassifier": {},
}


@pytest.fixture
def make(monkeypatch):
    """A small classifier on embeddings that need no download."""
    monkeypatch.setattr("lib.classifiers.auto.UNITS", 60)

    def small(kind="BiESNClassifier", **changes):
        table = {} if kind == "TfidfClassifier" else {"embeddings": "random"}
        return clone(getattr(lib, kind)(**table | SMALL[kind] | changes))

    return small


@pytest.fixture(params=SMALL)
def model(request, make):
    return make(request.param)


@pytest.fixture(params=[kind for kind in SMALL if kind != "TfidfClassifier"])
def transformer(request, make):
    """One that has embeddings, and so `transform` and `device`."""
    return make(request.param)
