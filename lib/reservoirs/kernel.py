"""The update of `update.py` for rings on the CPU, fused with pooling.

It is fast for three reasons. Each distinct token is projected once, not at each occurrence. The units
are numbered along their rings, so W x is a shift that the compiler vectorises. And a text's state stays
in the processor's cache from its first token to its last.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from numba import float32, njit

from lib.reservoirs.weights import Reservoir
from lib.text import EmbeddedTexts

FINAL, MEAN, MAX = range(3)
POOLINGS = {"final": FINAL, "mean": MEAN, "max": MAX}
# `nogil` under Python's threads, not `parallel`: Numba's fallback pool aborts on concurrent calls.
_compiled = njit(nogil=True, fastmath={"contract", "nnan", "ninf", "nsz"}, error_model="numpy", cache=True)


def pool_into(out: np.ndarray, reservoir: Reservoir, texts: EmbeddedTexts, pooling: str) -> None:
    """Write each text's pooled state to its row of `out`, float32 (B, N)."""
    assert reservoir.wiring.sources is not None
    sources = np.ascontiguousarray(reservoir.wiring.sources[:, 0])
    heads = np.flatnonzero((sources != np.arange(reservoir.size) - 1) | (np.arange(reservoir.size) == 0))
    drives = texts.vectors @ reservoir.input_weights.T
    rho = np.float32(reservoir.spectral_radius)
    weights = reservoir.start, reservoir.bias, reservoir.leak, rho, sources, heads

    def work(first: int, last: int) -> None:
        _run(out[first:last], drives, texts.ids, texts.offsets[first : last + 1], *weights, POOLINGS[pooling])

    threads = torch.get_num_threads() if len(texts.ids) * reservoir.size > 2e7 else 1
    if threads == 1:
        return work(0, len(texts))
    cuts = np.linspace(0, len(texts), 8 * threads + 1).astype(int)
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, cuts[:-1], cuts[1:]))


@_compiled
def _tanh(x: Any) -> Any:
    """A minimax fit of x P(x²) / Q(x²) to tanh on [0, 7], within 3e-6 everywhere. The library's does not vectorise."""
    x = min(max(x, float32(-7)), float32(7))
    s = x * x
    P = ((float32(3.92990586e-6) * s + float32(2.27696688e-3)) * s + float32(0.123021589)) * s + float32(0.999995687)
    Q = ((float32(1.42348415e-4) * s + float32(2.10720786e-2)) * s + float32(0.456340073)) * s + float32(1)
    return x * P / Q


@_compiled
def _run(
    out: np.ndarray,
    drives: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    start: np.ndarray,
    b: np.ndarray,
    a: np.ndarray,
    rho: np.float32,
    sources: np.ndarray,
    heads: np.ndarray,
    pooling: int,
) -> None:
    size = len(b)
    x, previous, result = np.empty(size, np.float32), np.empty(size, np.float32), np.empty(size, np.float32)
    for text in range(len(out)):
        first, last = offsets[text], offsets[text + 1]
        for i in range(size):
            x[i] = start[i] if last > first else 0
        result[:] = -1 if pooling == MAX and last > first else 0  # no state is below -1
        for position in range(first, last):
            x, previous = previous, x
            drive = drives[ids[position]]
            for i in range(size - 1):  # each unit hears the one before it ...
                j = i + 1
                x[j] = previous[j] + a[j] * (_tanh(drive[j] + b[j] + rho * previous[i]) - previous[j])
            for j in heads:  # ... except the first of each ring
                x[j] = previous[j] + a[j] * (_tanh(drive[j] + b[j] + rho * previous[sources[j]]) - previous[j])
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
