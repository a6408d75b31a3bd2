"""Random recurrent encoders: drawing the weights, running them, and measuring what they do.

Shapes: B texts, T tokens, D numbers in a token's vector, N units, K inputs to a unit from other units.
"""

from lib.reservoirs.encoding import encode, token_states
from lib.reservoirs.update import states
from lib.reservoirs.weights import Reservoir, ReservoirSettings

__all__ = ["Reservoir", "ReservoirSettings", "encode", "states", "token_states"]
