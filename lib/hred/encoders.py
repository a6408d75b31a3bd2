"""The hierarchy: one recurrent layer reads each sentence's words, and another reads the sentences."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import linear, logsigmoid, pad

from lib.devices import to_device
from lib.hred.settings import Settings
from lib.reservoirs import update
from lib.reservoirs.topologies import Wiring
from lib.reservoirs.weights import Reservoir, gaussian_reservoir

CLOCK_SPANS = (25, 100, 400)  # words over which each of the delay line's three decays falls by a factor of e


class Encoded(NamedTuple):
    words: Tensor  # h_k (B, K, 2H)
    sentences: Tensor  # g_m (B, M, 2H)
    final: Tensor  # what starts the decoder: the last h, then the last c, of both directions (B, 4H)


class Encoder(nn.Module):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        E, H = settings.embedding_size, settings.encoder_size
        self.sentence = DelayLine(settings) if settings.encoder == "delay" else SentenceLSTM(E, H)
        kind = DocumentESN if settings.encoder == "esn" else DocumentLSTM
        self.document = kind(settings.encoder_size) if settings.document_encoder else NoDocument()
        self.requires_grad_(settings.encoder == "trained")  # gradients still pass through, to the embeddings

    def forward(self, embedded: Tensor, lengths: np.ndarray) -> Encoded:
        """`embedded` is (B, K, E), and `lengths` (B, M) counts the words of each sentence."""
        words, vectors = self.sentence(embedded, lengths)
        return Encoded(words, *self.document(vectors, (lengths > 0).sum(1)))


class SentenceLSTM(nn.Module):
    """Equation 1. Each direction reads its padding last, which is exact and needs no packed sequences."""

    def __init__(self, inputs: int, size: int) -> None:
        super().__init__()
        self.ahead, self.behind = nn.LSTM(inputs, size), nn.LSTM(inputs, size)

    def forward(self, embedded: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor]:
        """Each word's state (B, K, 2H), and each sentence's vector (B, M, 2H): both directions' last states."""
        B, K, _ = embedded.shape
        first = np.arange(B)[:, None] * K + lengths.cumsum(1) - lengths  # places among the B x K words
        last = first + lengths - 1
        groups = _of_like_length(lengths.ravel(), at_once=embedded.is_cuda)
        ahead, ahead_ends = _read(self.ahead, embedded, lengths.ravel(), groups, first.ravel(), +1)
        behind, behind_ends = _read(self.behind, embedded, lengths.ravel(), groups, last.ravel(), -1)
        words, vectors = torch.cat([ahead, behind], 1), torch.cat([ahead_ends, behind_ends], 1)
        return words.view(B, K, -1), vectors.view(*lengths.shape, -1)


class DelayLine(nn.Module):
    """A frozen reservoir in place of equation 1, which says of each word which words came just before it.

        x(k) = tanh(W_in u(k) + rho W x(k-1)),   h_k = [W_in u(k); x(k-1); clock(k)]

    W is a ring, so each earlier word is one unit further along and weaker by about rho. The ring runs on across
    sentences. A sentence's vector is the sum of its words' states over the root of their number.
    """

    W_in: Tensor

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        H = settings.encoder_size
        self.clock_size = min(2 + len(CLOCK_SPANS), H // 2)
        self.ring_size = H - self.clock_size
        self.radius = 1.0 if settings.spectral_radius is None else settings.spectral_radius
        self.leak_rate = settings.leak_rate
        self.register_buffer("W_in", torch.empty(H, settings.embedding_size))

    def draw(self, s: Settings) -> None:
        """Each unit hears one entry of the embedding, and any further units hear random mixtures."""
        H, E = self.W_in.shape
        mixtures = np.random.default_rng([s.random_state, 2]).normal(0, E**-0.5, (max(0, H - E), E))
        self.W_in.copy_(torch.from_numpy(0.5 * s.input_scaling * np.vstack([np.eye(E)[:H], mixtures])))

    def reservoir(self) -> Reservoir:
        N = self.ring_size
        ring = Wiring(np.roll(np.eye(N, dtype=np.float32), 1, 0))  # so small a ring is fastest as a dense matrix
        zeros, leak = np.zeros(N, np.float32), np.full(N, self.leak_rate, np.float32)
        return Reservoir(self.W_in[:N].cpu().numpy(), zeros, leak, ring, self.radius, zeros)

    def forward(self, embedded: Tensor, lengths: np.ndarray) -> tuple[Tensor, Tensor]:
        places, ends = np.arange(embedded.shape[1]), lengths.cumsum(1)[..., None]
        starts = ends - lengths[..., None]
        inside = (starts <= places) & (places < ends)  # (B, M, K): whether sentence m holds word k

        decays = [np.exp(-places / span) for span in CLOCK_SPANS]
        clock = np.stack(np.broadcast_arrays((starts == places).any(1), inside[:, 0], *decays), 2)
        clock = to_device(0.5 * clock[..., : self.clock_size].astype(np.float32), embedded.device)
        before = pad(update.states(self.reservoir(), embedded), (0, 0, 1, -1))
        words = torch.cat([embedded @ self.W_in.T, before, clock], 2)

        shares = inside / np.sqrt(lengths.clip(min=1))[..., None]
        return words, to_device(shares.astype(np.float32), embedded.device) @ words


class Document(nn.Module):
    """Equation 2. A subclass runs its two directions; each is given the sentences in its own order, padding last."""

    def forward(self, vectors: Tensor, counts: np.ndarray) -> tuple[Tensor, Tensor]:
        (B, M, _), device = vectors.shape, vectors.device
        rows, mirror = torch.arange(B, device=device), to_device((counts[:, None] - 1 - np.arange(M)) % M, device)
        both = torch.stack([vectors, vectors[rows[:, None], mirror]])
        states, cells = self.run(both, to_device(np.arange(M)[:, None] < counts[:, None, None], device))
        h = states[:, rows, mirror[:, 0]]
        final = torch.cat([*h, *(h if cells is None else cells)], 1)
        return torch.cat([states[0], states[1][rows[:, None], mirror]], 2), final

    def run(self, both: Tensor, real: Tensor) -> tuple[Tensor, Tensor | None]:
        """The states (2, B, M, H) and the last cell states (2, B, H), if there are any. `real` is (B, M, 1)."""
        raise NotImplementedError


class DocumentLSTM(Document):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.ahead, self.behind = (nn.LSTM(2 * size, size, batch_first=True) for _ in range(2))

    def run(self, both: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
        """The fused LSTM gives c only after the padding, so it is worked out again: c = Σ_m i_m g_m Π_(n>m) f_n."""
        states, gates = [], []
        for lstm, x in zip((self.ahead, self.behind), both, strict=True):
            states.append(lstm(x)[0])
            W_x, W_h, b_x, b_h = lstm.parameters()
            gates.append(linear(x, W_x, b_x) + linear(pad(states[-1], (0, 0, 1, -1)), W_h, b_h))
        i, f, g, _ = torch.stack(gates).chunk(4, 3)
        log_kept = (logsigmoid(f) * real).cumsum(2)
        cells = (i.sigmoid() * g.tanh() * real * (log_kept[:, :, -1:] - log_kept).exp()).sum(2)
        return torch.stack(states), cells


class DocumentESN(Document):
    """x(m) = (1 - a) x(m-1) + a tanh(W_in u(m) + W x(m-1)), with the two directions side by side."""

    W_in: Tensor
    W: Tensor
    leak: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        for name, shape in {"W_in": (2, size, 2 * size), "W": (2, size, size), "leak": ()}.items():
            self.register_buffer(name, torch.empty(shape))

    def draw(self, s: Settings) -> None:
        for side in range(2):
            seed, size = [s.random_state, side], s.encoder_size
            drawn = gaussian_reservoir(size, 2 * size, seed, s.spectral_radius, s.input_scaling, s.leak_rate)
            self.W_in[side] = torch.from_numpy(drawn.input_weights)
            self.W[side] = drawn.spectral_radius * torch.from_numpy(drawn.wiring.weights)
        self.leak.fill_(s.leak_rate)

    def run(self, both: Tensor, real: Tensor) -> tuple[Tensor, None]:
        states = [both.new_zeros(2, both.shape[1], self.W.shape[1])]
        for drive in (both @ self.W_in.mT[:, None]).unbind(2):
            states.append(states[-1].lerp(torch.baddbmm(drive, states[-1], self.W.mT).tanh(), self.leak))
        return torch.stack(states[1:], 2), None


class NoDocument(nn.Module):
    """The sentence vectors as they are. Their mean starts the decoder."""

    def forward(self, vectors: Tensor, counts: np.ndarray) -> tuple[Tensor, Tensor]:
        shares = (np.arange(vectors.shape[1]) < counts[:, None]) / counts[:, None]
        return vectors, (to_device(shares.astype(np.float32), vectors.device)[:, None] @ vectors)[:, 0].repeat(1, 2)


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


def _of_like_length(lengths: np.ndarray, at_once: bool) -> list[np.ndarray]:
    """Groups of sentences. Padding costs a processor more than another call does; on a GPU it is the reverse."""
    order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
    groups = []
    while len(order):
        alike = len(order) if at_once else max(8, np.sum(lengths[order] > 0.7 * lengths[order[0]]))
        alike = len(order) if lengths[order[0]] <= 12 else alike
        groups.append(order[:alike])
        order = order[alike:]
    return groups


def _read(
    lstm: nn.LSTM, embedded: Tensor, lengths: np.ndarray, groups: list[np.ndarray], begin: np.ndarray, step: int
) -> tuple[Tensor, Tensor]:
    """Read each sentence from `begin` in steps of ±1. Returns the state at each word, and each sentence's last."""
    words, device = embedded.flatten(0, 1), embedded.device
    reads, found_at, done = [], np.zeros(len(words), np.int64), 0
    for group in groups:
        time = np.arange(lengths[group[0]])[:, None]
        real, places = time < lengths[group], begin[group] + step * time
        found_at[places[real]] = done + np.flatnonzero(real)
        reads.append(places % len(words))  # padding reads whatever comes next, and nothing reads its states
        done += real.size
    inputs = words.index_select(0, to_device(np.concatenate(reads, None), device)).split([read.size for read in reads])
    states = torch.cat([lstm(x.view(*read.shape, -1))[0].flatten(0, 1) for x, read in zip(inputs, reads, strict=True)])
    ends = found_at[(begin + step * (lengths - 1)) % len(words)]
    at_words, at_ends = states.index_select(0, to_device(np.append(found_at, ends), device)).split(
        [len(words), len(ends)]
    )
    return at_words, at_ends
