"""The trained part of a model: from states or sentence embeddings to class scores."""

from lib.lazy import on_first_use

_HOMES = {
    "Readout": "linear",
    "fit_logistic": "logistic",
    "fit_ridge": "ridge",
    "fit_ridge_streamed": "ridge",
    "pair_features": "pooling",
    "pool": "pooling",
}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)
