"""The ablation bench: vary one or two factors of a classifier, over seeds, on validation data."""

from lib.ablation.study import Ablation

__all__ = ["Ablation"]
