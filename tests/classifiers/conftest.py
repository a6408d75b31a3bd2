import pytest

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
}


@pytest.fixture
def make():
    """A small classifier on embeddings that need no download."""
    return lambda kind="BiESNClassifier", **changes: getattr(lib, kind)(
        **{"embeddings": "random"} | SMALL[kind] | changes
    )


@pytest.fixture(params=SMALL)
def model(request, make):
    return make(request.param)
