"""Data in; a Figure or escaped HTML out. No pyplot and no global style, so worker threads can draw too."""

from lib.plots import html
from lib.plots.panels import attention_summary, dynamics, fit_summary, score_histogram
from lib.plots.results import accuracy_by_size, heat_maps, intervals, source_of
from lib.plots.style import Picture

__all__ = [
    "Picture",
    "accuracy_by_size",
    "attention_summary",
    "dynamics",
    "fit_summary",
    "heat_maps",
    "html",
    "intervals",
    "score_histogram",
    "source_of",
]
