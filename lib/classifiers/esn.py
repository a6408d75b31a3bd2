"""Bi-ESN (Di Sarli et al. 2020): two frozen reservoirs read a text both ways, and a ridge classifies it."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np

from lib.checks import check_choice
from lib.classifiers.base import estimator, seed_from
from lib.classifiers.linear import FrozenEncoderClassifier
from lib.classifiers.vectors import Inputs, TextClassifier
from lib.reservoirs import Reservoir, ReservoirSettings, encode
from lib.reservoirs.encoding import WORKSPACE
from lib.reservoirs.kernel import POOLINGS
from lib.storage import Arrays, grouped, members
from lib.text import EmbeddedTexts

DIRECTIONS = ("forward", "backward")
LONG = 40  # tokens


@estimator
class OnReservoirs(TextClassifier):
    """The settings and weights of the reservoirs, for any readout."""

    hidden_size: int | Sequence[int] = 1000
    spectral_radius: float | Sequence[float] = 0.9
    input_scaling: float | Sequence[float] = 3.0
    leak_rate: float | str | Sequence[float | str] = "spread"
    input_density: float | Sequence[float] = 1.0
    topology: str | Sequence[str] = "multi-ring"
    warm_up: int | Sequence[int] = 0
    direction: str = "both"
    random_state: Any = 0

    def _reservoir_settings(self) -> dict[str, ReservoirSettings]:
        check_choice("direction", self.direction, ["both", *DIRECTIONS])
        pairs = {field.name: _pair(field.name, getattr(self, field.name)) for field in fields(ReservoirSettings)}
        return {
            direction: ReservoirSettings(**{name: pair[side] for name, pair in pairs.items()})
            for side, direction in enumerate(DIRECTIONS)
            if self.direction in ("both", direction)
        }

    def _check_settings(self) -> None:
        super()._check_settings()
        self._reservoir_settings()

    def _encoded_size(self, dimension: int) -> int:
        return sum(int(settings.hidden_size) for settings in self._reservoir_settings().values())

    def _encoder_memory(self, inputs: Inputs) -> float:
        tokens, dimension = max(texts.vectors.shape for texts in inputs)
        each = self._reservoir_settings().values()
        projected = 4 * tokens * max(int(settings.hidden_size) for settings in each)
        return sum(settings.memory(dimension) for settings in each) + min(projected, WORKSPACE)

    def _draw(self, dimension: int) -> None:
        seed = seed_from(self.random_state)
        self.reservoirs_ = {
            direction: settings.draw(dimension, (seed, DIRECTIONS.index(direction)))
            for direction, settings in self._reservoir_settings().items()
        }

    def _arrays(self) -> Arrays:
        drawn = grouped({direction: reservoir.to_arrays() for direction, reservoir in self.reservoirs_.items()})
        return super()._arrays() | drawn  # type: ignore[safe-super]

    def _set_arrays(self, arrays: Arrays) -> None:
        self.reservoirs_ = {name: Reservoir.from_arrays(members(arrays, name)) for name in self._reservoir_settings()}
        super()._set_arrays(arrays)  # type: ignore[safe-super]


@estimator
class BiESNClassifier(OnReservoirs, FrozenEncoderClassifier):
    """A bidirectional leaky echo state network with a ridge readout. Only the readout is trained.

    Each direction computes x(t) = (1 - a) x(t-1) + a tanh(W_in u(t) + b + rho W x(t-1)). The first seven
    parameters take one value, or a (forward, backward) pair.

    Parameters
    ----------
    hidden_size : int
        Units in one direction.
    spectral_radius : float
        rho, from 0 up. Values above 1 are allowed.
    input_scaling : float
        The bound on each entry of W_in and b.
    leak_rate : float or "spread"
        a, above 0 and at most 1. "spread" gives the units rates from 0.02 to 0.4, evenly on a log scale.
    input_density : float
        The share of the entries of W_in and b that are not zero.
    topology : {"multi-ring", "ring", "sparse", "dense"}
        The pattern of W.
    warm_up : int
        Steps of zero input before each text.
    direction : {"both", "forward", "backward"}
    pooling : {"auto", "final", "mean", "max"}
        How a text's states become one vector. "auto" is "final", as in the paper, unless the median training
        text has over 40 tokens. Then it is "mean", since a last state has forgotten most of a long text.
    ridge : float or "auto"
        The penalty. "auto" minimises the leave-one-out error on the training data.
    standardize : bool
        Penalise as if each feature had variance 1. The paper does not.
    pair_product : bool
        For pairs, add p * h to the paper's [p; h; |p - h|].
    class_weight : dict, "balanced" or None
        How much each class's texts count in the loss. "balanced" gives every class the same total.
    embeddings : str or path
        See `lib.text.load_embeddings`.
    scale_embeddings : bool
        Scale the table so that a typical vector has length 1. The paper does not.
    device : str
        Where torch runs the reservoirs. The ridge is solved on the CPU.
    random_state : int, generator or None

    Attributes
    ----------
    classes_ : (classes,)
    reservoirs_ : dict from direction to `Reservoir`
    readout_ : `Ridge`
    ridge_ : float
    pooling_ : str
    trained_parameters_ : int
    """

    pooling: str = "auto"

    def _check_settings(self) -> None:
        super()._check_settings()
        check_choice("pooling", self.pooling, ["auto", *POOLINGS])

    def _fit(self, inputs: Inputs, codes: np.ndarray) -> None:
        is_long = max(np.median(texts.lengths) for texts in inputs) > LONG
        self.pooling_ = self.pooling if self.pooling != "auto" else "mean" if is_long else "final"
        super()._fit(inputs, codes)

    def _encode(self, texts: EmbeddedTexts) -> np.ndarray:
        return encode(self.reservoirs_, texts, self.pooling_, str(self.device))

    def _arrays(self) -> Arrays:
        return super()._arrays() | {"pooling": np.frombuffer(self.pooling_.encode(), np.uint8)}

    def _set_arrays(self, arrays: Arrays) -> None:
        self.pooling_ = arrays["pooling"].tobytes().decode() if self.pooling == "auto" else self.pooling
        super()._set_arrays(arrays)


def _pair(name: str, value: Any) -> Sequence[Any]:
    if not isinstance(value, tuple | list | np.ndarray):
        return value, value
    if len(value) != 2:
        raise ValueError(f"{name} must be one value or a (forward, backward) pair; got {value!r}.")
    return tuple(value)
