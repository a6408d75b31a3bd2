"""From embedded texts to one vector a text, in each direction, by the fastest route there is."""

from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor

from lib.checks import check_choice
from lib.progress import track
from lib.reservoirs import kernel, update
from lib.reservoirs.weights import Reservoir
from lib.text import EmbeddedTexts

WORKSPACE = 400e6  # bytes of projected tokens that the kernel holds at a time


def encode(
    reservoirs: Mapping[str, Reservoir], texts: EmbeddedTexts, pooling: str = "final", device: str = "cpu"
) -> np.ndarray:
    """Sentence embeddings, float32 (B, units in all). An empty text gives zeros.

    `reservoirs` maps "forward", "backward" or both to their weights.
    """
    check_choice("pooling", pooling, kernel.POOLINGS)
    edges = np.cumsum([0, *(reservoir.size for reservoir in reservoirs.values())])
    features = np.empty((len(texts), edges[-1]), np.float32)
    for (direction, reservoir), left, right in zip(reservoirs.items(), edges, edges[1:], strict=False):
        check_choice("direction", direction, ["forward", "backward"])
        ordered = texts.reversed() if direction == "backward" else texts
        out, label = features[:, left:right], f"Reading {direction}"
        if reservoir.is_rings and device == "cpu":
            for first, last in track(list(_blocks(ordered, reservoir.size, 0, len(texts))), label):
                block = ordered if last - first == len(texts) else ordered.select(np.arange(first, last))
                kernel.pool_into(out[first:last], reservoir, block, pooling)
        else:
            for rows in track(list(ordered.batches(256)), label):
                inputs, mask = (torch.from_numpy(array).to(device) for array in ordered.padded(rows))
                out[rows] = update.pooled(reservoir, inputs, mask, pooling).cpu().numpy()
    return features


def token_states(reservoirs: Mapping[str, Reservoir], texts: EmbeddedTexts, device: str = "cpu") -> Tensor:
    """Every token's state, (tokens, units in all), with the directions aligned on the same token."""
    edges = np.cumsum([0, *(reservoir.size for reservoir in reservoirs.values())])
    found = torch.empty(len(texts.ids), edges[-1], device=device)
    for (direction, reservoir), left, right in zip(reservoirs.items(), edges, edges[1:], strict=False):
        backward = direction == "backward"
        ordered = texts.reversed() if backward else texts
        at_once = (256, 5000) if device == "cpu" else (4096, min(50_000, 10**8 // reservoir.size))
        for rows in track(list(texts.batches(*at_once)), f"Reading {direction}"):
            inputs, mask = (torch.from_numpy(array).to(device) for array in ordered.padded(rows))
            positions = texts.positions(rows[::-1])[::-1].copy() if backward else texts.positions(rows)
            found[positions, left:right] = update.states(reservoir, inputs)[mask]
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
