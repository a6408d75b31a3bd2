"""The best model with no trained encoder: every frozen part under one readout, mixed to suit the data."""

import json
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lib.classifiers.base import Inputs, TextClassifier, estimator, seed_from
from lib.classifiers.frozen import FrozenClassifier, distinct_rows
from lib.classifiers.inputs import Columns, EmbeddedOnce
from lib.encoders import AlignmentEncoder, Encoder, MaximumEncoder, MeanEncoder, NGramEncoder, ReservoirEncoder
from lib.parameters import as_data, from_data
from lib.readouts.blocks import Block
from lib.readouts.linear import targets_of
from lib.readouts.mixing import choose_mix
from lib.storage import Arrays, our_class

SEARCH_ROWS, SEARCH_TOKENS = 3000, 400_000
MOST_NUMBERS = 5e8  # in the dense features; for a larger table the encoders shrink
MOST_WEIGHTS = 1e7  # for each kind of n-gram, over all classes


class Part(NamedTuple):
    switch: str  # the setting that turns it off
    encoder: Encoder
    direction: str
    pooling: str


@estimator
class AutoClassifier(TextClassifier):
    """A `FrozenClassifier` whose encoders, their shares, readout and penalty are chosen on held-out training rows.

    Parameters
    ----------
    reservoir, mean, ngrams, maximum, alignment : bool
        Which parts it may use: the Bi-ESN's reservoirs, the mean token vector, word and character n-grams,
        `MaximumEncoder`s, and for pairs `AlignmentEncoder`s.
    class_weight, embeddings, scale_embeddings, device, random_state
        As for `FrozenClassifier`.

    Attributes
    ----------
    model_ : the fitted `FrozenClassifier`
    shares_ : dict from each part's name to its share, which is 0 if it was left out
    choice_ : str
    """

    reservoir: bool = True
    mean: bool = True
    ngrams: bool = True
    maximum: bool = True
    alignment: bool = True
    random_state: Any = 0

    def _parts(self, rows: int, dimension: int) -> dict[str, Part]:
        room = min(1, MOST_NUMBERS / (rows * (9000 if self.paired_ else 6000)))
        units, terms = max(16, int(1000 * room)), int(MOST_WEIGHTS / max(50, len(self.classes_)))
        if self.paired_:  # which triples the features of an encoder that reads each text by itself
            parts = {
                "reservoir": Part("reservoir", ReservoirEncoder(units // 4), "both", "auto"),
                "mean vector": Part("mean", MeanEncoder(), "forward", "mean"),
                "words": Part("ngrams", NGramEncoder("words", terms // 2), "forward", "mean"),
                "maximum": Part("maximum", MaximumEncoder(units // 3, fading=0), "forward", "final"),
                "mean alignment": Part("alignment", AlignmentEncoder(2 * units), "forward", "mean"),
                "peak alignment": Part("alignment", AlignmentEncoder(units), "forward", "max"),
            }
        else:
            parts = {
                "reservoir": Part("reservoir", ReservoirEncoder(units), "both", "auto"),
                "mean vector": Part("mean", MeanEncoder(), "forward", "mean"),
                "words": Part("ngrams", NGramEncoder("words", terms), "forward", "mean"),
                "characters": Part("ngrams", NGramEncoder("characters", terms), "forward", "mean"),
                "maximum": Part("maximum", MaximumEncoder(2 * units, fading=0), "forward", "final"),
                "fading maximum": Part("maximum", MaximumEncoder(units), "both", "final"),
            }
        return parts

    def _fit(self, columns: Columns, codes: np.ndarray, counts: np.ndarray) -> None:
        columns = [EmbeddedOnce(texts) for texts in columns]
        inputs = self._embed(columns)
        parts = self._parts(len(codes), inputs[0].vectors.shape[1])
        offered = [float(getattr(self, part.switch)) for part in parts.values()]
        if not any(offered):
            raise ValueError("Every part that could read these texts is switched off.")
        _, encoders, directions, poolings = map(list, zip(*parts.values(), strict=True))
        settings = {"encoder": encoders, "direction": directions, "pooling": poolings}
        settings |= {"random_state": seed_from(self.random_state)}  # type: ignore[dict-item]

        rows, weights = _sample(inputs), counts * self._class_weights(codes, counts)[codes]
        sample, trial = [texts.select(rows) for texts in inputs], self._frozen(settings | {"shares": offered})
        trial.pooling_, trial.encoders_ = trial._pooling_for(inputs), trial._draw(sample)
        kernels = [Block(X, weights[rows], standardize=True).kernel() for X in trial._blocks(sample)]
        mix = choose_mix(kernels, targets_of(codes[rows], len(self.classes_)), weights[rows])
        del kernels

        shares = np.array(offered)
        shares[shares > 0] = mix.shares
        self.shares_ = dict(zip(parts, shares.tolist(), strict=True))
        self.model_ = self._frozen(settings | {"shares": shares.tolist(), "readout": mix.readout, "ridge": mix.penalty})
        self.model_._fit(columns, codes, counts, mix.sharpness)
        self.model_.readout_ = replace(self.model_.readout_, held_out_accuracy=mix.accuracy, held_out_loss=mix.loss)

    def _frozen(self, settings: dict[str, Any]) -> FrozenClassifier:
        shared = {name: self._fitted[name] for name in ("class_weight", "embeddings", "scale_embeddings", "device")}
        model = FrozenClassifier(**settings | shared)
        model._describe(self.classes_, self.paired_, [], self._fingerprint)
        return model

    @property
    def choice_(self) -> str:
        used = sorted(((share, name) for name, share in self.shares_.items() if share), reverse=True)
        return f"It chose a {self.model_.readout} readout on " + ", ".join(f"{n} {s:.0%}" for s, n in used) + "."

    @property
    def ridge_(self) -> float:
        return self.model_.ridge_

    @property
    def trained_parameters_(self) -> int:
        return self.model_.trained_parameters_

    def _features(self, inputs: Inputs) -> Any:
        return self.model_.set_params(device=self.device)._features(inputs)

    def _scores(self, columns: Columns) -> np.ndarray:
        return self.model_.set_params(device=self.device)._scores(columns)

    def _sharpness(self) -> float:
        return self.model_._sharpness()

    def _arrays(self) -> Arrays:
        """With the chosen settings in full, so that a saved model does not depend on today's list of parts."""
        names = "encoder", "direction", "pooling", "shares", "readout", "ridge", "random_state"
        chosen = {"parts": list(self.shares_)} | {name: as_data(self.model_._fitted[name], {}) for name in names}
        return self.model_._arrays() | {"chosen": np.frombuffer(json.dumps(chosen).encode(), np.uint8)}

    def _set_arrays(self, arrays: Arrays) -> None:
        settings = {name: from_data(data, our_class) for name, data in json.loads(arrays["chosen"].tobytes()).items()}
        self.shares_ = dict(zip(settings.pop("parts"), settings["shares"], strict=True))
        self.model_ = self._frozen(settings)
        self.model_._set_arrays(arrays)


def _sample(inputs: Inputs) -> np.ndarray:
    """The rows to search on. A text's twin is left out, since it would be no test."""
    rows = np.random.default_rng(0).permutation(distinct_rows(inputs))[:SEARCH_ROWS]
    tokens = np.cumsum(sum(texts.lengths[rows] for texts in inputs))
    return rows[: max(500, np.searchsorted(tokens, SEARCH_TOKENS))]
