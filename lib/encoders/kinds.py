"""The controls for a reservoir. In each, `states` is the definition, and `_pool_into` its form for many texts."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit as sigmoid

from lib.encoders.base import Encoder, Weights
from lib.readouts.pooling import pool_batches
from lib.support.checks import check_count, check_memory, check_number
from lib.support.devices import to_device
from lib.text import EmbeddedTexts


class MeanEncoder(Encoder):
    """The control: a token's state is its own vector, so that pooling by the mean gives the mean embedding."""

    def states(self, vectors: np.ndarray, **weights: Any) -> np.ndarray:
        return vectors

    def _pool_into(self, out: np.ndarray, texts: EmbeddedTexts, weights: Weights, pooling: str, device: str) -> None:
        if pooling != "mean":
            return super()._pool_into(out, texts, weights, pooling, device)
        shares = 1 / np.repeat(texts.lengths, texts.lengths).astype(np.float32)
        out[:] = csr_array((shares, texts.ids, texts.offsets), (len(texts), len(texts.vectors))) @ texts.vectors

    def _width(self, dimension: int) -> int:
        return dimension


@dataclass(eq=False, repr=False)
class _RandomLayer(Encoder):
    """The two controls of Wieting and Kiela (2019)."""

    hidden_size: int = 4096
    input_scaling: float = 8.0

    def _width(self, dimension: int) -> int:
        check_count("hidden_size", self.hidden_size)
        check_number("input_scaling", self.input_scaling)
        return int(self.hidden_size)


class ProjectionEncoder(_RandomLayer):
    """A random projection of each token by itself, x(t) = W u(t). `input_scaling` multiplies u."""

    def draw(self, dimension: int, rng: np.random.Generator) -> Weights:
        return {"weight": _uniform(rng, dimension, self.hidden_size, dimension)}

    def states(self, vectors: np.ndarray, **weights: Any) -> np.ndarray:
        return self.input_scaling * vectors @ weights["weight"].T

    def _pool_into(self, out: np.ndarray, texts: EmbeddedTexts, weights: Weights, pooling: str, device: str) -> None:
        W = to_device(weights["weight"], device)
        pool_batches(out, texts, lambda inputs: self.input_scaling * inputs @ W.T, pooling, device)


@dataclass(eq=False, repr=False)
class LSTMEncoder(_RandomLayer):
    """An LSTM at torch's usual initial weights, which have torch's names. `input_scaling` multiplies its input."""

    hidden_size: int = 2048

    def draw(self, dimension: int, rng: np.random.Generator) -> Weights:
        size = int(self.hidden_size)
        check_memory(32 * size * (size + dimension), f"hidden_size={size:,}", "Choose a smaller size.")
        columns = {"weight_ih_l0": [dimension], "weight_hh_l0": [size], "bias_ih_l0": [], "bias_hh_l0": []}
        return {name: _uniform(rng, size, 4 * size, *rest) for name, rest in columns.items()}

    def states(self, vectors: np.ndarray, **weights: Any) -> np.ndarray:
        W_in, W, b = weights["weight_ih_l0"], weights["weight_hh_l0"], weights["bias_ih_l0"] + weights["bias_hh_l0"]
        h = c = np.zeros(self.hidden_size, np.float32)
        states = []
        for u in self.input_scaling * vectors:
            let_in, keep, new, let_out = np.split(W_in @ u + W @ h + b, 4)
            c = sigmoid(keep) * c + sigmoid(let_in) * np.tanh(new)
            h = sigmoid(let_out) * np.tanh(c)
            states.append(h)
        return np.array(states)

    def _pool_into(self, out: np.ndarray, texts: EmbeddedTexts, weights: Weights, pooling: str, device: str) -> None:
        import torch

        lstm = torch.nn.LSTM(texts.vectors.shape[1], int(self.hidden_size), batch_first=True, device="meta")
        lstm.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()}, assign=True)
        lstm.requires_grad_(False).to(device)
        pool_batches(out, texts, lambda inputs: lstm(self.input_scaling * inputs)[0], pooling, device)


def _uniform(rng: np.random.Generator, n: int, *shape: int) -> np.ndarray:
    """From U(-1/√n, 1/√n)."""
    return (2 * rng.random(shape, np.float32) - 1) * n**-0.5
