"""The whole model: one table of embeddings, the encoder, the decoder, and the pointer-generator's mixture.

P(word) = p_gen P_vocab(word) + (1 - p_gen) (the sum of alpha over the places that hold the word)
"""

import zlib

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear, logsigmoid, pad

from lib.hred import fast
from lib.hred.attention import LONGEST_MATCH, Memory, coverage_cost
from lib.hred.batches import PAD, START, UNKNOWN, Batch
from lib.hred.custom_encoder import WEIGHTS_PREFIX, CustomEncoder
from lib.hred.decoder import Decoder, State, Steps
from lib.hred.encoders import Encoder, make_identity
from lib.hred.settings import Settings

NEVER = -1e4  # the log of a probability of 0, kept finite so that no gradient is NaN


def pointed_at(batch: Batch, alpha: Tensor) -> Tensor:
    """The attention on the places that hold each target word, (B, T)."""
    return alpha.where(batch.source[:, None] == batch.target[..., None], 0).sum(2)


class HRED(nn.Module):
    """It starts with random weights, and leaves torch's global generator as it was."""

    def __init__(self, settings: Settings, words: int, custom: CustomEncoder | None = None) -> None:
        super().__init__()
        self.settings, word_size = settings, custom.width if custom else 2 * settings.encoder_size
        embeddings = self._stream("embeddings").normal(
            0, settings.embedding_size**-0.5, (words, settings.embedding_size)
        )
        self.embeddings = nn.Parameter(torch.tensor(embeddings).float(), not settings.frozen_embeddings)
        self.word_bias = nn.Parameter(-torch.arange(1, words + 1).log())  # Zipf's law: words are sorted by frequency
        with torch.random.fork_rng(devices=[]):
            self.encoder, self.decoder = Encoder(settings, word_size, custom), Decoder(settings, word_size)
        for path, layer in self.named_modules():  # a custom encoder comes with its weights
            if isinstance(layer, nn.LSTM | nn.Linear) and not f"{path}.".startswith(WEIGHTS_PREFIX):
                bound = (layer.hidden_size if isinstance(layer, nn.LSTM) else layer.in_features) ** -0.5
                for name, weights in layer.named_parameters(path):
                    weights.data = torch.tensor(self._stream(name).uniform(-bound, bound, weights.shape)).float()
        if settings.encoder == "identity":
            make_identity(self.encoder, settings.identity_bias)
        if settings.encoder != "trained":
            self.encoder.requires_grad_(False)  # gradients still pass through it, to the embeddings

    def _stream(self, name: str) -> np.random.Generator:
        """Each weight has a random stream of its own name, so models that share a seed share all they can."""
        return np.random.default_rng([self.settings.random_state, zlib.crc32(name.encode())])

    @property
    def custom(self) -> CustomEncoder | None:
        return self.encoder.sentence if isinstance(self.encoder.sentence, CustomEncoder) else None

    def trained_weights(self) -> list[nn.Parameter]:
        return [weights for weights in self.parameters() if weights.requires_grad]

    def embed(self, ids: Tensor) -> Tensor:
        """Entries of about 1, large enough to be heard beside a frozen encoder's biases."""
        rows = self.embeddings.index_select(0, self.in_vocabulary(ids).flatten())
        return rows.view(*ids.shape, -1) * self.settings.embedding_size**0.5

    def read(self, batch: Batch) -> tuple[Memory, State]:
        return self.decoder.start(batch, *self.encoder(self.embed(batch.source), batch.sentence_lengths))

    def step(self, written: Tensor, state: State, memory: Memory) -> tuple[Steps, State]:
        """The decoder's next step for Q summaries of each article, whose ids so far are `written` (B, Q, length)."""
        return self.decoder.step(self.embed(written[..., -1]), written, state, memory)

    def forward(self, batch: Batch) -> tuple[Tensor, Steps]:
        """log P of each target word given the true words before it (B, T), 0 on padding; and the decoder's steps."""
        memory, state = self.read(batch)
        # At each step, the last few true words: (B, T, LONGEST_MATCH).
        written = pad(batch.target[:, :-1], (LONGEST_MATCH, 0), value=START).unfold(1, LONGEST_MATCH, 1)
        steps = self.decoder(self.embed(written[..., -1]), written, state, memory)
        is_word = batch.target != PAD
        targets = self.in_vocabulary(batch.target[is_word])
        log_p_vocab = fast.log_p_vocab(steps.output[is_word], self.embeddings, self.word_bias, targets)
        log_p = torch.zeros_like(steps.gate).masked_scatter(is_word, log_p_vocab)
        if self.settings.copying:
            generated = logsigmoid(steps.gate) + log_p.masked_fill(batch.target >= len(self.embeddings), NEVER)
            copied = logsigmoid(-steps.gate) + pointed_at(batch, steps.alpha).clamp(min=1e-30).log()
            log_p = torch.logaddexp(generated, copied)
        return log_p * is_word, steps

    def loss(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The mean over summaries of their mean loss a word; and the summed -log P, for perplexity."""
        log_p, steps = self(batch)
        losses, is_word = -log_p, batch.target != PAD
        if self.decoder.covering:
            losses = losses + self.settings.coverage_weight * coverage_cost(steps.alpha) * is_word
        return (losses.sum(1) / is_word.sum(1)).mean(), -log_p.detach().sum()

    def distribution(self, steps: Steps, source: Tensor, extra: int) -> Tensor:
        """P over the vocabulary and `extra` more words, (B, Q, V + X)."""
        p_gen = steps.gate.sigmoid()[..., None]
        P = pad(linear(steps.output, self.embeddings, self.word_bias).softmax(2), (0, extra)).mul_(p_gen)
        return P.scatter_add_(2, source[:, None].expand_as(steps.alpha), (1 - p_gen) * steps.alpha)

    def in_vocabulary(self, ids: Tensor) -> Tensor:
        return ids.masked_fill(ids >= len(self.embeddings), UNKNOWN)
