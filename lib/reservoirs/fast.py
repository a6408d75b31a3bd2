"""Many texts at once. Rings on the CPU take a compiled kernel, and the rest take `update.py` in batches on torch.

The kernel is the same update, fused with pooling. It is fast for three reasons. Each distinct token is projected
once, not at each occurrence. The units are numbered along their rings, so W x is a shift that the compiler
vectorises. And a text's state stays in the processor's cache from its first token to its last.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numba import float32
from threadpoolctl import ThreadpoolController

from lib.progress import track
from lib.reservoirs import update
from lib.reservoirs.weights import Reservoir
from lib.support.checks import check_choice
from lib.support.compiled import compiled
from lib.support.devices import to_device
from lib.text import EmbeddedTexts

if TYPE_CHECKING:
    from torch import Tensor

WORKSPACE = 400e6  # bytes of projected tokens that the kernel holds at a time
FINAL, MEAN, MAX = range(3)
POOLINGS = {"final": FINAL, "mean": MEAN, "max": MAX}


def encode(
    reservoirs: Mapping[str, Reservoir], texts: EmbeddedTexts, pooling: str = "final", device: str = "cpu"
) -> np.ndarray:
    """Sentence embeddings, float32 (B, units in all). An empty text gives zeros.

    `reservoirs` maps "forward", "backward" or both to their weights.
    """
    check_choice("pooling", pooling, POOLINGS)
    parts = []
    for direction, reservoir in reservoirs.items():
        check_choice("direction", direction, ["forward", "backward"])
        parts.append(np.empty((len(texts), reservoir.size), np.float32))
        pool_into(parts[-1], reservoir, texts.reversed() if direction == "backward" else texts, pooling, device)
    return np.hstack(parts)


def pool_into(out: np.ndarray, reservoir: Reservoir, texts: EmbeddedTexts, pooling: str, device: str = "cpu") -> None:
    """Write each text's pooled state to its row of `out`, float32 (B, N)."""
    if reservoir.is_rings and device == "cpu":
        assert reservoir.wiring.sources is not None
        sources = np.ascontiguousarray(reservoir.wiring.sources[:, 0])
        heads = np.flatnonzero((sources != np.arange(reservoir.size) - 1) | (np.arange(reservoir.size) == 0))
        rho = np.float32(reservoir.spectral_radius)
        weights = reservoir.start, reservoir.bias, reservoir.leak, rho, sources, heads
        _run(_kernel, out, texts, reservoir.input_weights, *weights, POOLINGS[pooling])
    else:
        for rows in track(list(texts.batches(256)), "Encoding"):
            inputs, mask = (to_device(array, device) for array in texts.padded(rows))
            out[rows] = pooled(reservoir, inputs, mask, pooling).cpu().numpy()


def pool_maxima_into(
    out: np.ndarray, W_in: np.ndarray, rho: float, k: np.ndarray, texts: EmbeddedTexts, pooling: str
) -> None:
    """The same for a `MaximumEncoder`."""
    _run(_maxima_kernel, out, texts, W_in, np.float32(rho), k, POOLINGS[pooling])


def pooled(reservoir: Reservoir, inputs: "Tensor", mask: "Tensor", pooling: str) -> "Tensor":
    """(B, N), for inputs (B, T, D) whose mask (B, T) is false on padding. It pools as it goes, to keep no states."""
    result = inputs.new_zeros(len(inputs), reservoir.size)
    for t, x in enumerate(update.steps(reservoir, inputs)):
        if pooling == "mean":
            x = result + (x - result) / (t + 1)
        elif pooling == "max" and t > 0:
            x = x.maximum(result)
        result = x.where(mask[:, t, None], result)
    return result


def token_states(reservoirs: Mapping[str, Reservoir], texts: EmbeddedTexts, device: str = "cpu") -> "Tensor":
    """Every token's state, (tokens, units in all), with the directions aligned on the same token."""
    import torch

    sizes = [reservoir.size for reservoir in reservoirs.values()]
    found = torch.empty(len(texts.ids), sum(sizes), device=device)
    for (direction, reservoir), columns in zip(reservoirs.items(), found.split(sizes, 1), strict=True):
        backward = direction == "backward"
        ordered = texts.reversed() if backward else texts
        at_once = (256, 5000) if device == "cpu" else (4096, min(50_000, 10**8 // reservoir.size))
        for rows in track(list(texts.batches(*at_once, widest=reservoir.size)), f"Reading {direction}"):
            inputs, mask = (to_device(array, device) for array in ordered.padded(rows))
            positions = texts.positions(rows[::-1])[::-1].copy() if backward else texts.positions(rows)
            columns[positions] = update.states(reservoir, inputs)[mask]
    return found


def _blocks(texts: EmbeddedTexts, size: int, first: int, last: int) -> Iterator[tuple[int, int]]:
    """Halve a range of texts until each part fits the workspace and takes about a second at most."""
    ids = texts.ids[texts.offsets[first] : texts.offsets[last]]
    distinct = np.count_nonzero(np.bincount(ids))
    if last - first <= 1 or (4 * size * distinct <= WORKSPACE and size * len(ids) <= 2e9):
        yield first, last
    else:
        yield from _blocks(texts, size, first, (first + last) // 2)
        yield from _blocks(texts, size, (first + last) // 2, last)


def _run(kernel: Callable, out: np.ndarray, texts: EmbeddedTexts, W_in: np.ndarray, *rest: Any) -> None:
    for first, last in track(list(_blocks(texts, len(W_in), 0, len(texts))), "Encoding"):
        block = texts if last - first == len(texts) else texts.select(np.arange(first, last))
        _in_threads(kernel, out[first:last], block, *block.projected(W_in), *rest)


def _in_threads(kernel: Callable, out: np.ndarray, texts: EmbeddedTexts, drives: np.ndarray, *rest: Any) -> None:
    def work(first: int, last: int) -> None:
        kernel(out[first:last], drives, texts.ids, texts.offsets[first : last + 1], *rest)

    threads = _threads() if len(texts.ids) * out.shape[1] > 2e7 else 1
    if threads == 1:
        return work(0, len(texts))
    cuts = np.linspace(0, len(texts), 8 * threads + 1).astype(int)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, cuts[:-1], cuts[1:]))


def _threads() -> int:
    """As many as NumPy's matrix products may use."""
    return min((library["num_threads"] for library in _matrix_libraries().info()), default=os.cpu_count() or 1)


@cache
def _matrix_libraries() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@compiled
def _tanh(x: Any) -> Any:
    """A minimax fit of x P(x²) / Q(x²) to tanh on [0, 7], within 3e-6 everywhere. The library's does not vectorise."""
    x = min(max(x, float32(-7)), float32(7))
    s = x * x
    P = ((float32(3.92990586e-6) * s + float32(2.27696688e-3)) * s + float32(0.123021589)) * s + float32(0.999995687)
    Q = ((float32(1.42348415e-4) * s + float32(2.10720786e-2)) * s + float32(0.456340073)) * s + float32(1)
    return x * P / Q


@compiled
def _step(
    x: np.ndarray,
    old: np.ndarray,
    heard: np.ndarray,
    drive: np.ndarray,
    gain: np.float32,
    b: np.ndarray,
    a: np.ndarray,
    rho: np.float32,
) -> None:
    for i in range(len(x)):
        x[i] = old[i] + a[i] * (_tanh(gain * drive[i] + b[i] + rho * heard[i]) - old[i])


@compiled
def _kernel(
    out: np.ndarray,
    drives: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    gain: np.float32,
    start: np.ndarray,
    b: np.ndarray,
    a: np.ndarray,
    rho: np.float32,
    sources: np.ndarray,
    heads: np.ndarray,
    pooling: int,
) -> None:
    size = len(b)
    # The state and the one before it, each behind a spare number, so that shifting one by a place needs no copy.
    states, result = np.zeros((2, 1 + size), np.float32), np.empty(size, np.float32)
    for text in range(len(out)):
        first, last = offsets[text], offsets[text + 1]
        now, x = 0, states[0, 1:]
        for i in range(size):
            x[i] = start[i] if last > first else 0
        result[:] = -1 if pooling == MAX and last > first else 0  # no state is below -1
        for position in range(first, last):
            previous, shifted, now = states[now, 1:], states[now, :-1], 1 - now
            x, drive = states[now, 1:], drives[ids[position]]
            # Each unit hears the one before it ...
            _step(x, previous, shifted, drive, gain, b, a, rho)
            for j in heads:  # ... except the first of each ring
                x[j] = previous[j] + a[j] * (_tanh(gain * drive[j] + b[j] + rho * previous[sources[j]]) - previous[j])
            if pooling == MEAN:
                share = float32(1 / (position - first + 1))
                for i in range(size):
                    result[i] += share * (x[i] - result[i])
            elif pooling == MAX:
                for i in range(size):
                    result[i] = max(result[i], x[i])
        pooled, row = x if pooling == FINAL else result, out[text]
        for i in range(size):
            row[i] = pooled[i]


@compiled
def _maxima_step(
    z: np.ndarray,
    previous: np.ndarray,
    x: np.ndarray,
    drive: np.ndarray,
    gain: np.float32,
    rho: np.float32,
    k: np.ndarray,
) -> None:
    """A function of its own, because inside the kernel's loop it is not vectorised and takes seven times as long."""
    z[0] = gain * drive[0] + rho * previous[len(k) - 1]
    for i in range(len(k) - 1):
        z[i + 1] = gain * drive[i + 1] + rho * previous[i]
    for i in range(len(k)):
        x[i] = max(k[i] * x[i], z[i])  # x starts at 0, so it is never below


@compiled
def _maxima_kernel(
    out: np.ndarray,
    drives: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    gain: np.float32,
    rho: np.float32,
    k: np.ndarray,
    pooling: int,
) -> None:
    size = len(k)
    z, previous = np.empty(size, np.float32), np.empty(size, np.float32)
    x, result = np.empty(size, np.float32), np.empty(size, np.float32)
    for text in range(len(out)):
        first, last = offsets[text], offsets[text + 1]
        z[:], x[:], result[:] = 0, 0, 0
        for position in range(first, last):
            z, previous = previous, z
            _maxima_step(z, previous, x, drives[ids[position]], gain, rho, k)
            if pooling == MEAN:
                for i in range(size):
                    result[i] += x[i] / float32(last - first)
            elif pooling == MAX:
                for i in range(size):
                    result[i] = max(result[i], x[i])
        pooled, row = x if pooling == FINAL else result, out[text]
        for i in range(size):
            row[i] = pooled[i]
