"""Random recurrent layers: drawing the weights, running them, and measuring what they do.

Shapes: B texts, T tokens, D numbers in a token's vector, N units, K inputs to a unit from other units.
"""

import lazy_loader

_NAMES = {"weights": ["ReservoirSettings"], "update": ["Reservoir", "states"], "fast": ["token_states"]}
__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["dynamics"], _NAMES)
