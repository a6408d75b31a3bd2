"""One direction's settings, and the frozen weights drawn from them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lib.reservoirs.topologies import SPARSE_FAN_IN, TOPOLOGIES, gaussian, own_topology
from lib.reservoirs.update import Reservoir, steps
from lib.support.checks import check_choice, check_count, check_memory, check_number

SPREAD = (0.02, 0.4)  # the slowest and the fastest unit under leak_rate="spread"
LARGEST = 1e6  # far past saturation, and far from overflowing float32


@dataclass(eq=False, repr=False)
class ReservoirSettings:
    """What `BiESNClassifier` takes for each direction; the parameters are described there."""

    hidden_size: int = 1000
    spectral_radius: float = 0.9
    input_scaling: float = 3.0
    leak_rate: float | str = "spread"
    input_density: float = 1.0
    topology: str | Callable = "multi-ring"
    warm_up: int = 0

    def check(self) -> None:
        check_count("hidden_size", self.hidden_size)
        check_number("spectral_radius", self.spectral_radius, zero=True, most=LARGEST)
        check_number("input_scaling", self.input_scaling, most=LARGEST)
        check_number("leak_rate", self.leak_rate, most=1, also="spread")
        check_number("input_density", self.input_density, most=1)
        if not callable(self.topology):
            check_choice("topology", self.topology, TOPOLOGIES)
        check_count("warm_up", self.warm_up, least=0)

    def memory(self, input_size: int) -> int:
        """Bytes needed to draw the weights."""
        size = int(self.hidden_size)
        is_dense = self.topology == "dense" or callable(self.topology)
        return 8 * size * (input_size + (size if is_dense else 2 * SPARSE_FAN_IN))

    def draw(self, input_size: int, seed: int | Sequence[int] | np.random.Generator = 0) -> Reservoir:
        """Draw the weights. Each matrix has its own stream, so changing one setting leaves the rest alone."""
        self.check()
        check_memory(self.memory(input_size), f"hidden_size={self.hidden_size:,}", "Choose a smaller size.")
        for_values, for_mask, for_wiring, for_leak = np.random.default_rng(seed).spawn(4)
        shape = self.hidden_size, input_size + 1  # the last column is the bias
        weights = for_values.random(shape, np.float32)
        weights -= 0.5
        weights *= 2 * self.input_scaling
        if self.input_density < 1:
            weights *= for_mask.random(shape, np.float32) < self.input_density
        if self.leak_rate == "spread":
            leak = for_leak.permutation(np.geomspace(*SPREAD, self.hidden_size, dtype=np.float32))
        else:
            leak = np.full(self.hidden_size, self.leak_rate, np.float32)
        if callable(self.topology):
            wiring = own_topology(self.topology, self.hidden_size, for_wiring)
        else:
            wiring = TOPOLOGIES[self.topology](self.hidden_size, for_wiring)
        bias, radius = weights[:, -1].copy(), float(self.spectral_radius)
        reservoir = Reservoir(weights[:, :-1], bias, leak, wiring, radius, start=np.zeros_like(leak))
        if not self.warm_up:
            return reservoir
        deaf = replace(reservoir, input_weights=weights[:, :0])  # zero input, without multiplying by it
        *_, warm = steps(deaf, np.zeros((self.warm_up, 0), np.float32))
        return replace(reservoir, start=warm)


def gaussian_reservoir(
    size: int, input_size: int, seed: int | Sequence[int], radius: float | None, scaling: float, leak_rate: float
) -> Reservoir:
    """Pilault et al.'s reservoir: dense, drawn from N(0, 1), with no bias.

    W is scaled to `radius` and W_in by `scaling` / √input_size. With no radius, both stay as drawn.
    """
    for_input, for_wiring = np.random.default_rng(seed).spawn(2)
    input_weights = for_input.standard_normal((size, input_size), np.float32)
    wiring, drawn_radius = gaussian(size, for_wiring)
    if radius is not None:
        input_weights *= scaling / input_size**0.5
    zeros, leak = np.zeros(size, np.float32), np.full(size, leak_rate, np.float32)
    return Reservoir(input_weights, zeros, leak, wiring, drawn_radius if radius is None else radius, zeros)
