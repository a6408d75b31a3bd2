"""Many texts at once. Rings on the CPU take a compiled kernel, and the rest take `update.py` in batches on torch.

The kernel calls `update.step` and `pool_step` for each unit. It is fast for three reasons. Each distinct token is
projected once, not at each occurrence. The units are numbered along their rings, so W x is a shift that the
compiler vectorises. And a text's state stays in the processor's cache from its first token to its last.
"""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numba.extending import overload, register_jitable
from threadpoolctl import ThreadpoolController

from lib.progress import track
from lib.readouts.pooling import FINAL, POOLINGS, pool_batches, pool_step, pool_units
from lib.reservoirs import update
from lib.reservoirs.update import Reservoir, maximum_step, step
from lib.support.compiled import OPTIONS, compiled
from lib.text import EmbeddedTexts

if TYPE_CHECKING:
    from torch import Tensor

WORKSPACE = 400e6  # bytes of projected tokens that the kernel holds at a time
P0, P1, P2, P3 = np.array([0.999995687, 0.123021589, 2.27696688e-3, 3.92990586e-6], np.float32)
Q0, Q1, Q2, Q3 = np.array([1, 0.456340073, 2.10720786e-2, 1.42348415e-4], np.float32)
Vector = np.ndarray  # float32, with a number for each unit


def pool_into(out: np.ndarray, reservoir: Reservoir, texts: EmbeddedTexts, pooling: str, device: str) -> None:
    """Write each text's pooled state to its row of `out`, float32 (B, N). An empty text gives zeros."""
    weights, sources = reservoir.wiring
    if device != "cpu" or sources is None or sources.shape[1] > 1 or (weights != 1).any():  # it is not made of rings
        return pool_batches(out, texts, partial(update.states, reservoir), pooling, device)
    sources, rho = sources.ravel(), np.float32(reservoir.spectral_radius)
    heads = np.flatnonzero(sources != np.arange(reservoir.size) - 1)
    rest = reservoir.start, reservoir.bias, reservoir.leak, rho, sources, heads
    run(ring_kernel, out, texts, pooling, reservoir.input_weights, *rest)


def token_states(reservoirs: Mapping[str, Reservoir], texts: EmbeddedTexts, device: str = "cpu") -> "Tensor":
    """Every token's state, (tokens, units in all), with the directions aligned on the same token."""
    import torch

    sizes = [reservoir.size for reservoir in reservoirs.values()]
    states = torch.empty(len(texts.ids), sum(sizes), device=device)
    for (direction, reservoir), columns in zip(reservoirs.items(), states.split(sizes, 1), strict=True):
        backward = direction == "backward"
        padded = (texts.reversed() if backward else texts).padder(device)
        at_once = (256, 5000) if device == "cpu" else (4096, min(50_000, 10**8 // reservoir.size))
        for rows in track(texts.batches(*at_once, widest=reservoir.size), f"Reading {direction}"):
            inputs, mask = padded(rows)
            positions = texts.positions(rows[::-1])[::-1].copy() if backward else texts.positions(rows)
            columns[positions] = update.states(reservoir, inputs)[mask]
    return states


def run(kernel: Callable, out: np.ndarray, texts: EmbeddedTexts, pooling: str, W_in: np.ndarray, *rest: Any) -> None:
    """Fill `out` by a kernel, a block of texts at a time. `rest` are the kernel's own weights."""
    for first, last in track(_blocks(texts, len(W_in), 0, len(texts)), "Encoding"):
        block = texts if last - first == len(texts) else texts.select(np.arange(first, last))
        _in_threads(kernel, out[first:last], block, *block.projected(W_in), POOLINGS[pooling], *rest)


def _blocks(texts: EmbeddedTexts, size: int, first: int, last: int) -> list[tuple[int, int]]:
    """Halve a range of texts until each part fits the workspace and takes about a second at most."""
    ids, middle = texts.ids[texts.offsets[first] : texts.offsets[last]], (first + last) // 2
    distinct = np.count_nonzero(np.bincount(ids))
    if middle == first or (4 * size * distinct <= WORKSPACE and size * len(ids) <= 2e9):
        return [(first, last)]
    return _blocks(texts, size, first, middle) + _blocks(texts, size, middle, last)


def _in_threads(kernel: Callable, out: np.ndarray, texts: EmbeddedTexts, *rest: Any) -> None:
    def work(first: int, last: int) -> None:
        kernel(out[first:last], texts.ids, texts.offsets[first : last + 1], *rest)

    if len(texts.ids) * out.shape[1] < 2e7 or (threads := _threads()) == 1:
        return work(0, len(texts))
    cuts = np.linspace(0, len(texts), 8 * threads + 1, dtype=int)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, cuts[:-1], cuts[1:]))


def _threads() -> int:
    """As many as NumPy's matrix products may use."""
    return min((library["num_threads"] for library in _matrix_libraries().info()), default=os.cpu_count() or 1)


@cache
def _matrix_libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


register_jitable(**OPTIONS)(step)
register_jitable(**OPTIONS)(maximum_step)


@overload(update.tanh, jit_options=OPTIONS, strict=False)
def _tanh_of_one_number(x: Any) -> Callable[[Any], Any]:
    return rational_tanh


def rational_tanh(x: Any) -> Any:
    """A minimax fit of x P(x²) / Q(x²) to tanh on [0, 7], within 3e-6 everywhere. The library's does not vectorise."""
    x = min(max(x, np.float32(-7)), np.float32(7))
    s = x * x
    P = ((P3 * s + P2) * s + P1) * s + P0
    Q = ((Q3 * s + Q2) * s + Q1) * s + Q0
    return x * P / Q


# The loops over the units are functions of their own, because inside a kernel's loops they are not vectorised.


@register_jitable(**OPTIONS)
def _step_units(
    new: Vector, x: Vector, Wx: Vector, projected: Vector, gain: float, b: Vector, rho: float, a: Vector
) -> None:
    for unit in range(len(x)):
        new[unit] = step(x[unit], gain * projected[unit] + b[unit], Wx[unit], rho, a[unit])


@register_jitable(**OPTIONS)
def _maximum_units(x: Vector, z: Vector, Wz: Vector, projected: Vector, gain: float, rho: float, k: Vector) -> None:
    for unit in range(len(x)):
        x[unit], z[unit] = maximum_step(x[unit], gain * projected[unit], Wz[unit], rho, k[unit])


@compiled(step, pool_step)
def ring_kernel(
    out: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    projections: np.ndarray,  # `gain` times a token's row is its W_in u
    gain: float,
    pooling: int,
    start: Vector,
    b: Vector,
    a: Vector,
    rho: float,
    sources: np.ndarray,
    heads: np.ndarray,  # the first unit of each ring
) -> None:
    # Two states take turns. Each stands behind a spare number, so that shifting it by a place needs no copy.
    new = np.zeros(1 + len(b), np.float32)
    old, pooled = np.zeros_like(new), np.zeros_like(b)
    for text in range(len(out)):
        tokens = ids[offsets[text] : offsets[text + 1]]
        _copy(start, new[1:])
        pooled[:] = 0  # what an empty text keeps
        for t in range(1, len(tokens) + 1):
            new, old = old, new
            x, projected = old[1:], projections[tokens[t - 1]]
            _step_units(new[1:], x, old[:-1], projected, gain, b, rho, a)  # each unit hears the one before it ...
            for unit in heads:  # ... except the first of a ring, which hears its last
                new[1 + unit] = step(x[unit], gain * projected[unit] + b[unit], x[sources[unit]], rho, a[unit])
            if pooling != FINAL or t == len(tokens):
                pool_units(pooling, pooled, new[1:], t)
        _copy(pooled, out[text])


@compiled(maximum_step, pool_step)
def maxima_kernel(
    out: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    projections: np.ndarray,
    gain: float,
    pooling: int,
    rho: float,
    k: Vector,
) -> None:
    new = np.empty(1 + len(k), np.float32)  # z, as above
    old, x, pooled = np.empty_like(new), np.empty_like(k), np.empty_like(k)
    for text in range(len(out)):
        tokens = ids[offsets[text] : offsets[text + 1]]
        new[:], x[:], pooled[:] = 0, 0, 0
        for t in range(1, len(tokens) + 1):
            new, old = old, new
            old[0] = old[-1]  # the ring closes
            _maximum_units(x, new[1:], old[:-1], projections[tokens[t - 1]], gain, rho, k)
            if pooling != FINAL or t == len(tokens):
                pool_units(pooling, pooled, x, t)
        _copy(pooled, out[text])


@register_jitable
def _copy(source: Vector, target: Vector) -> None:
    """Numba's own assignment to a slice is several times slower."""
    for unit in range(len(source)):
        target[unit] = source[unit]
