"""The study's frozen classifiers. Each is a `FrozenClassifier` that has chosen its encoder, and takes its settings."""

from collections.abc import Callable, Sequence
from dataclasses import field, fields
from typing import Any

import numpy as np

from lib.classifiers.base import Inputs, estimator, seed_from
from lib.classifiers.frozen import DIRECTIONS, FrozenClassifier, Plan
from lib.classifiers.inputs import Columns, EmbeddedOnce
from lib.encoders import LSTMEncoder, MeanEncoder, ProjectionEncoder, ReservoirEncoder
from lib.encoders.base import FrozenEncoder
from lib.progress import track
from lib.readouts.linear import Readout
from lib.reservoirs.weights import Reservoir
from lib.support.checks import check_choice, check_count, check_memory
from lib.support.storage import Arrays, grouped, members


def _not_offered() -> Any:
    """For a setting of `FrozenClassifier` that a class has decided: it is neither an argument nor an attribute."""
    return field(default=property(), init=False)


@estimator
class BiESNClassifier(FrozenClassifier):
    """Di Sarli et al.'s Bi-ESN: two frozen reservoirs read a text both ways, and a ridge classifies it.

    Each computes x(t) = (1 - a) x(t-1) + a tanh(W_in u(t) + b + rho W x(t-1)). The first seven parameters take
    one value, or a (forward, backward) pair. The others, and the attributes, are those of `FrozenClassifier`.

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
    topology : {"multi-ring", "ring", "sparse", "dense"}, or a function
        The pattern of W. A function takes (size, rng) and gives a square matrix, which is scaled to radius 1.
    warm_up : int
        Steps of zero input before each text.
    direction, pooling, readout, ridge, standardize, pair_product, class_weight
    embeddings, scale_embeddings, device, random_state
        The paper neither standardises the features nor scales the embeddings.

    Attributes
    ----------
    reservoirs_ : dict from direction to `Reservoir`
    """

    encoder: Any = _not_offered()
    shares: Any = _not_offered()
    hidden_size: int | Sequence[int] = 1000
    spectral_radius: float | Sequence[float] = 0.9
    input_scaling: float | Sequence[float] = 3.0
    leak_rate: float | str | Sequence[float | str] = "spread"
    input_density: float | Sequence[float] = 1.0
    topology: str | Callable | Sequence[str | Callable] = "multi-ring"
    warm_up: int | Sequence[int] = 0
    direction: str = "both"
    pooling: str = "auto"

    @property
    def reservoirs_(self) -> dict[str, Reservoir]:
        return {name: Reservoir.from_arrays(frozen.weights) for name, frozen in self.encoders_.items()}

    def _plan(self) -> Plan:
        return reservoir_plan(self)


def reservoir_plan(model: Any) -> Plan:
    """A reservoir for each direction, from a model's settings, each of which is one value or a pair."""
    check_choice("direction", model.direction, ["both", *DIRECTIONS])
    pairs = {setting.name: _pair(setting.name, getattr(model, setting.name)) for setting in fields(ReservoirEncoder)}
    return {
        direction: (ReservoirEncoder(**{name: pair[side] for name, pair in pairs.items()}), side)
        for side, direction in enumerate(DIRECTIONS)
        if model.direction in ("both", direction)
    }


def _pair(name: str, value: Any) -> Sequence[Any]:
    if not isinstance(value, tuple | list | np.ndarray):
        return value, value
    if len(value) != 2:
        raise ValueError(f"{name} must be one value or a (forward, backward) pair; got {value!r}.")
    return tuple(value)


@estimator
class BiESNEnsemble(BiESNClassifier):
    """`n_members` independent Bi-ESNs, each with its own readout, whose scores are averaged.

    `members_` holds the fitted classifiers. Together they are one wide model: `encoders_` and `reservoirs_` have
    every member's, under names such as "0.forward", and `transform` sets their features side by side for `readout_`.
    `ridge_` is their median penalty.
    """

    n_members: int = 10

    def _fit(self, columns: Columns, codes: np.ndarray, counts: np.ndarray) -> None:
        one = sum(encoder._memory(self._table().embed([])) for encoder, _ in self._plan().values())
        check_memory(self.n_members * one, f"Keeping {self.n_members:,} members", "Choose fewer, or a smaller size.")
        shared: Columns = [EmbeddedOnce(texts) for texts in columns]
        made = self._new_members()
        for member in track(made, "Members"):
            member._fit(shared, codes, counts)
        self._join(made)

    def _new_members(self) -> list[BiESNClassifier]:
        shared = {name: value for name, value in self._fitted.items() if name in BiESNClassifier().get_params()}
        seeds = np.random.SeedSequence(seed_from(self.random_state)).generate_state(self.n_members).tolist()
        made = [BiESNClassifier(**shared | {"random_state": seed}) for seed in seeds]
        for member in made:
            member._describe(self.classes_, self.paired_, [], self._fingerprint)
        return made

    def _join(self, made: list[BiESNClassifier]) -> None:
        self.members_, self.pooling_, readouts = made, made[0].pooling_, [member.readout_ for member in made]
        self.encoders_ = {f"{n}.{name}": one for n, member in enumerate(made) for name, one in member.encoders_.items()}
        self.readout_ = Readout(
            weights=np.vstack([readout.weights for readout in readouts]) / len(made),
            intercept=np.mean([readout.intercept for readout in readouts], axis=0),
            penalty=float(np.median([readout.penalty for readout in readouts])),
            held_out_accuracy=np.nan,
            sharpness=float(np.mean([readout.sharpness for readout in readouts])),
        )

    @property
    def trained_parameters_(self) -> int:
        return sum(member.trained_parameters_ for member in self.members_)

    def _features(self, inputs: Inputs) -> np.ndarray:
        return np.hstack([member.set_params(device=self.device)._features(inputs) for member in self.members_])

    def _scores(self, columns: Columns) -> np.ndarray:
        """A member at a time, since all their features together may not fit in memory."""
        shared: Columns = [EmbeddedOnce(texts) for texts in columns]
        each = [member.set_params(device=self.device)._scores(shared) for member in track(self.members_, "Members")]
        return np.mean(each, axis=0)

    def _check_settings(self) -> None:
        super()._check_settings()
        check_count("n_members", self.n_members)

    def _arrays(self) -> Arrays:
        return grouped({str(number): member._arrays() for number, member in enumerate(self.members_)})

    def _set_arrays(self, arrays: Arrays) -> None:
        made = self._new_members()
        for number, member in enumerate(made):
            member._set_arrays(members(arrays, str(number)))
        self._join(made)


@estimator
class MeanEmbeddingClassifier(FrozenClassifier):
    """A readout on the mean of a text's token vectors: the same embeddings with no reservoir."""

    encoder: Any = _not_offered()
    shares: Any = _not_offered()
    direction: str = _not_offered()
    pooling: str = _not_offered()
    random_state: Any = _not_offered()

    def _plan(self) -> Plan:
        return {"forward": (MeanEncoder(), 0)}

    def _pooling_for(self, inputs: Inputs) -> str:
        return "mean"


@estimator
class _DrawnByTorch(FrozenClassifier):
    """The two controls of Wieting and Kiela (2019), whose weights are torch's own initial ones for the seed."""

    encoder: Any = _not_offered()
    shares: Any = _not_offered()
    direction: str = _not_offered()
    hidden_size: int = 2048
    input_scaling: float = 8.0
    pooling: str = "max"

    @property
    def encoder_(self) -> Any:
        """The frozen layers, as a torch module."""
        from lib.classifiers.networks import restored

        return restored(self._layers, self._arrays())

    def _draw(self, inputs: Inputs) -> dict[str, FrozenEncoder]:
        from lib.classifiers.networks import network_arrays, with_random_weights

        plan = self._plan()
        self._check_memory(inputs, [(encoder, int(self.hidden_size)) for encoder, _ in plan.values()])
        arrays = network_arrays(with_random_weights(self._layers, seed_from(self.random_state)))
        return {
            name: FrozenEncoder(encoder, members(arrays, name), stream == 1, int(self.hidden_size))
            for name, (encoder, stream) in plan.items()
        }

    def _layers(self) -> Any:
        raise NotImplementedError


@estimator
class RandomProjectionClassifier(_DrawnByTorch):
    """A bag of random embedding projections: pool W u(t) over the tokens, into `hidden_size` features.

    It is blind to word order. `input_scaling` multiplies the token vectors.
    """

    hidden_size: int = 4096

    def _plan(self) -> Plan:
        return {"network.W": (ProjectionEncoder(self.hidden_size, self.input_scaling), 0)}

    def _layers(self) -> Any:
        from torch import nn

        return nn.ModuleDict({"W": nn.Linear(self._table().dimension, self._fitted["hidden_size"], bias=False)})


@estimator
class RandomLSTMClassifier(_DrawnByTorch):
    """A bidirectional LSTM of `hidden_size` units each way, left at its initial weights, and pooled."""

    def _plan(self) -> Plan:
        encoder = LSTMEncoder(self.hidden_size, self.input_scaling)
        return {"network.ahead": (encoder, 0), "network.behind": (encoder, 1)}

    def _layers(self) -> Any:
        from torch import nn

        from lib.classifiers.networks import BothWays

        return BothWays(nn.LSTM, self._table().dimension, self._fitted["hidden_size"], self.pooling_)
