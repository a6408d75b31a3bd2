"""The reservoir as an encoder."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lib.encoders.base import Encoder, Weights
from lib.reservoirs import fast, update
from lib.reservoirs.update import Reservoir
from lib.reservoirs.weights import ReservoirSettings
from lib.text import EmbeddedTexts


@dataclass(eq=False, repr=False)
class ReservoirEncoder(ReservoirSettings, Encoder):
    """A leaky echo state network, x(t) = (1 - a) x(t-1) + a tanh(W_in u(t) + b + rho W x(t-1)).

    `lib.BiESNClassifier` describes the settings.
    """

    def draw(self, dimension: int, rng: np.random.Generator) -> Weights:  # type: ignore[override]
        return super().draw(dimension, rng).to_arrays()

    def states(self, vectors: np.ndarray, **weights: Any) -> np.ndarray:
        return update.states(Reservoir.from_arrays(weights), vectors)

    def _pool_into(self, out: np.ndarray, texts: EmbeddedTexts, weights: Weights, pooling: str, device: str) -> None:
        fast.pool_into(out, Reservoir.from_arrays(weights), texts, pooling, device)

    def _width(self, dimension: int) -> int:
        self.check()
        return int(self.hidden_size)
