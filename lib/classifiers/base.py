"""What every classifier shares: labels, the embedding table, the seed, the device, and saving."""

import os
import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lib.checks import check_count
from lib.classifiers.inputs import as_columns, as_labels, embed, label_array, number_classes
from lib.devices import check_device
from lib.storage import Arrays, save_model
from lib.text import EmbeddedTexts, Embeddings, load_embeddings

Inputs = list[EmbeddedTexts]  # one for single texts, two for pairs


@dataclass_transform(kw_only_default=True, eq_default=False)
def estimator(cls: Any) -> Any:
    """Give a class the constructor that scikit-learn expects, from its fields and those it inherits."""
    return dataclass(kw_only=True, eq=False, repr=False)(cls)


@estimator
class TextClassifier(ClassifierMixin, TransformerMixin, BaseEstimator, ABC):
    """Raw strings in, any labels out. A subclass says how to fit, score, and list its weights."""

    embeddings: str | os.PathLike = "minilm"
    scale_embeddings: bool = True
    device: str = "cpu"

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on a list, array or Series of strings (two columns for pairs), and as many labels."""
        return self._fit_aside(X, y)

    def decision_function(self, X: Any) -> np.ndarray:
        """Scores, (n, classes); with two classes (n,), positive for `classes_[1]`."""
        scores = self._scores(self._embed(X))
        return scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        scores = self.decision_function(X)
        return self.classes_[(scores > 0).astype(int) if scores.ndim == 1 else scores.argmax(1)]

    def transform(self, X: Any) -> np.ndarray:
        """The vectors that the last layer classifies, (n, features): sentence embeddings, for single texts."""
        return self._features(self._embed(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy. scikit-learn's own refuses labels such as 0.5."""
        predicted = self.predict(X)
        return float(np.average(predicted == self._known(y, len(predicted)), weights=sample_weight))

    def save(self, folder: str | os.PathLike) -> None:
        """Write the model to a folder, for `lib.load_model`. The embedding table is named, not copied."""
        check_is_fitted(self)
        settings = {name: value for name, value in self._fitted.items() if name != "device"}
        if isinstance(settings.get("random_state"), np.random.RandomState | np.random.Generator):
            settings["random_state"] = None  # the weights that it drew are saved
        if any(isinstance(label, tuple) for label in self.classes_):
            raise TypeError("Tuples cannot be saved as labels: use strings, numbers or booleans.")
        description = {"settings": settings, "classes": self.classes_, "paired": self.paired_}
        save_model(folder, type(self).__name__, description | {"table": self._fingerprint}, self._arrays())

    def _fit_aside(self, X: Any, y: Any, **options: Any) -> Self:
        """Fit a copy and then adopt it, so that a fit that fails or is stopped leaves the earlier one whole."""
        columns = as_columns(X)
        labels = as_labels(y, len(columns[0]))
        classes, codes = number_classes(labels)
        if len(columns) == 2 and labels.tolist() in columns:
            raise ValueError("One of the two columns of texts is the labels. Pass the text column alone.")
        if len(classes) > max(50, len(labels) / 2):
            warnings.warn(f"{len(labels):,} texts have {len(classes):,} classes. Are X and y swapped?", stacklevel=3)
        self._check_settings()
        table = load_embeddings(self.embeddings, scaled=self.scale_embeddings)
        fresh = type(self)(**self.get_params(deep=False))
        fresh._describe(table.name, table.fingerprint, classes, len(columns) == 2)
        fresh._fit([embed(table, texts) for texts in columns], codes, **options)
        self.__dict__.update(vars(fresh))
        return self

    @classmethod
    def _restore(cls, description: dict[str, Any], arrays: Arrays) -> Self:
        settings: Any = {k: tuple(v) if isinstance(v, list) else v for k, v in description["settings"].items()}
        model = cls(**settings)
        classes = label_array(description["classes"])
        model._describe(model.embeddings, description["table"], classes, description["paired"])
        model._check_settings()
        model._fitted["embeddings"] = model._table().name
        model._set_arrays(arrays)
        return model

    def _describe(self, table: str | os.PathLike, fingerprint: str, classes: np.ndarray, paired: bool) -> None:
        self.classes_, self.paired_, self._fingerprint = classes, paired, fingerprint
        # A fitted model keeps to these settings until it is fitted again, whatever `set_params` changes.
        self._fitted = self.get_params(deep=False) | {"embeddings": table}

    def _table(self) -> Embeddings:
        check_is_fitted(self)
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

    def _embed(self, X: Any) -> Inputs:
        table, columns = self._table(), as_columns(X)
        if not columns[0]:
            columns = [[], []] if self.paired_ else [[]]
        if self.paired_ != (len(columns) == 2):
            wanted = "pairs: give it two columns" if self.paired_ else "single texts: give it one column"
            raise ValueError(f"This model was fitted on {wanted} of strings.")
        return [embed(table, texts) for texts in columns]

    def _known(self, y: Any, count: int) -> np.ndarray:
        """Labels to score against. Some may be new, but "1" for 1 throughout is a mistake."""
        labels = as_labels(y, count)
        if count and isinstance(labels[0], str) not in {isinstance(label, str) for label in self.classes_}:
            raise ValueError(
                f"The label {labels[0]!r} is not of the kind fitted on, such as {self.classes_.tolist()[0]!r}."
            )
        return labels

    def _check_settings(self) -> None:
        for name, value in self.get_params(deep=False).items():
            if isinstance(getattr(type(self), name), bool) and not isinstance(value, bool | np.bool_):
                raise ValueError(f"{name} must be True or False; got {value!r}.")
        check_device(self.device)

    def _encoder_memory(self, inputs: Inputs) -> float:
        """Bytes that the frozen part needs."""
        return 0

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        return tags

    @abstractmethod
    def _fit(self, inputs: Inputs, codes: np.ndarray) -> None: ...

    @abstractmethod
    def _features(self, inputs: Inputs) -> np.ndarray: ...

    @abstractmethod
    def _scores(self, inputs: Inputs) -> np.ndarray:
        """(n, classes), or (n, 1) for two classes."""

    @abstractmethod
    def _arrays(self) -> Arrays: ...

    @abstractmethod
    def _set_arrays(self, arrays: Arrays) -> None: ...


def seed_from(random_state: Any) -> int:
    """Never from a global generator, and never disturbing one."""
    if random_state is None or isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes((random_state or np.random.default_rng()).bytes(4))
    check_count("random_state", random_state, least=0)
    return int(random_state)
