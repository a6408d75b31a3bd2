"""Three questions put to `lib.evaluation`: what does a setting do, which model suits a file, with what settings?"""

from lib.lazy import on_first_use

_HOMES = {"Ablation": "ablation", "Comparison": "comparison", "quick_fit": "quick"}
__all__ = list(_HOMES)
__getattr__ = on_first_use(__name__, _HOMES)
