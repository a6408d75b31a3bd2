"""What is recorded during training: perplexities, the relative weight change of equation 4, and histograms."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from lib.hred.network import HRED

BINS = 31
DIVERGED = "Training diverged by update {}. Choose a smaller learning_rate."


class Monitor:
    """`rows` and `histograms` are plain data. `tensors` is what it carries from one row to the next."""

    def __init__(self, network: HRED) -> None:
        self.levels = dict(network.encoder.named_children())  # "sentence" and "document"
        self.rows: list[dict[str, float]] = []
        self.histograms: list[dict[str, Any]] = []
        self.tensors = self._weights() | {"sums": network.word_bias.new_zeros(2)}  # of -log P, and of words

    def add_row(self, ends_interval: bool, **row: float) -> None:
        """A row inside an interval, as at the end of a run, has no weight change."""
        surprise, words = self.tensors["sums"].tolist()
        if not surprise / words < 80:
            raise ValueError(DIVERGED.format(row["update"]))
        row["train_perplexity"] = math.exp(surprise / words)
        if ends_interval:
            self.tensors["sums"].zero_()
            for level, weights in self._weights().items():
                row[f"{level}_change"], row[f"{level}_total_change"] = relative_change(self.tensors[level], weights)
                self.tensors[level] = weights
        self.rows.append(row)

    def add_histograms(self, update: int) -> None:
        """Call it between the backward pass and clipping. A frozen encoder has weights but no gradients."""
        for level, weights in self._weights().items():
            about = {"update": update, "level": level}
            self.histograms.append(about | {"of": "weights"} | histogram(weights))
            if gradients := [w.grad.flatten() for w in self.levels[level].parameters() if w.grad is not None]:
                self.histograms.append(about | {"of": "gradients"} | histogram(torch.cat(gradients)))

    def _weights(self) -> dict[str, Tensor]:
        """Those of each level that has any, as one vector."""
        return {
            level: torch.cat(weights)
            for level, module in self.levels.items()
            if (weights := [w.flatten() for w in module.state_dict().values() if w.ndim])
        }


def relative_change(before: Tensor, after: Tensor) -> tuple[float, float]:
    """Equation 4, mean(|Δw| / |w|), which weights near 0 dominate; and the steadier sum|Δw| / sum|w|."""
    change, size = abs(after - before), abs(before)
    return (change / (size + 1e-8)).mean().item(), (change.sum() / size.sum()).item()


def histogram(tensor: Tensor) -> dict[str, Any]:
    """Equal bins from -limit to limit, which hold 99% of the values. The rest are counted in the outer bins."""
    values = tensor.real.nan_to_num().numpy(force=True)  # a user's encoder may have complex weights
    limit = float(np.quantile(abs(values), 0.99)) or 1.0
    counts, _ = np.histogram(values.clip(-limit, limit), BINS, (-limit, limit))
    return {"limit": limit, "deviation": float(values.std()), "counts": counts.tolist()}
