"""Torch modules that never touch the global generator, and the layer that the GRU and LSTM share."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from lib.readouts.pooling import pool_batch
from lib.support.devices import to_device
from lib.support.storage import Arrays, grouped, members
from lib.text import EmbeddedTexts

M = TypeVar("M", bound=nn.Module)


def with_random_weights(build: Callable[[], M], seed: int) -> M:
    """A module with torch's usual initial weights, U(-1/√n, 1/√n), from a generator of its own."""
    with torch.device("meta"):
        network = build()
    network.to_empty(device="cpu")
    generator = torch.Generator().manual_seed(seed)
    for layer in network.modules():
        for weights in layer.parameters(recurse=False):
            assert isinstance(layer, nn.RNNBase | nn.Linear)
            bound = (layer.hidden_size if isinstance(layer, nn.RNNBase) else layer.in_features) ** -0.5
            nn.init.uniform_(weights, -bound, bound, generator)
    return network


def weight_count(build: Callable[[], nn.Module]) -> int:
    """Counted without allocating anything."""
    with torch.device("meta"):
        return sum(weights.numel() for weights in build().parameters())


def network_arrays(network: nn.Module) -> Arrays:
    return grouped({"network": {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}})


def restored(build: Callable[[], M], arrays: Arrays) -> M:
    network = with_random_weights(build, 0)
    network.load_state_dict({name: torch.tensor(array) for name, array in members(arrays, "network").items()})
    return network.eval()


class BothWays(nn.Module):
    """Two of torch's recurrent layers, one reading each text forward and one backward, then pooled.

    Each reads its padding last, where the pooling ignores it. That is exact, and much faster on a CPU
    than one bidirectional layer on packed sequences.
    """

    def __init__(self, kind: type[nn.GRU] | type[nn.LSTM], dimension: int, hidden_size: int, pooling: str) -> None:
        super().__init__()
        self.ahead, self.behind = (kind(dimension, int(hidden_size), batch_first=True) for _ in range(2))
        self.pooling = pooling

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """(B, 2N), for inputs (B, T, D) and their mask (B, T)."""
        mirror = mask.sum(1, keepdim=True) - 1 - torch.arange(mask.shape[1], device=mask.device)
        backwards = inputs[torch.arange(len(inputs), device=mask.device)[:, None], mirror.clamp(min=0)]
        both = self.ahead(inputs)[0], self.behind(backwards)[0]
        return torch.cat([pool_batch(states, mask, self.pooling) for states in both], dim=1)


def padder(device: str, texts: EmbeddedTexts) -> Callable[[np.ndarray], tuple[Tensor, Tensor]]:
    """From row numbers to their vectors (B, T, D) and mask. The vectors go to the device only once."""
    table = nn.functional.pad(torch.from_numpy(texts.vectors), (0, 0, 0, 1)).to(device)

    def padded(rows: np.ndarray) -> tuple[Tensor, Tensor]:
        mask = texts.mask(rows)
        ids = np.full(mask.shape, len(texts.vectors))
        ids[mask] = texts.ids[texts.positions(rows)]
        return nn.functional.embedding(to_device(ids, device), table), to_device(mask, device)

    return padded
