"""Two more frozen encoders, from Wieting and Kiela (2019), under the same ridge as the Bi-ESN."""

from abc import abstractmethod
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from lib.checks import check_choice, check_count, check_number
from lib.classifiers.base import estimator, seed_from
from lib.classifiers.linear import FrozenEncoderClassifier
from lib.classifiers.networks import BothWays, drawn, network_arrays, padder, restored, weight_count
from lib.classifiers.vectors import Inputs
from lib.progress import track
from lib.readouts.pooling import pool
from lib.reservoirs.kernel import POOLINGS
from lib.storage import Arrays
from lib.text import EmbeddedTexts


@estimator
class _RandomNetworkClassifier(FrozenEncoderClassifier):
    hidden_size: int = 2048
    input_scaling: float = 8.0
    pooling: str = "max"
    random_state: Any = 0

    def _check_settings(self) -> None:
        super()._check_settings()
        check_count("hidden_size", self.hidden_size)
        check_number("input_scaling", self.input_scaling)
        check_choice("pooling", self.pooling, POOLINGS)

    def _encoder_memory(self, inputs: Inputs) -> float:
        return 8 * weight_count(lambda: self._encoder(inputs[0].vectors.shape[1]))

    def _draw(self, dimension: int) -> None:
        self.encoder_ = drawn(lambda: self._encoder(dimension), seed_from(self.random_state))
        self._width = self._encoded_size(dimension)

    @torch.no_grad()
    def _encode(self, texts: EmbeddedTexts) -> np.ndarray:
        encoder, features = self.encoder_.to(self.device), np.empty((len(texts), self._width), np.float32)
        padded = padder(self.device, texts)
        for rows in track(list(texts.batches(256, 4000)), "Encoding"):
            inputs, mask = padded(rows)
            features[rows] = encoder(self._fitted["input_scaling"] * inputs, mask).cpu().numpy()
        return features

    def _arrays(self) -> Arrays:
        return super()._arrays() | network_arrays(self.encoder_)

    def _set_arrays(self, arrays: Arrays) -> None:
        super()._set_arrays(arrays)
        dimension = self._table().dimension
        self.encoder_, self._width = restored(lambda: self._encoder(dimension), arrays), self._encoded_size(dimension)

    @abstractmethod
    def _encoder(self, dimension: int) -> nn.Module:
        """From inputs (B, T, D) and their mask to (B, encoded size)."""


@estimator
class RandomProjectionClassifier(_RandomNetworkClassifier):
    """A bag of random embedding projections: pool W u(t) over the tokens, into `hidden_size` features.

    It is blind to word order. `input_scaling` multiplies the token vectors.
    """

    hidden_size: int = 4096

    def _encoded_size(self, dimension: int) -> int:
        return int(self.hidden_size)

    def _encoder(self, dimension: int) -> nn.Module:
        return _Projection(dimension, self.hidden_size, self.pooling)


@estimator
class RandomLSTMClassifier(_RandomNetworkClassifier):
    """A bidirectional LSTM of `hidden_size` units each way, left at its initial weights, and pooled."""

    def _encoded_size(self, dimension: int) -> int:
        return 2 * int(self.hidden_size)

    def _encoder(self, dimension: int) -> nn.Module:
        return BothWays(nn.LSTM, dimension, self.hidden_size, self.pooling)


class _Projection(nn.Module):
    def __init__(self, dimension: int, size: int, pooling: str) -> None:
        super().__init__()
        self.W, self.pooling = nn.Linear(dimension, size, bias=False), pooling

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        return pool(self.W(inputs), mask, self.pooling)
