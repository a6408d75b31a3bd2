"""The trained rival: a bidirectional GRU on the same frozen token vectors."""

from collections.abc import Callable
from typing import ClassVar

import torch
from torch import Tensor, nn

from lib.classifiers.base import Inputs, estimator
from lib.classifiers.neural import Batch, Network, NeuralClassifier, Source
from lib.readouts.pooling import POOLINGS, pair_features, pool_batch
from lib.support.checks import check_choice, check_count, check_number
from lib.text import EmbeddedTexts

LONGEST = 5000  # tokens; one update on such a text takes seconds, and cannot be interrupted


@estimator
class BiGRUClassifier(NeuralClassifier):
    """A bidirectional GRU and one affine layer, trained by Adam.

    Parameters
    ----------
    hidden_size : int
        Units in one direction.
    frozen : bool
        Keep the GRU at its initial draw and train only the last layer. With one `random_state`, the
        frozen and the trained model start from the same weights and see the same batches.
    input_scaling : float
        Multiplies the token vectors, whose entries are small beside the GRU's biases.
    pooling : {"final", "mean", "max"}
    learning_rate, weight_decay, batch_size
        Adam's. The decay is added to the gradient.
    dropout : float
        On the token vectors and before the last layer.
    max_epochs, patience, validation_fraction
        See `fit`.
    pair_product, class_weight, embeddings, scale_embeddings, device, random_state
        As for `BiESNClassifier`.

    Attributes
    ----------
    network_ : torch module
    epochs_ : int
        The epoch whose weights were kept.
    history_ : DataFrame
        For each epoch: processor seconds of training so far, training loss, and held-out accuracy.
    """

    hidden_size: int = 96
    frozen: bool = False
    input_scaling: float = 8.0
    pooling: str = "max"
    pair_product: bool = False
    learning_rate: float = 3e-3
    dropout: float = 0.2
    # A step costs much the same for 8 texts as for 64, so halving a batch of long ones would double the time.
    _MOST_ALIKE: ClassVar[int] = 130_000

    def _check_settings(self) -> None:
        super()._check_settings()
        check_count("hidden_size", self.hidden_size)
        check_number("input_scaling", self.input_scaling)
        check_choice("pooling", self.pooling, POOLINGS)

    def _prepare(self, inputs: Inputs) -> None:
        if not self.frozen and (longest := max(texts.lengths.max() for texts in inputs)) > LONGEST:
            raise ValueError(
                f"A text has {longest:,} tokens, and a Bi-GRU is trained on texts of up to {LONGEST:,}. "
                "Shorten or split it, or choose a frozen model."
            )

    def _network(self, dimension: int) -> Network:
        return _BiGRU(self, dimension)

    def _source(self, texts: EmbeddedTexts, reused: bool) -> Source:
        return texts.padder(self.device)


class BothWays(nn.Module):
    """Two of torch's GRUs, one reading each text forward and one backward, then pooled.

    Each reads its padding last, where the pooling ignores it. That is exact, and much faster on a CPU
    than one bidirectional layer on packed sequences.
    """

    def __init__(self, dimension: int, hidden_size: int, pooling: str) -> None:
        super().__init__()
        self.ahead, self.behind = (nn.GRU(dimension, int(hidden_size), batch_first=True) for _ in range(2))
        self.pooling = pooling

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """(B, 2N), for inputs (B, T, D) and their mask (B, T)."""
        mirror = mask.sum(1, keepdim=True) - 1 - torch.arange(mask.shape[1], device=mask.device)
        backwards = inputs[torch.arange(len(inputs), device=mask.device)[:, None], mirror.clamp(min=0)]
        both = self.ahead(inputs)[0], self.behind(backwards)[0]
        return torch.cat([pool_batch(states, mask, self.pooling) for states in both], dim=1)


class _BiGRU(Network):
    def __init__(self, model: BiGRUClassifier, dimension: int) -> None:
        super().__init__()
        self.scaling, self.product = model.input_scaling, model.pair_product
        self.encoder = BothWays(dimension, model.hidden_size, model.pooling).requires_grad_(not model.frozen)
        width = 2 * model.hidden_size * (3 + model.pair_product if model.paired_ else 1)
        self.output = nn.Linear(width, len(model.classes_))

    def features(self, batch: Batch, drop: Callable[[Tensor], Tensor]) -> tuple[Tensor, float]:
        encode = self._by_length if len(batch) == 2 and batch[0][0].is_cpu else self.encoder
        first, *second = (encode(self.scaling * drop(inputs), mask) for inputs, mask in batch)
        return torch.cat(pair_features(first, second[0], self.product), 1) if second else first, 0.0

    def _by_length(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """The same vectors in half the time: pairs are batched by joint length, so each side is mostly padding."""
        lengths, order = mask.sum(1).clamp(min=1).sort(stable=True)
        cuts = [int(share * len(order)) for share in (0.55, 0.9)]
        groups = zip(order.tensor_split(cuts), lengths.tensor_split(cuts), strict=True)
        parts = [
            self.encoder(inputs[rows, : sizes[-1]], mask[rows, : sizes[-1]]) for rows, sizes in groups if len(rows)
        ]
        return torch.cat(parts)[order.argsort()]
