"""A ridge on a frozen encoder. A subclass supplies the encoder."""

import warnings
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np
import torch

from lib.checks import check_memory, check_number
from lib.classifiers.base import estimator
from lib.classifiers.vectors import Inputs, TextClassifier
from lib.progress import track
from lib.readouts.calibration import UNCALIBRATED
from lib.readouts.pooling import pair_features
from lib.readouts.ridge import Ridge, fit_ridge, fit_ridge_streamed
from lib.storage import Arrays, grouped, members
from lib.text import EmbeddedTexts

BLOCK = 4096  # texts whose features are held at a time, when not all need be
STREAM_ABOVE = 500e6  # bytes of features


@estimator
class FrozenEncoderClassifier(TextClassifier):
    ridge: float | str = "auto"
    standardize: bool = True
    pair_product: bool = False

    @property
    def ridge_(self) -> float:
        """The penalty that was used."""
        return self.readout_.penalty

    @property
    def trained_parameters_(self) -> int:
        return self.readout_.weights.size + self.readout_.intercept.size

    def _check_settings(self) -> None:
        super()._check_settings()
        check_number("ridge", self.ridge, also="auto")

    def _fit(self, inputs: Inputs, codes: np.ndarray) -> None:
        rows, dimension = len(codes), inputs[0].vectors.shape[1]
        width = self._encoded_size(dimension) * (3 + self.pair_product if self.paired_ else 1)
        streamed = rows > width and 4 * rows * max(width, 60 * len(self.classes_)) > STREAM_ABOVE
        features = 4 * width * (3 * BLOCK if streamed else rows * (1 + self.paired_))
        gram = 4 * min(rows, width) ** 2 * (5 if streamed else 3 if self.ridge == "auto" else 1)
        tried = 60 * (BLOCK if streamed else rows) if self.ridge == "auto" else 0  # two copies for each candidate
        outputs = 4 * len(self.classes_) * (3 * rows + tried)
        what = f"Fitting {width:,} features to {len(self.classes_):,} classes on {rows:,} texts"
        check_memory(features + gram + outputs + self._encoder_memory(inputs), what, "Choose a smaller size.")

        self._draw(dimension)
        # +1 for the true class and -1 for the others; two classes share one column.
        columns = np.arange(len(self.classes_)) if len(self.classes_) > 2 else [1]
        targets = np.where(codes[:, None] == columns, np.float32(1), np.float32(-1))
        weights, held = self._class_weights(codes)[codes], None if streamed else self._features(inputs)

        def solve(penalty: float | str, some: np.ndarray | None = None) -> Ridge:
            if held is not None:
                X, Y, w = (part if some is None else part[some] for part in (held, targets, weights))
                return fit_ridge(X, Y, penalty, standardize=self.standardize, overwrite=True, row_weights=w)
            order = np.random.default_rng(0).permutation(np.arange(rows) if some is None else some)
            blocks = ((block, targets[part]) for part, block in self._in_blocks(inputs, order))
            return fit_ridge_streamed(
                blocks, len(order), penalty, standardize=self.standardize, row_weights=weights[order]
            )

        if self.ridge == "auto" and 1 < len(distinct := _distinct_rows(inputs)) < 0.95 * rows:
            # A text is not left out while its twin stays in, so with many repeats no penalty would seem best.
            pilot = solve("auto", distinct)
            final = solve(pilot.penalty * rows / len(distinct))
            self.readout_ = replace(pilot, weights=final.weights, intercept=final.intercept, penalty=final.penalty)
        else:
            self.readout_ = solve(self.ridge)

    def _features(self, inputs: Inputs) -> np.ndarray:
        if not self.paired_:
            return self._encode(inputs[0])
        premise, hypothesis = (torch.from_numpy(self._encode(texts)) for texts in inputs)
        return pair_features(premise, hypothesis, self._fitted["pair_product"]).numpy()

    def _scores(self, inputs: Inputs) -> np.ndarray:
        if len(inputs[0]) <= BLOCK:
            return self.readout_(self._features(inputs))
        return np.vstack([self.readout_(block) for _, block in self._in_blocks(inputs, np.arange(len(inputs[0])))])

    def _sharpness(self) -> float:
        if np.isnan(self.readout_.sharpness):
            warnings.warn("This model is of format 1, so its probabilities are not calibrated. Refit it.", stacklevel=3)
            return UNCALIBRATED
        return self.readout_.sharpness

    def _in_blocks(self, inputs: Inputs, order: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start in track(range(0, len(order), BLOCK), "Encoding"):
            rows = order[start : start + BLOCK]
            yield rows, self._features([texts.select(rows) for texts in inputs])

    def _arrays(self) -> Arrays:
        readout = {name: np.atleast_1d(value) for name, value in asdict(self.readout_).items()}
        return grouped({"readout": readout})

    def _set_arrays(self, arrays: Arrays) -> None:
        readout = members(arrays, "readout")
        weights, intercept = readout.pop("weights"), readout.pop("intercept")
        self.readout_ = Ridge(weights, intercept, **{name: array.item() for name, array in readout.items()})

    def _draw(self, dimension: int) -> None:
        """Draw the encoder's weights, if it has any."""

    @abstractmethod
    def _encoded_size(self, dimension: int) -> int: ...

    @abstractmethod
    def _encode(self, texts: EmbeddedTexts) -> np.ndarray:
        """float32 (n, encoded size)."""


def _distinct_rows(inputs: Inputs) -> np.ndarray:
    columns = [[ids.tobytes() for ids in np.split(texts.ids, texts.offsets[1:-1])] for texts in inputs]
    return np.array(list({tokens: row for row, tokens in enumerate(zip(*columns, strict=True))}.values()))
