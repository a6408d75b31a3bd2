"""Random recurrent layers: drawing the weights, running them, and measuring what they do.

Shapes: B texts, T tokens, D numbers in a token's vector, N units, K inputs to a unit from other units.
"""

from lib.lazy import on_first_use

_HOMES = {
    "Reservoir": "weights",
    "ReservoirSettings": "weights",
    "states": "update",
    "encode": "fast",
    "token_states": "fast",
}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)
