"""Measures of what a reservoir does. Inputs are one text, (T, D); all is computed in float64."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lib.reservoirs.update import Reservoir, states, steps


def eigenvalues(reservoir: Reservoir, effective: bool = False) -> np.ndarray:
    """Of rho W, or of (1 - a) I + a rho W, which is what the update does to a small state."""
    matrix, a = reservoir.spectral_radius * reservoir.wiring.dense().astype(np.float64), reservoir.leak
    return np.linalg.eigvals(np.diag(1 - a) + a[:, None] * matrix if effective else matrix)


def radius(reservoir: Reservoir, effective: bool = False) -> float:
    return float(np.abs(eigenvalues(reservoir, effective)).max())


def trajectory(reservoir: Reservoir, inputs: np.ndarray) -> np.ndarray:
    """The states, (T, N)."""
    return states(reservoir, np.asarray(inputs, float))


def forgetting(reservoir: Reservoir, inputs: np.ndarray, seed: int = 0) -> np.ndarray:
    """The echo state test: the distance, (T + 1,), between two runs on one text from two random states.

    It is 1 at the start, and falls to 0 if the state comes to depend on the text alone.
    """
    initial = np.random.default_rng(seed).uniform(-1, 1, (2, reservoir.size))
    one, other = (np.vstack([x, trajectory(replace(reservoir, start=x), inputs)]) for x in initial)
    distance = np.linalg.norm(one - other, axis=1)
    return distance / distance[0]


def memory_curve(reservoir: Reservoir, delays: int = 30, seed: int = 0) -> np.ndarray:
    """How well a linear readout recalls a random signal 0, 1, ... steps back: R² on fresh signals, (delays,).

    Its sum is the memory capacity, which cannot exceed the number of units. The signal is one number a
    step, from U(-1, 1), times a fixed vector of length 1, so it is about as strong as a token.
    """
    rng = np.random.default_rng(seed)
    signals = rng.uniform(-1, 1, (2 * max(16, reservoir.size // 6), 2 * delays + 30))
    direction = rng.standard_normal((reservoir.input_weights.shape[1], 1))
    listener = replace(reservoir, input_weights=reservoir.input_weights @ direction / np.linalg.norm(direction))
    x = states(listener, signals[..., None])[:, delays:]  # the first steps have too short a past
    past = np.stack([np.roll(signals, delay, axis=1)[:, delays:] for delay in range(delays)], axis=-1)
    (X, X_new), (Y, Y_new) = (array.reshape(2, -1, array.shape[-1]) for array in (x, past))
    X, X_new = X - X.mean(0), X_new - X.mean(0)
    gram = X.T @ X
    weights = np.linalg.solve(gram + (1e-12 * np.trace(gram) + 1e-30) * np.eye(len(gram)), X.T @ Y)
    return np.clip(1 - np.square(X_new @ weights - Y_new).mean(0) / Y_new.var(0), 0, 1)


def saturation(reservoir: Reservoir, inputs: np.ndarray) -> float:
    """The share of units and steps at which the tanh is beyond ±0.95, and so almost deaf to its input."""
    x = np.vstack([reservoir.start, trajectory(reservoir, inputs)])
    tanh = x[:-1] + np.diff(x, axis=0) / reservoir.leak  # the update, solved for its tanh
    return float(np.mean(np.abs(tanh) > 0.95)) if len(inputs) else 0.0


def influence(reservoir: Reservoir, inputs: np.ndarray, pieces: Sequence[int] | None = None) -> np.ndarray:
    """How far the final state moves when each word's vectors are replaced by zeros, (words,).

    `pieces` says how many tokens each word has; one each by default.
    """
    if not len(inputs):
        return np.empty(0)
    word_of = np.arange(len(inputs)) if pieces is None else np.repeat(np.arange(len(pieces)), pieces)[: len(inputs)]
    is_read = word_of != np.arange(word_of[-1] + 2)[:, None]  # in the last row, every word is
    silenced = np.asarray(inputs, float) * is_read[..., None]
    *_, final = steps(reservoir, silenced)
    return np.linalg.norm(final[:-1] - final[-1], axis=1)
