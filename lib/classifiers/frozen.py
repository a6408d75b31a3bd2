"""The frozen model: embed the tokens, encode them, pool the states, and solve for a linear readout."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import asdict, field, replace
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from lib.checks import check_choice, check_memory, check_number
from lib.classifiers.base import Inputs, TextClassifier, estimator, seed_from
from lib.classifiers.inputs import Columns, as_columns
from lib.encoders.base import Encoder, FrozenEncoder, weights_as_arrays, weights_from_arrays
from lib.progress import track
from lib.readouts.linear import UNCALIBRATED, Readout
from lib.readouts.logistic import fit_logistic
from lib.readouts.pooling import POOLINGS, pair_features
from lib.readouts.ridge import fit_ridge, fit_ridge_streamed
from lib.storage import Arrays, grouped, members

DIRECTIONS = ("forward", "backward")
READOUTS = ("ridge", "logistic")
LONG = 40  # tokens
BLOCK = 4096  # texts whose features are held at a time, when not all need be
STREAM_ABOVE = 500e6  # bytes of features
PER_CLASS = 60  # numbers that a search for the penalty keeps for each row and class: two for each candidate
Plan = dict[str, tuple[Encoder, int]]  # by name, each encoder and its random stream: even forward, odd backward


@estimator
class FrozenClassifier(TextClassifier):
    """Frozen encoders under a linear readout. Only the readout is trained.

    Parameters
    ----------
    encoder : `Encoder`, or a list of them
        Several stand side by side. Their settings are `encoder__name`, or `encoder__0__name` in a list.
    direction : {"forward", "backward", "both"}
        With "both", each encoder is drawn twice, and one of the two reads the text from its end.
    pooling : {"mean", "max", "final", "auto"}
        How a text's states become one vector. "auto" is "final", as in Di Sarli et al., unless the median training
        text has over 40 tokens. Then it is "mean", since a last state has forgotten most of a long text.
    readout : {"ridge", "logistic"}
        A ridge is solved at once. Logistic regression is slower, and does better with many classes.
    ridge : float or "auto"
        Either readout's penalty on squared weights. "auto" chooses it on training rows that are left out of the fit.
    standardize : bool
        Penalise as if each feature had variance 1.
    pair_product : bool
        For pairs, add p * h to [p; h; |p - h|].
    class_weight : dict, "balanced" or None
        How much each class's texts count in the loss. "balanced" gives every class the same total.
    embeddings : str or path
        See `lib.text.load_embeddings`.
    scale_embeddings : bool
        Scale the table so that a typical vector has length 1.
    device : str
        Where torch runs a built-in encoder. The readout is solved on the CPU.
    random_state : int, generator or None

    Attributes
    ----------
    classes_ : (classes,)
    encoders_ : dict from a name, such as "forward", to an encoder with its `weights`
    readout_ : `Readout`
    ridge_ : float
    pooling_ : str
    trained_parameters_ : int
    """

    encoder: Encoder | Sequence[Encoder] = field(kw_only=False)
    direction: str = "forward"
    pooling: str = "mean"
    readout: str = "ridge"
    ridge: float | str = "auto"
    standardize: bool = True
    pair_product: bool = False
    random_state: Any = 0

    def _fit(self, columns: Columns, codes: np.ndarray, counts: np.ndarray) -> None:
        inputs = self._embed(columns)
        self.pooling_ = self._pooling_for(inputs)
        self.encoders_ = self._draw(inputs)
        units = sum(frozen.width for frozen in self.encoders_.values())
        features = None if self._is_streamed(inputs, units) else self._features(inputs)
        self.readout_ = self._solve(inputs, features, codes, counts * self._class_weights(codes, counts)[codes])

    def _features(self, inputs: Inputs) -> np.ndarray:
        """Every encoder's pooled states, side by side; for a pair, those of both texts."""
        edges = np.cumsum([frozen.width for frozen in self.encoders_.values()])
        sides = [np.empty((len(texts), edges[-1]), np.float32) for texts in inputs]
        for texts, side in zip(inputs, sides, strict=True):
            for frozen, part in zip(self.encoders_.values(), np.hsplit(side, edges[:-1]), strict=True):
                frozen.pool_into(part, texts, self.pooling_, str(self.device))
        return pair_features(sides[0], sides[1], self._fitted["pair_product"]) if self.paired_ else sides[0]

    def _scores(self, columns: Columns) -> np.ndarray:
        inputs = self._embed(columns)
        if len(inputs[0]) <= BLOCK:
            return self.readout_(self._features(inputs))
        return np.vstack([self.readout_(block) for _, block in self._in_blocks(inputs, np.arange(len(inputs[0])))])

    def states(self, texts: Any) -> Any:
        """For a string, a state for each token, (T, N), with all encoders side by side. For many, a list of those."""
        check_is_fitted(self)
        inputs = self._embed(as_columns([texts] if isinstance(texts, str) else texts))
        if len(inputs) == 2:
            raise ValueError("Each text of a pair is encoded by itself. Give `states` one column of texts.")
        alone = (inputs[0].select(np.array([row])) for row in track(range(len(inputs[0])), "Encoding"))
        found = [np.hstack([frozen.states(text, 0) for frozen in self.encoders_.values()]) for text in alone]
        return found[0] if isinstance(texts, str) else found

    def tokens(self, text: str) -> list[str]:
        """A label for each row of `states(text)`. A word's further pieces are "…"."""
        check_is_fitted(self)
        return self._table().tokenize(text)

    @property
    def ridge_(self) -> float:
        """The penalty that was used."""
        return self.readout_.penalty

    @property
    def trained_parameters_(self) -> int:
        return self.readout_.weights.size + self.readout_.intercept.size

    # Drawing

    def _plan(self) -> Plan:
        check_choice("direction", self.direction, ["both", *DIRECTIONS])
        listed = self.encoder if isinstance(self.encoder, list | tuple) else [self.encoder]
        if not listed or not all(isinstance(encoder, Encoder) for encoder in listed):
            hint = " Make one of it, with brackets." if any(isinstance(one, type) for one in listed) else ""
            raise ValueError(f"encoder must be a lib.Encoder, or a list of them; got {self.encoder!r}.{hint}")
        return {
            f"{direction} {number + 1}" if number else direction: (clone(encoder), 2 * number + side)
            for number, encoder in enumerate(listed)
            for side, direction in enumerate(DIRECTIONS)
            if self.direction in ("both", direction)
        }

    def _draw(self, inputs: Inputs) -> dict[str, FrozenEncoder]:
        seed, texts = seed_from(getattr(self, "random_state", 0)), max(inputs, key=lambda texts: len(texts.ids))
        plan = self._plan()
        self._check_memory(inputs, sum(encoder._width(texts.vectors.shape[1]) for encoder, _ in plan.values()))
        drawn = {
            name: FrozenEncoder.draw(encoder, stream % 2 == 1, texts, np.random.default_rng((seed, stream)))
            for name, (encoder, stream) in plan.items()
        }
        self._check_memory(inputs, sum(frozen.width for frozen in drawn.values()))  # a reader's is known only now
        return drawn

    def _pooling_for(self, inputs: Inputs) -> str:
        if self.pooling != "auto":
            return self.pooling
        return "mean" if max(np.median(texts.lengths) for texts in inputs) > LONG else "final"

    # Solving

    def _solve(self, inputs: Inputs, features: np.ndarray | None, codes: np.ndarray, weights: np.ndarray) -> Readout:
        # +1 for the true class and -1 for the others; two classes share one column.
        outputs = np.arange(len(self.classes_)) if len(self.classes_) > 2 else [1]
        targets = np.where(codes[:, None] == outputs, np.float32(1), np.float32(-1))
        fit = fit_ridge if self.readout == "ridge" else fit_logistic

        def solve(penalty: float | str, rows: Any) -> Readout:
            if features is not None:
                X, Y, counts = features[rows], targets[rows], weights[rows]
                return fit(X, Y, penalty, standardize=self.standardize, overwrite=True, row_weights=counts)
            order = np.random.default_rng(0).permutation(np.arange(len(codes))[rows])
            blocks = ((block, targets[part]) for part, block in self._in_blocks(inputs, order))
            counts = weights[order]
            return fit_ridge_streamed(blocks, len(order), penalty, standardize=self.standardize, row_weights=counts)

        if self.ridge == "auto" and 1 < len(distinct := _distinct_rows(inputs)) < 0.95 * len(codes):
            # A text is not left out while its twin stays in, so with many repeats no penalty would seem best.
            pilot = solve("auto", distinct)
            final = solve(pilot.penalty * len(codes) / len(distinct), slice(None))
            return replace(pilot, weights=final.weights, intercept=final.intercept, penalty=final.penalty)
        return solve(self.ridge, slice(None))

    def _in_blocks(self, inputs: Inputs, order: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start in track(range(0, len(order), BLOCK), "Encoding"):
            rows = order[start : start + BLOCK]
            yield rows, self._features([texts.select(rows) for texts in inputs])

    def _sharpness(self) -> float:
        if np.isnan(self.readout_.sharpness):
            warnings.warn("This model is of format 1, so its probabilities are not calibrated. Refit it.", stacklevel=3)
            return UNCALIBRATED
        return self.readout_.sharpness

    # Settings, limits and saving

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """scikit-learn does not look inside a list of encoders."""
        found = super().get_params(deep)
        if deep and isinstance(listed := found.get("encoder"), list | tuple):
            for number, encoder in enumerate(listed):
                own = encoder.get_params() if isinstance(encoder, Encoder) else {}
                found |= {f"encoder__{number}__{name}": value for name, value in own.items()}
        return found

    def set_params(self, **settings: Any) -> Self:
        listed = [name for name in settings if name.startswith("encoder__") and name.split("__")[1].isdecimal()]
        super().set_params(**{name: value for name, value in settings.items() if name not in listed})
        for name in listed:
            check_choice("The setting", name, self.get_params())
            _, number, own = name.split("__", 2)
            self.encoder[int(number)].set_params(**{own: settings[name]})
        return self

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice("pooling", getattr(self, "pooling", "auto"), ["auto", *POOLINGS])
        check_choice("readout", self.readout, READOUTS)
        check_number("ridge", self.ridge, also="auto")
        for encoder, _ in self._plan().values():
            encoder._width(1)

    def _feature_count(self, units: int) -> int:
        return units * (3 + self.pair_product if self.paired_ else 1)

    def _is_streamed(self, inputs: Inputs, units: int) -> bool:
        """Whether the features are too many to hold, so that the ridge takes them a block at a time."""
        rows, width = len(inputs[0]), self._feature_count(units)
        return (
            self.readout == "ridge"
            and rows > width
            and 4 * rows * max(width, PER_CLASS * len(self.classes_)) > STREAM_ABOVE
        )

    def _check_memory(self, inputs: Inputs, units: int) -> None:
        """A rough count of the numbers held at once: copies of the features, square matrices, and scores by class."""
        rows, classes, width = len(inputs[0]), len(self.classes_), self._feature_count(units)
        smaller, searches = min(rows, width), self.ridge == "auto"
        if self.readout == "logistic":
            numbers = rows * (2 * width + 3 * smaller) + 3 * smaller**2 + classes * (12 * rows + 60 * smaller)
        elif self._is_streamed(inputs, units):
            numbers = 3 * BLOCK * width + 5 * smaller**2 + classes * (3 * rows + PER_CLASS * BLOCK * searches)
        else:
            numbers = (
                rows * width * len(inputs)
                + (1 + 2 * searches) * smaller**2
                + classes * rows * (3 + PER_CLASS * searches)
            )
        largest = max(inputs, key=lambda texts: len(texts.vectors))
        needed = 4 * numbers + sum(encoder._memory(largest) for encoder, _ in self._plan().values())
        what = f"Fitting {width:,} features to {classes:,} classes on {rows:,} texts"
        check_memory(needed, what, "Choose a smaller size.")

    def _arrays(self) -> Arrays:
        groups = {name: weights_as_arrays(frozen.weights) for name, frozen in self.encoders_.items()}
        groups["readout"] = {name: np.atleast_1d(value) for name, value in asdict(self.readout_).items()}
        widths = np.array([frozen.width for frozen in self.encoders_.values()])
        return grouped(groups) | {"widths": widths, "pooling": np.frombuffer(self.pooling_.encode(), np.uint8)}

    def _set_arrays(self, arrays: Arrays) -> None:
        plan, readout = self._plan(), members(arrays, "readout")
        widths = arrays.get("widths", [encoder._width(self._table().dimension) for encoder, _ in plan.values()])
        self.encoders_ = {
            name: FrozenEncoder(encoder, weights_from_arrays(members(arrays, name)), stream % 2 == 1, int(width))
            for (name, (encoder, stream)), width in zip(plan.items(), widths, strict=True)
        }
        self.pooling_ = arrays["pooling"].tobytes().decode() if "pooling" in arrays else self._pooling_for([])
        weights, intercept = readout.pop("weights"), readout.pop("intercept")
        self.readout_ = Readout(weights, intercept, **{name: array.item() for name, array in readout.items()})


def _distinct_rows(inputs: Inputs) -> np.ndarray:
    columns = [[ids.tobytes() for ids in np.split(texts.ids, texts.offsets[1:-1])] for texts in inputs]
    return np.array(list({tokens: row for row, tokens in enumerate(zip(*columns, strict=True))}.values()))
