"""The summariser as it is usually ported to torch. Each class undoes one of our changes, and no result changes."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from lib.hred.batches import PAD, START, Batch
from lib.hred.decoder import Steps
from lib.hred.encoders import DocumentLSTM, SentenceLSTM
from lib.hred.network import HRED


class PackedSentences(nn.Module):
    """One bidirectional LSTM on packed sequences, with the weights of ours."""

    def __init__(self, ours: SentenceLSTM) -> None:
        super().__init__()
        self.lstm = _bidirectional(ours)

    def forward(self, embedded: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor]:
        counts = torch.from_numpy(lengths)
        is_word, is_sentence = torch.arange(embedded.shape[1]) < counts.sum(1, keepdim=True), counts > 0
        inside = torch.arange(lengths.max()) < counts[is_sentence][:, None]
        packed = pack_padded_sequence(_spread(embedded[is_word], inside), counts[is_sentence], True, False)
        states, (h, _) = self.lstm(packed)
        words = pad_packed_sequence(states, batch_first=True)[0][inside]
        return _spread(words, is_word), _spread(torch.cat([*h], 1), is_sentence)


class PackedDocument(nn.Module):
    def __init__(self, ours: DocumentLSTM) -> None:
        super().__init__()
        self.lstm = _bidirectional(ours)

    def forward(self, vectors: Tensor, counts: np.ndarray) -> tuple[Tensor, Tensor]:
        states, (h, c) = self.lstm(pack_padded_sequence(vectors, torch.from_numpy(counts[:, 0]), True, False))
        return pad_packed_sequence(states, batch_first=True)[0], torch.cat([*h, *c], 1)


class WholeDistributions(HRED):
    """Each step builds P over the whole extended vocabulary, padding included, and the target is picked from it."""

    def forward(self, batch: Batch) -> tuple[Tensor, Steps]:
        (memory, state), extra = self.read(batch), max(map(len, batch.extra))
        written, chances = pad(batch.target[:, :-1], (1, 0), value=START), []
        for t, x in enumerate(self.embed(written).split(1, 1)):
            steps, state = self.decoder.step(x, written[:, None, : t + 1], state, memory)
            chances.append(self.distribution(steps, batch.source, extra)[:, 0].gather(1, batch.target[:, t, None]))
        return (torch.cat(chances, 1) + 1e-12).log() * (batch.target != PAD), steps


def log_p_vocab(outputs: Tensor, embeddings: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
    """With autograd's own gradient."""
    return linear(outputs, embeddings, bias).log_softmax(1).gather(1, targets[:, None])[:, 0]


def packed(network: HRED) -> HRED:
    encoder: Any = network.encoder
    encoder.sentence, encoder.document = PackedSentences(encoder.sentence), PackedDocument(encoder.document)
    return network


def _bidirectional(ours: SentenceLSTM | DocumentLSTM) -> nn.LSTM:
    lstm = nn.LSTM(ours.ahead.input_size, ours.ahead.hidden_size, batch_first=True, bidirectional=True)
    behind = {f"{name}_reverse": weights for name, weights in ours.behind.state_dict().items()}
    lstm.load_state_dict(ours.ahead.state_dict() | behind)
    return lstm


def _spread(values: Tensor, mask: Tensor) -> Tensor:
    return values.new_zeros(*mask.shape, values.shape[1]).index_put((mask,), values)
