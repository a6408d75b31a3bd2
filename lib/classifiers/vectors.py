"""Classifiers that read a text as the vectors of its tokens, from a frozen table."""

import os
from abc import abstractmethod
from typing import Any

import numpy as np
from sklearn.base import TransformerMixin

from lib.classifiers.base import Classifier, estimator
from lib.classifiers.inputs import embed
from lib.devices import check_device
from lib.text import EmbeddedTexts, Embeddings, load_embeddings

Inputs = list[EmbeddedTexts]  # one for single texts, two for pairs


@estimator
class TextClassifier(TransformerMixin, Classifier):
    embeddings: str | os.PathLike = "minilm"
    scale_embeddings: bool = True
    device: str = "cpu"

    def transform(self, X: Any) -> np.ndarray:
        """The vectors that the last layer classifies, (n, features): sentence embeddings, for single texts."""
        return self._features(self._inputs(X))

    def _describe(self, classes: np.ndarray, paired: bool, table: str | None = None) -> None:
        """`table` is the fingerprint of the embeddings that a saved model was fitted on."""
        table = table or load_embeddings(self.embeddings, scaled=self.scale_embeddings).fingerprint
        super()._describe(classes, paired, table)
        self._fitted["embeddings"] = self._table().name

    def _table(self) -> Embeddings:
        try:
            table = load_embeddings(self._fitted["embeddings"], scaled=self._fitted["scale_embeddings"])
        except FileNotFoundError:
            raise FileNotFoundError(
                f"This model's vectors file is not at {self._fitted['embeddings']}. "
                "Say where it is with load_model(folder, embeddings=PATH)."
            ) from None
        if table.fingerprint != self._fingerprint:
            raise ValueError(
                f"This model was fitted on another embedding table ({self._fingerprint}), "
                f"not on {table.name} ({table.fingerprint})."
            )
        return table

    def _read(self, columns: list[list[str]]) -> Inputs:
        table = self._table()
        return [embed(table, texts) for texts in columns]

    def _check_settings(self) -> None:
        super()._check_settings()
        check_device(self.device)

    def _encoder_memory(self, inputs: Inputs) -> float:
        """Bytes that the frozen part needs."""
        return 0

    @abstractmethod
    def _features(self, inputs: Inputs) -> np.ndarray: ...
