"""The state update in plain torch: any topology, any device."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from lib.reservoirs.topologies import Wiring
from lib.reservoirs.weights import Reservoir


def steps(reservoir: Reservoir, inputs: Tensor, initial: Tensor | None = None) -> Iterator[Tensor]:
    """Yield x(1), ..., x(T), each (B, N), for inputs (B, T, D), on the inputs' device."""
    W_in, b, a = (torch.tensor(w).to(inputs) for w in (reservoir.input_weights, reservoir.bias, reservoir.leak))
    W, rho = _as_function(reservoir.wiring, inputs), reservoir.spectral_radius
    x = torch.tensor(reservoir.start).to(inputs).expand(len(inputs), -1) if initial is None else initial
    for u in inputs.unbind(1):
        x = (1 - a) * x + a * torch.tanh(u @ W_in.T + b + rho * W(x))
        yield x


def states(reservoir: Reservoir, inputs: Tensor, initial: Tensor | None = None) -> Tensor:
    """All states, (B, T, N), for inputs (B, T, D), from `initial` (B, N) or the reservoir's own x(0)."""
    found = list(steps(reservoir, inputs, initial))
    return torch.stack(found, 1) if found else inputs.new_zeros(len(inputs), 0, reservoir.size)


def pooled(reservoir: Reservoir, inputs: Tensor, mask: Tensor, pooling: str) -> Tensor:
    """The final, mean or largest state of each text, (B, N). `mask` (B, T) is false on padding."""
    result = inputs.new_zeros(len(inputs), reservoir.size)
    for t, x in enumerate(steps(reservoir, inputs)):
        if pooling == "mean":
            x = result + (x - result) / (t + 1)
        elif pooling == "max" and t > 0:
            x = torch.maximum(result, x)
        result = torch.where(mask[:, t, None], x, result)
    return result


def _as_function(wiring: Wiring, like: Tensor) -> Callable[[Tensor], Tensor]:
    """x -> W x, for a batch of states."""
    weights = torch.as_tensor(wiring.weights).to(like)
    if wiring.sources is None:
        return lambda x: x @ weights.T
    sources = torch.as_tensor(wiring.sources, device=like.device)
    if sources.shape[1] == 1:
        return lambda x: weights[:, 0] * x[:, sources[:, 0]]
    # A weighted sum over each unit's sources: a sparse product that needs no sparse tensors.
    return lambda x: embedding_bag(sources, x.T.contiguous(), mode="sum", per_sample_weights=weights).T
