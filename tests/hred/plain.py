"""The summariser's equations as they are written, a sentence at a time. `lib.hred.fast` must give the same results."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear
from torch.nn.utils.rnn import pad_sequence

from lib.hred.encoders import DocumentLSTM, SentenceLSTM


def read_both_ways(ahead: nn.LSTM, behind: nn.LSTM, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """One sequence's states (length, 2H), and both directions' last h (2H) and last c (2H)."""
    forwards, (h_ahead, c_ahead) = ahead(x)
    backwards, (h_behind, c_behind) = behind(x.flip(0))
    states = torch.cat([forwards, backwards.flip(0)], 1)
    return states, torch.cat([h_ahead[0], h_behind[0]]), torch.cat([c_ahead[0], c_behind[0]])


def read_sentences(layer: SentenceLSTM, embedded: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor]:
    """Equation 1: each word's state h (B, K, 2H), and each sentence's vector s (B, M, 2H)."""
    all_words, all_vectors = [], []
    for article, sentence_lengths in zip(embedded, lengths, strict=True):
        sizes = sentence_lengths[sentence_lengths > 0].tolist()
        words, vectors = [], []
        for u in article[: sum(sizes)].split(sizes):
            h, s, _ = read_both_ways(layer.ahead, layer.behind, u)
            words.append(h)
            vectors.append(s)
        all_words.append(torch.cat(words))
        all_vectors.append(torch.stack(vectors))
    return pad_sequence(all_words, batch_first=True), pad_sequence(all_vectors, batch_first=True)


def read_documents(layer: DocumentLSTM, vectors: Tensor, counts: np.ndarray) -> tuple[Tensor, Tensor]:
    """Equation 2: each sentence's state g (B, M, 2H), and what starts the decoder (B, 4H)."""
    sentences, final = [], []
    for s, count in zip(vectors, counts[:, 0], strict=True):
        g, last_h, last_c = read_both_ways(layer.ahead, layer.behind, s[:count])
        sentences.append(g)
        final.append(torch.cat([last_h, last_c]))
    return pad_sequence(sentences, batch_first=True), torch.stack(final)


def log_p_vocab(outputs: Tensor, embeddings: Tensor, bias: Tensor, targets: Tensor) -> Tensor:
    """log P_vocab of each target word. The embeddings double as the output layer."""
    return linear(outputs, embeddings, bias).log_softmax(1).gather(1, targets[:, None])[:, 0]
