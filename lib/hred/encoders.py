"""The hierarchy: one recurrent layer reads each sentence's words, and another reads the sentences.

    h_k = [ahead(u_1 ... u_k); behind(u_n ... u_k)]   for word k of a sentence of n embeddings u      (equation 1)
    s   = [ahead(u_1 ... u_n); behind(u_n ... u_1)]   for the whole sentence
    g_m = [ahead(s_1 ... s_m); behind(s_M ... s_m)]   for sentence m of M, with two other LSTMs       (equation 2)

`fast.py` does this for a whole batch at once. `tests/hred/plain.py` has the same, a sentence at a time.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from lib.hred import fast
from lib.hred.settings import Settings
from lib.reservoirs import update
from lib.reservoirs.update import Reservoir, Wiring
from lib.reservoirs.weights import unit_radius
from lib.support.devices import to_device

CLOCK_SPANS = (25, 100, 400)  # words over which each of the delay line's three decays falls by a factor of e


class Encoded(NamedTuple):
    words: Tensor  # h_k (B, K, 2H)
    sentences: Tensor  # g_m (B, M, 2H)
    final: Tensor  # what starts the decoder: the last h, then the last c, of both directions (B, 4H)


class Encoder(nn.Module):
    """A word's state has `word_size` features: 2H, unless a custom encoder is to take the place of `sentence`."""

    def __init__(self, settings: Settings, word_size: int) -> None:
        super().__init__()
        E, H = settings.embedding_size, settings.encoder_size
        self.sentence: nn.Module = DelayLine(settings) if settings.encoder == "delay" else SentenceLSTM(E, H)
        kind = DocumentESN if settings.encoder == "esn" else DocumentLSTM
        self.document = kind(word_size, H) if settings.document_encoder else NoDocument()

    def forward(self, embedded: Tensor, lengths: np.ndarray) -> Encoded:
        """`embedded` is (B, K, E), and `lengths` (B, M) counts the words of each sentence."""
        words, vectors = self.sentence(embedded, lengths)
        return Encoded(words, *self.document(vectors, (lengths > 0).sum(1)))


class SentenceLSTM(nn.Module):
    """Equation 1: each word's state h (B, K, 2H), and each sentence's vector s (B, M, 2H)."""

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.ahead, self.behind = nn.LSTM(inputs, size), nn.LSTM(inputs, size)

    def forward(self, embedded: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor]:
        return fast.read_sentences(self.ahead, self.behind, embedded, lengths)


class DocumentLSTM(nn.Module):
    """Equation 2: each sentence's state g (B, M, 2H), and what starts the decoder (B, 4H)."""

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.ahead, self.behind = (nn.LSTM(inputs, size, batch_first=True) for _ in range(2))

    def forward(self, vectors: Tensor, counts: np.ndarray) -> tuple[Tensor, Tensor]:
        return fast.read_documents(partial(fast.run_lstms, self.ahead, self.behind), vectors, counts)


class DocumentESN(nn.Module):
    """A reservoir each way in place of equation 2, with the classifiers' own update."""

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.W_in = nn.Buffer(torch.empty(2, size, inputs))
        self.W = nn.Buffer(torch.empty(2, size, size))
        self.leak = nn.Buffer(torch.empty(()))

    def draw(self, settings: Settings) -> None:
        """From N(0, 1). W is scaled to its radius and W_in by its scaling / √inputs; with no radius, neither is."""
        _, size, inputs = self.W_in.shape
        for side in range(2):
            for_input, for_wiring = np.random.default_rng([settings.random_state, side]).spawn(2)
            W_in = for_input.standard_normal((size, inputs), np.float32)
            W = for_wiring.standard_normal((size, size), np.float32)
            if settings.spectral_radius is not None:
                W_in *= settings.input_scaling / inputs**0.5
                W = settings.spectral_radius * unit_radius(Wiring(W)).weights
            self.W_in[side], self.W[side] = torch.from_numpy(W_in), torch.from_numpy(W)
        self.leak.fill_(settings.leak_rate)

    def forward(self, vectors: Tensor, counts: np.ndarray) -> tuple[Tensor, Tensor]:
        return fast.read_documents(self.run, vectors, counts)

    def run(self, both: Tensor, real: Tensor) -> tuple[Tensor, None]:
        """Both directions at once. There is no bias, and W already has its radius."""
        x, states = both.new_zeros(2, both.shape[1], self.W.shape[1]), []
        for s in both.unbind(2):
            x = update.step(x, s @ self.W_in.mT, x @ self.W.mT, rho=1, a=self.leak)
            states.append(x)
        return torch.stack(states, 2), None


class NoDocument(nn.Module):
    """The sentence vectors as they are. Their mean starts the decoder."""

    def forward(self, vectors: Tensor, counts: np.ndarray) -> tuple[Tensor, Tensor]:
        shares = (np.arange(vectors.shape[1]) < counts[:, None]) / counts[:, None]
        return vectors, _weighted_sums(shares[:, None], vectors)[:, 0].repeat(1, 2)


@torch.no_grad()
def make_identity(encoder: Encoder, bias: float) -> None:
    """An identity block for each gate. At document level each direction reads its own half of the sentence vector."""
    for name, weights in encoder.named_parameters():
        if "bias" in name:
            weights.fill_(bias / 2)  # torch adds two biases
        else:
            size, inputs = len(weights) // 4, weights.shape[1]
            shift = size if name == "document.behind.weight_ih_l0" else 0
            weights.copy_(torch.eye(size, inputs).roll(shift, 1).repeat(4, 1))


class DelayLine(nn.Module):
    """A frozen reservoir in place of equation 1, which says of each word which words came just before it.

        x(k) = tanh(W_in u(k) + rho W x(k-1)),   h_k = [W_in u(k); x(k-1); clock(k)]

    W is a ring, so each earlier word is one unit further along and weaker by about rho. The ring runs on across
    sentences. This is not in the paper.
    """

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        H = settings.encoder_size
        self.clock_size = min(2 + len(CLOCK_SPANS), H // 2)
        self.ring_size = H - self.clock_size
        self.radius = 1.0 if settings.spectral_radius is None else settings.spectral_radius
        self.leak_rate = settings.leak_rate
        self.W_in = nn.Buffer(torch.empty(H, settings.embedding_size))

    def draw(self, settings: Settings) -> None:
        """Each unit hears one entry of the embedding, and any further units hear random mixtures."""
        H, E = self.W_in.shape
        mixtures = np.random.default_rng([settings.random_state, 2]).normal(0, E**-0.5, (max(0, H - E), E))
        self.W_in.copy_(torch.from_numpy(0.5 * settings.input_scaling * np.vstack([np.eye(min(H, E), E), mixtures])))

    def reservoir(self) -> Reservoir:
        N = self.ring_size
        ring = Wiring(np.roll(np.eye(N, dtype=np.float32), 1, 0))  # so small a ring is fastest as a dense matrix
        zeros, leak = np.zeros(N, np.float32), np.full(N, self.leak_rate, np.float32)
        return Reservoir(self.W_in[:N].numpy(force=True), zeros, leak, ring, self.radius, zeros)

    def forward(self, embedded: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor]:
        before = pad(update.states(self.reservoir(), embedded), (0, 0, 1, -1))  # x(k-1), which is 0 at the first word
        clock = to_device(self.clock(lengths), embedded.device)
        words = torch.cat([embedded @ self.W_in.T, before, clock], 2)
        return words, sentence_vectors(words, lengths)

    def clock(self, lengths: np.ndarray) -> np.ndarray:
        """For each word: whether it opens a sentence, whether it is in the first, and decays with its place."""
        places = np.arange(lengths.sum(1).max())
        opens = ((lengths.cumsum(1) - lengths)[..., None] == places).any(1)
        decays = [np.exp(-places / span) for span in CLOCK_SPANS]
        features = np.stack(np.broadcast_arrays(opens, places < lengths[:, :1], *decays), 2)
        return 0.5 * features[..., : self.clock_size].astype(np.float32)


def sentence_vectors(words: Tensor, lengths: np.ndarray) -> Tensor:
    """For encoders with no last state to offer: the sum of a sentence's word states over the root of their number."""
    places, ends = np.arange(words.shape[1]), lengths.cumsum(1)[..., None]
    holds = (ends - lengths[..., None] <= places) & (places < ends)  # (B, M, K): whether sentence m holds word k
    return _weighted_sums(holds / np.sqrt(lengths.clip(min=1))[..., None], words)


def _weighted_sums(shares: np.ndarray, states: Tensor) -> Tensor:
    return to_device(shares.astype(np.float32), states.device) @ states
