"""A reservoir that keeps the strongest thing it has seen, where an echo state network keeps an average."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from lib.encoders.base import Encoder, Weights
from lib.reservoirs import fast, update
from lib.support.checks import check_count, check_number
from lib.text import EmbeddedTexts


@dataclass(eq=False, repr=False)
class MaximumEncoder(Encoder):
    """A linear ring, z(t) = W_in u(t) + rho W z(t-1), under a fading maximum, x(t) = max(k x(t-1), z(t), 0).

    Pool it by "final", which has the maximum over the whole text.

    Parameters
    ----------
    hidden_size : int
    spectral_radius : float
        rho, from 0 to 1. At 0 a unit responds to single words, and above it to short phrases.
    fading : float
        From 0 to 1. The units' k are spread evenly from 1 - fading to 1, so at 0 nothing is forgotten.
    """

    hidden_size: int = 1000
    spectral_radius: float = 0.3
    fading: float = 0.4

    def draw(self, dimension: int, rng: np.random.Generator) -> Weights:
        W_in = rng.standard_normal((int(self.hidden_size), dimension), np.float32)
        return {"W_in": W_in, "k": np.linspace(1 - self.fading, 1, len(W_in), dtype=np.float32)}

    def states(self, vectors: np.ndarray, **weights: Any) -> np.ndarray:
        z = x = np.zeros(self.hidden_size, np.float32)
        states = []
        for drive in vectors @ weights["W_in"].T:
            x, z = update.maximum_step(x, drive, np.roll(z, 1), self.spectral_radius, weights["k"])
            states.append(x)
        return np.array(states)

    def _pool_into(self, out: np.ndarray, texts: EmbeddedTexts, weights: Weights, pooling: str, device: str) -> None:
        fast.run(
            fast.maxima_kernel, out, texts, pooling, weights["W_in"], np.float32(self.spectral_radius), weights["k"]
        )

    def _width(self, dimension: int) -> int:
        check_count("hidden_size", self.hidden_size)
        check_number("spectral_radius", self.spectral_radius, zero=True, most=1)
        check_number("fading", self.fading, zero=True, most=1)
        return int(self.hidden_size)
