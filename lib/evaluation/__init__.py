"""How any model is judged. Recorded runs, the bench, `untrained compare` and the panels all come here.

`models` names them, `splits` holds rows out, `fits` fits and scores, `intervals` says how sure a score is,
`store` keeps it under a key from `identity`, and `workers` does many fits at once.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["intervals", "summaries"])
