"""The settings that Di Sarli et al. selected, read from their released scripts."""

import warnings
from typing import Any

from lib.classifiers.attention import BiESNAttentionClassifier
from lib.classifiers.base import TextClassifier
from lib.classifiers.frozen import BiESNClassifier
from lib.classifiers.gru import BiGRUClassifier
from lib.classifiers.named import BiESNEnsemble
from lib.support.checks import check_choice

# The authors' backward reservoir first reads each batch's padding, and the settings were tuned with that.
# Twenty steps is about what a question of mean length got.
_WARM_UP = (0, 20)
_RESERVOIR = "hidden_size", "input_scaling", "spectral_radius", "leak_rate", "input_density"
# Their code passed the forward input scaling as the forward density, which made that matrix dense.
# Their scripts list 0.1624 for TREC, 0.9796 for SMS and 0.9995 for SNLI.
_RIDGE = {
    "trec": (10_000, (1.066, 15.46), (2.276, 0.6080), (0.3203, 0.1565), (1.0, 0.8462), 100.0),
    "sms": (10_000, (1.268, 7.284), (0.02659, 2.305), (0.2388, 0.08660), (1.0, 0.5842), 0.0008614),
    "snli": (2500, (4.558, 52.97), (0.3774, 0.005512), (0.2294, 0.1099), (1.0, 0.9393), 0.02512),
}
_TRAINING = "learning_rate", "weight_decay", "batch_size", "max_epochs", "patience"
_ATTENTION = {
    "trec": (3000, (6.745, 0.2725), (0.04641, 0.4918), (0.3893, 0.7739), (0.6491, 0.6746), 256),
    "sms": (1000, (3.499, 8.929), (0.001604, 0.1887), (0.7202, 0.8631), (0.1969, 0.1933), 128),
    "snli": (3000, (6.745, 0.2725), (0.04641, 0.4918), (0.3893, 0.7739), (1.0, 0.6746), 256),  # TREC's, transferred
}
_ATTENTION_TRAINING = {
    "trec": (1.383e-4, 1.262e-3, 128, 60, None),
    "sms": (1.288e-4, 2.311e-3, 128, 27, None),
    "snli": (1.383e-4, 1.262e-3, 128, 200, 10),
}
_GRU = {
    "trec": (90, 0.01, 1e-6, 100, 45, None),
    "sms": (96, 3.237e-4, 2.576e-4, 128, 25, None),
    "snli": (90, 0.01, 1e-6, 100, 200, 10),
}


def paper_preset(model: str, task: str, **changes: Any) -> TextClassifier:
    """An unfitted model with the authors' settings, which assume unscaled fastText vectors.

    Parameters
    ----------
    model : {"bi-esn", "ensemble", "attention", "gru"}
    task : {"trec", "sms", "snli"}
    **changes
        Settings to replace. Other `embeddings` bring a warning.
    """
    kinds = {
        "bi-esn": BiESNClassifier,
        "ensemble": BiESNEnsemble,
        "attention": BiESNAttentionClassifier,
        "gru": BiGRUClassifier,
    }
    check_choice("model", model, kinds)
    check_choice("task", task, _RIDGE)
    settings: dict[str, Any] = {"embeddings": "fasttext", "scale_embeddings": False}
    if model == "gru":
        settings |= zip(("hidden_size", *_TRAINING), _GRU[task], strict=True)
        settings |= {"input_scaling": 1.0, "pooling": "final", "dropout": 0.0}
    elif model == "attention":
        settings |= zip((*_RESERVOIR, "projection_size"), _ATTENTION[task], strict=True)
        settings |= zip(_TRAINING, _ATTENTION_TRAINING[task], strict=True)
        settings |= {"warm_up": _WARM_UP, "standardize": False, "dropout": 0.0, "heads": 1}
    else:
        settings |= zip((*_RESERVOIR, "ridge"), _RIDGE[task], strict=True)
        settings |= {"warm_up": _WARM_UP, "standardize": False, "pooling": "final"}
    settings |= changes
    if settings["embeddings"] != "fasttext" or settings["scale_embeddings"]:
        warnings.warn("The paper's settings were tuned on unscaled fastText vectors, not on these.", stacklevel=2)
    return kinds[model](**settings)
