"""What is recorded during training: perplexities, the relative weight change of equation 4, and histograms."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lib.hred.network import HRED

LEVELS = ("sentence", "document")
BINS = 31


class Monitor:
    """`rows` and `histograms` are plain data. `tensors` is what it carries from one row to the next."""

    def __init__(self, network: HRED) -> None:
        self.network = network
        self.rows: list[dict[str, float]] = []
        self.histograms: list[dict[str, Any]] = []
        self.tensors = {level: self._weights(level) for level in LEVELS}
        self.tensors["sums"] = network.word_bias.new_zeros(2)

    def add(self, surprise: Tensor, words: int) -> None:
        self.tensors["sums"][0] += surprise
        self.tensors["sums"][1] += words

    def row(self, whole: bool, **known: float) -> None:
        """A row that is not `whole`, at the end of a run, starts no new interval and has no weight change."""
        surprise, words = self.tensors["sums"].tolist()
        if not surprise / words < 80:
            raise ValueError(f"Training diverged by update {known['update']}. Choose a smaller learning_rate.")
        row = known | {"train_perplexity": math.exp(surprise / words)}
        if whole:
            self.tensors["sums"].zero_()
            for level in LEVELS:
                before, self.tensors[level] = self.tensors[level], self._weights(level)
                if len(before):
                    row[f"{level}_change"], row[f"{level}_total_change"] = relative_change(before, self.tensors[level])
        self.rows.append(row)

    def look(self, update: int) -> None:
        """Call it between the backward pass and clipping. A frozen encoder has weights but no gradients."""
        for level in LEVELS:
            gradients = [w.grad.flatten() for w in self._encoder(level).parameters() if w.grad is not None]
            for kind, values in (("weights", [self._weights(level)]), ("gradients", gradients)):
                if sum(map(len, values)):
                    self.histograms.append(
                        {"update": update, "level": level, "of": kind} | histogram(torch.cat(values))
                    )

    def _encoder(self, level: str) -> torch.nn.Module:
        return getattr(self.network.encoder, level)

    def _weights(self, level: str) -> Tensor:
        tensors = [w.flatten() for w in self._encoder(level).state_dict().values() if w.ndim]
        return torch.cat([self.network.word_bias.new_zeros(0), *tensors])


def relative_change(before: Tensor, after: Tensor) -> tuple[float, float]:
    """Equation 4, mean(|Δw| / |w|), which weights near 0 dominate; and the steadier sum|Δw| / sum|w|."""
    change, size = (after - before).abs(), before.abs()
    return (change / (size + 1e-8)).mean().item(), (change.sum() / size.sum()).item()


def histogram(values: Tensor) -> dict[str, Any]:
    """Equal bins from -limit to limit, which hold 99% of the values. The rest are counted in the outer bins."""
    found = np.nan_to_num(values.cpu().numpy())
    limit = float(np.quantile(np.abs(found), 0.99)) or 1.0
    counts, _ = np.histogram(found.clip(-limit, limit), BINS, (-limit, limit))
    return {"limit": limit, "deviation": float(found.std()), "counts": counts.tolist()}
