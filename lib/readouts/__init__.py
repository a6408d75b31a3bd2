"""The trained part of a model: from states or sentence embeddings to class scores."""

from lib.readouts.pooling import pair_features, pool
from lib.readouts.ridge import Ridge, fit_ridge, fit_ridge_streamed

__all__ = ["Ridge", "fit_ridge", "fit_ridge_streamed", "pair_features", "pool"]
