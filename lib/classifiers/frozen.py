"""The frozen model: embed the tokens, encode them, pool the states, and solve for a linear readout."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import asdict, field, replace
from itertools import groupby
from operator import attrgetter
from typing import Any, Self

import numpy as np
import regex
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.validation import check_is_fitted

from lib.classifiers.base import Inputs, TextClassifier, estimator, seed_from
from lib.classifiers.inputs import Columns, as_columns
from lib.encoders.base import Encoder, FrozenEncoder, WholeEncoder, weights_as_arrays, weights_from_arrays
from lib.progress import track
from lib.readouts.blocks import Block
from lib.readouts.linear import UNCALIBRATED, Readout, targets_of
from lib.readouts.logistic import fit_logistic
from lib.readouts.mixing import choose_penalty
from lib.readouts.pooling import POOLINGS, pair_features
from lib.readouts.ridge import fit_ridge, fit_ridge_streamed
from lib.support.checks import check_choice, check_memory, check_number
from lib.support.storage import Arrays, grouped, members

DIRECTIONS = ("forward", "backward")
READOUTS = ("ridge", "logistic")
LONG = 40  # tokens
BLOCK = 4096  # texts whose features are held at a time, when not all need be
PREDICTED = 2**26  # numbers held at a time in prediction
STREAM_ABOVE = 500e6  # bytes of features
PER_CLASS = 12  # numbers that a ridge keeps for each row and class
_LATIN = regex.compile(r"[\x00-\u024f\u2000-\u206f]+")  # with its punctuation
Sized = list[tuple[Encoder, int]]  # encoders, each with its width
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
        Either this or `direction` may be a list, with one for each encoder.
    shares : list of numbers, or None
        How much of the features' variance each encoder gets, whatever its size. A share of 0 switches one off.
        With None every feature counts the same, unless there are n-grams or an alignment: then every encoder does.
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
    pooling_ : str, or a list of them
    trained_parameters_ : int
    """

    encoder: Encoder | Sequence[Encoder] = field(kw_only=False)
    direction: str | Sequence[str] = "forward"
    pooling: str | Sequence[str] = "mean"
    shares: Sequence[float] | None = None
    readout: str = "ridge"
    ridge: float | str = "auto"
    standardize: bool = True
    pair_product: bool = False
    random_state: Any = 0

    def _fit(self, columns: Columns, codes: np.ndarray, counts: np.ndarray) -> None:
        inputs = self._embed(columns)
        self.pooling_ = self._pooling_for(inputs)
        self.encoders_ = self._draw(inputs)
        targets, counts = targets_of(codes, len(self.classes_)), counts * self._class_weights(codes, counts)[codes]
        if shares := self._shares():
            blocks = [Block(X, counts, self.standardize) for X in self._blocks(inputs)]
            mix = choose_penalty(
                blocks, targets, counts, distinct_rows(inputs, spelled=True), shares, self.readout, self.ridge
            )
            self.readout_ = mix.fit(blocks, targets, counts)
        else:
            self.readout_ = self._solve(inputs, targets, counts)

    def _pooled(self, encoders: list[FrozenEncoder], inputs: Inputs) -> np.ndarray:
        """These encoders' pooled states, side by side; for a pair, those of both texts."""
        edges = np.cumsum([frozen.width for frozen in encoders])
        sides = [np.empty((len(texts), edges[-1]), np.float32) for texts in inputs]
        for texts, side in zip(inputs, sides, strict=True):
            for frozen, part in zip(encoders, np.hsplit(side, edges[:-1]), strict=True):
                frozen.pool_into(part, texts, _own(self.pooling_, frozen.number), str(self.device))
        return pair_features(sides[0], sides[1], self._fitted["pair_product"]) if self.paired_ else sides[0]

    def _blocks(self, inputs: Inputs) -> list[Any]:
        """All the features as one block or, if the encoders have shares, as one for each encoder."""
        if not self._shares():
            return [self._pooled(list(self.encoders_.values()), inputs)]
        blocks = []
        for number, group in groupby(self.encoders_.values(), attrgetter("number")):
            first, *rest = group
            if isinstance(first.encoder, WholeEncoder):
                blocks.append(first.encoder.features(inputs, first.weights, _own(self.pooling_, number)))
            else:
                blocks.append(self._pooled([first, *rest], inputs))
        return blocks

    def _shares(self) -> list[float]:
        """Of each encoder that is switched on; none if the features are one block."""
        if (given := self._fitted.get("shares")) is not None:
            return [float(share) for share in given if share]
        listed = _listed(self._fitted.get("encoder"))
        return [1.0] * len(listed) if any(isinstance(encoder, WholeEncoder) for encoder in listed) else []

    def _features(self, inputs: Inputs) -> Any:
        blocks = self._blocks(inputs)
        if any(map(sparse.issparse, blocks)):
            return sparse.hstack(blocks, "csr")
        return blocks[0] if len(blocks) == 1 else np.hstack(blocks)

    def _scores(self, columns: Columns) -> np.ndarray:
        inputs = self._embed(columns)
        # Each part projects its distinct tokens anew, so the parts are as large as is safe.
        size = max(BLOCK, PREDICTED // max(self._dense_width(), PER_CLASS * len(self.classes_)))
        parts = [inputs] if len(inputs[0]) <= size else _in_parts(inputs, np.arange(len(inputs[0])), size)
        return np.vstack([self.readout_(self._blocks(part)) for part in parts])

    def states(self, texts: Any) -> Any:
        """For a string, a state for each token, (T, N), with all encoders side by side. For many, a list of those."""
        check_is_fitted(self)
        inputs = self._embed(as_columns([texts] if isinstance(texts, str) else texts))
        if len(inputs) == 2:
            raise ValueError("Each text of a pair is encoded by itself. Give `states` one column of texts.")
        stepwise = [frozen for frozen in self.encoders_.values() if not isinstance(frozen.encoder, WholeEncoder)]
        if not stepwise:
            raise ValueError("N-grams and alignments have no state for each token. `transform` gives their features.")
        alone = (inputs[0].select(np.array([row])) for row in track(range(len(inputs[0])), "Encoding"))
        found = [np.hstack([frozen.states(text, 0) for frozen in stepwise]) for text in alone]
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
        listed = _listed(self.encoder)
        if not listed or not all(isinstance(encoder, Encoder) for encoder in listed):
            hint = " Make one of it, with brackets." if any(isinstance(one, type) for one in listed) else ""
            raise ValueError(f"encoder must be a lib.Encoder, or a list of them; got {self.encoder!r}.{hint}")
        for name in ("direction", "pooling", "shares"):
            if np.ndim(given := getattr(self, name)) and len(given) != len(listed):
                raise ValueError(f"{name} must have one entry for each of the {len(listed)} encoders; got {given!r}.")
        plan = {}
        for number, encoder in enumerate(listed):
            check_choice("direction", way := _own(self.direction, number), ["both", *DIRECTIONS])
            for side, direction in enumerate(DIRECTIONS):
                reads = side == 0 if isinstance(encoder, WholeEncoder) else way in ("both", direction)
                if reads and (self.shares is None or self.shares[number]):
                    plan[f"{direction} {number + 1}" if number else direction] = clone(encoder), 2 * number + side
        return plan

    def _draw(self, inputs: Inputs) -> dict[str, FrozenEncoder]:
        seed, plan, dimension = seed_from(getattr(self, "random_state", 0)), self._plan(), inputs[0].vectors.shape[1]
        self._check_memory(inputs, [(encoder, encoder._width(dimension)) for encoder, _ in plan.values()])
        drawn = {name: FrozenEncoder.draw(encoder, stream, inputs, seed) for name, (encoder, stream) in plan.items()}
        self._check_memory(inputs, [(one.encoder, one.width) for one in drawn.values()])  # a reader's is known only now
        return drawn

    def _pooling_for(self, inputs: Inputs) -> Any:
        def decided(pooling: str) -> str:
            if pooling != "auto":
                return pooling
            return "mean" if max(np.median(texts.lengths) for texts in inputs) > LONG else "final"

        return decided(self.pooling) if isinstance(self.pooling, str) else list(map(decided, self.pooling))

    # Solving

    def _solve(self, inputs: Inputs, targets: np.ndarray, weights: np.ndarray) -> Readout:
        features = None if self._is_streamed(len(targets), self._dense_width()) else self._features(inputs)
        fit = fit_ridge if self.readout == "ridge" else fit_logistic

        def solve(penalty: float | str, rows: Any) -> Readout:
            if features is not None:
                X, Y, counts = features[rows], targets[rows], weights[rows]
                return fit(X, Y, penalty, standardize=self.standardize, overwrite=True, row_weights=counts)
            order = np.random.default_rng(0).permutation(np.arange(len(targets))[rows])
            own_targets = np.split(targets[order], range(BLOCK, len(order), BLOCK))
            blocks = zip(map(self._features, _in_parts(inputs, order, BLOCK)), own_targets, strict=True)
            counts = weights[order]
            return fit_ridge_streamed(blocks, len(order), penalty, standardize=self.standardize, row_weights=counts)

        if self.ridge == "auto" and 1 < len(distinct := distinct_rows(inputs)) < 0.95 * len(targets):
            # A text is not left out while its twin stays in, so with many repeats no penalty would seem best.
            pilot = solve("auto", distinct)
            final = solve(pilot.penalty * len(targets) / len(distinct), slice(None))
            return replace(pilot, weights=final.weights, intercept=final.intercept, penalty=final.penalty)
        return solve(self.ridge, slice(None))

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
        for pooling in _listed(getattr(self, "pooling", "auto")):
            check_choice("pooling", pooling, ["auto", *POOLINGS])
        if (shares := getattr(self, "shares", None)) is not None:
            for share in _listed(shares):
                check_number("Each of the shares", share, zero=True)
            if not np.ndim(shares) or not any(shares):
                raise ValueError(f"shares must be a list, with at least one above 0; got {shares!r}.")
        check_choice("readout", self.readout, READOUTS)
        check_number("ridge", self.ridge, also="auto")
        for encoder, _ in self._plan().values():
            encoder._width(1)

    def _feature_count(self, sized: Sized) -> int:
        """The dense ones."""
        for_a_pair = 3 + self.pair_product if self.paired_ else 1
        return sum(width if isinstance(encoder, WholeEncoder) else width * for_a_pair for encoder, width in sized)

    def _dense_width(self) -> int:
        return self._feature_count([(frozen.encoder, frozen.width) for frozen in self.encoders_.values()])

    def _is_streamed(self, rows: int, width: int) -> bool:
        """Whether the features are too many to hold, so that the ridge takes them a block at a time."""
        largest = 4 * rows * max(width, PER_CLASS * len(self.classes_))
        return self.readout == "ridge" and rows > width and largest > STREAM_ABOVE

    def _check_memory(self, inputs: Inputs, sized: Sized) -> None:
        """A rough count of the numbers held at once: copies of the features, square matrices, and scores by class."""
        rows, classes, width = len(inputs[0]), len(self.classes_), self._feature_count(sized)
        smaller, searches = min(rows, width), self.ridge == "auto"
        if self._shares():
            terms = sum(getattr(encoder, "most_terms", 0) for encoder, _ in sized) * len(inputs)
            counted = min(terms, 20 * sum(len(texts.ids) for texts in inputs))
            numbers = 1.3 * rows * width + classes * (20 * rows + 2 * (width + counted))
        elif self.readout == "logistic":
            numbers = rows * (2 * width + 3 * smaller) + 3 * smaller**2 + classes * (12 * rows + 60 * smaller)
        elif self._is_streamed(rows, width):
            numbers = 3 * BLOCK * width + 5 * smaller**2 + classes * (3 * rows + PER_CLASS * BLOCK)
        else:
            numbers = rows * width * len(inputs) + (1 + 2 * searches) * smaller**2 + classes * rows * PER_CLASS
        largest = max(inputs, key=lambda texts: len(texts.vectors))
        needed = 4 * numbers + sum(encoder._memory(largest) for encoder, _ in sized)
        what = f"Fitting {width:,} features to {classes:,} classes on {rows:,} texts"
        check_memory(needed, what, "Choose a smaller size.")

    def _arrays(self) -> Arrays:
        groups = {name: weights_as_arrays(frozen.weights) for name, frozen in self.encoders_.items()}
        groups["readout"] = {name: np.atleast_1d(value) for name, value in asdict(self.readout_).items()}
        widths = np.array([frozen.width for frozen in self.encoders_.values()])
        pooling = np.frombuffer(" ".join(_listed(self.pooling_)).encode(), np.uint8)
        return grouped(groups) | {"widths": widths, "pooling": pooling}

    def _set_arrays(self, arrays: Arrays) -> None:
        plan, readout = self._plan(), members(arrays, "readout")
        widths = arrays.get("widths", [encoder._width(self._table().dimension) for encoder, _ in plan.values()])
        self.encoders_ = {
            name: FrozenEncoder(
                encoder, weights_from_arrays(members(arrays, name)), stream % 2 == 1, int(width), stream // 2
            )
            for (name, (encoder, stream)), width in zip(plan.items(), widths, strict=True)
        }
        poolings = arrays["pooling"].tobytes().decode().split() if "pooling" in arrays else [self._pooling_for([])]
        self.pooling_ = poolings if np.ndim(getattr(self, "pooling", "")) else poolings[0]
        weights, intercept = readout.pop("weights"), readout.pop("intercept")
        self.readout_ = Readout(weights, intercept, **{name: array.item() for name, array in readout.items()})


def _listed(setting: Any) -> list[Any]:
    return list(setting) if isinstance(setting, list | tuple | np.ndarray) else [setting]


def _own(setting: str | Sequence[str], number: int) -> str:
    """An encoder's part of a setting that is one for all, or a list."""
    return setting[number] if np.ndim(setting) else setting  # type: ignore[return-value]


def _in_parts(inputs: Inputs, order: np.ndarray, size: int = BLOCK) -> Iterator[Inputs]:
    for start in track(range(0, len(order), size), "Encoding"):
        yield [texts.select(order[start : start + size]) for texts in inputs]


def distinct_rows(inputs: Inputs, spelled: bool = False) -> np.ndarray:
    """Texts with the same tokens count once. N-grams also read the `spelled` letters that a table may not know."""
    columns = [[ids.tobytes() for ids in np.split(texts.ids, texts.offsets[1:-1])] for texts in inputs]
    if spelled:
        columns += [[_LATIN.sub("", text).encode() for text in np.asarray(texts.strings)] for texts in inputs]
    return np.array(list({tokens: row for row, tokens in enumerate(zip(*columns, strict=True))}.values()))
