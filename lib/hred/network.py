"""The whole model: one table of embeddings, the encoder, the decoder, and the pointer-generator's mixture.

P(word) = p_gen P_vocab(word) + (1 - p_gen) (the sum of alpha over the places that hold the word)
"""

import zlib
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear, logsigmoid, pad

from lib.hred import fast
from lib.hred.attention import LONGEST_MATCH, Memory, coverage_cost
from lib.hred.batches import PAD, START, UNKNOWN, Batch
from lib.hred.custom_encoder import CustomEncoder
from lib.hred.decoder import Decoder, State, Steps
from lib.hred.encoders import DelayLine, DocumentESN, Encoder, make_identity
from lib.hred.settings import Settings

NEVER = -1e4  # the log of a probability of 0, kept finite so that no gradient is NaN


def pointed_at(batch: Batch, alpha: Tensor) -> Tensor:
    """The attention on the places that hold each target word, (B, T)."""
    return alpha.where(batch.source[:, None] == batch.target[..., None], 0).sum(2)


class HRED(nn.Module):
    """Make one with `with_random_weights`."""

    def __init__(self, settings: Settings, words: int, word_size: int) -> None:
        super().__init__()
        self.settings = settings
        self.embeddings = nn.Parameter(torch.empty(words, settings.embedding_size))
        self.word_bias = nn.Parameter(torch.empty(words))
        self.encoder, self.decoder = Encoder(settings, word_size), Decoder(settings, word_size)

    @property
    def custom(self) -> CustomEncoder | None:
        return self.encoder.sentence if isinstance(self.encoder.sentence, CustomEncoder) else None

    def trained_weights(self) -> list[nn.Parameter]:
        return [weights for weights in self.parameters() if weights.requires_grad]

    def embed(self, ids: Tensor) -> Tensor:
        """Entries of about 1, large enough to be heard beside a frozen encoder's biases."""
        rows = self.embeddings.index_select(0, self._in_vocabulary(ids).flatten())
        return rows.view(*ids.shape, -1) * self.settings.embedding_size**0.5

    def read(self, batch: Batch) -> tuple[Memory, State]:
        words, sentences, final = self.encoder(self.embed(batch.source), batch.sentence_lengths)
        memory = self.decoder.attention.remember(batch, words, sentences)
        return memory, self.decoder.start(final, memory)

    def step(self, written: Tensor, state: State, memory: Memory) -> tuple[Steps, State]:
        """The decoder's next step for Q summaries of each article, whose ids so far are `written` (B, Q, length)."""
        return self.decoder.step(self.embed(written[..., -1]), written, state, memory)

    def forward(self, batch: Batch) -> tuple[Tensor, Steps]:
        """log P of each target word given the true words before it (B, T), 0 on padding; and the decoder's steps."""
        memory, state = self.read(batch)
        # At each step, the last few true words: (B, T, LONGEST_MATCH).
        written = pad(batch.target[:, :-1], (LONGEST_MATCH, 0), value=START).unfold(1, LONGEST_MATCH, 1)
        steps = self.decoder(self.embed(written[..., -1]), written, state, memory)

        def without_padding(values: Tensor) -> Tensor:
            return values.flatten(0, 1).index_select(0, batch.steps)

        target = without_padding(batch.target)
        outputs = without_padding(steps.output)  # the embeddings double as the output layer
        log_p = fast.log_p_vocab(outputs, self.embeddings, self.word_bias, self._in_vocabulary(target))
        if self.settings.copying:
            pointed, gate = without_padding(pointed_at(batch, steps.alpha)), without_padding(steps.gate)
            generated = logsigmoid(gate) + log_p.masked_fill(target >= len(self.embeddings), NEVER)
            copied = logsigmoid(-gate) + pointed.clamp(min=1e-30).log()
            log_p = torch.logaddexp(generated, copied)
        with_padding = log_p.new_zeros(batch.target.numel()).index_copy(0, batch.steps, log_p)
        return with_padding.view_as(batch.target), steps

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
        generated = pad(p_gen * linear(steps.output, self.embeddings, self.word_bias).softmax(2), (0, extra))
        return generated.scatter_add_(2, source[:, None].expand_as(steps.alpha), (1 - p_gen) * steps.alpha)

    def _in_vocabulary(self, ids: Tensor) -> Tensor:
        return ids.masked_fill(ids >= len(self.embeddings), UNKNOWN)

    @classmethod
    def blank(cls, settings: Settings, words: int, custom: CustomEncoder | None = None, device: str = "meta") -> Self:
        """With unset weights, so that nothing is drawn from torch's global generator. On "meta" they take no memory."""
        with torch.device("meta"):
            network = cls(settings, words, custom.width if custom else 2 * settings.encoder_size).to_empty(
                device=device
            )
        if custom:
            network.encoder.sentence = custom
        if settings.encoder != "trained":
            network.encoder.requires_grad_(False)  # gradients still pass through it, to the embeddings
        if settings.frozen_embeddings:
            network.embeddings.requires_grad_(False)
        return network

    @classmethod
    @torch.no_grad()
    def with_random_weights(cls, settings: Settings, words: int, custom: CustomEncoder | None = None) -> Self:
        """Each weight has a random stream of its own name, so models that share a seed share all they can."""
        network = cls.blank(settings, words, custom, "cpu")
        for name, weights in network.named_parameters():
            if custom and name.startswith("encoder.sentence."):
                continue  # it comes with its weights
            rng = np.random.default_rng([settings.random_state, zlib.crc32(name.encode())])
            layer = network.get_submodule(name.rpartition(".")[0])
            if isinstance(layer, nn.LSTM | nn.Linear):
                bound = (layer.hidden_size if isinstance(layer, nn.LSTM) else layer.in_features) ** -0.5
                values = rng.uniform(-bound, bound, weights.shape)
            elif name == "embeddings":
                values = rng.normal(0, settings.embedding_size**-0.5, weights.shape)
            else:
                values = np.zeros(1)  # coverage and continuation start with no effect
            weights.copy_(torch.from_numpy(values))
        network.word_bias.sub_(torch.arange(1, words + 1).log())  # Zipf's law: the words are sorted by frequency
        if settings.encoder == "identity":
            make_identity(network.encoder, settings.identity_bias)
        for level in network.encoder.children():
            if isinstance(level, DelayLine | DocumentESN):
                level.draw(settings)
        return network
