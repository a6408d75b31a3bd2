"""Data in; a Figure or escaped HTML out. No pyplot and no global style, so worker threads can draw too."""

from lib.plots import html
from lib.plots.chart import source_of
from lib.plots.general import heat_map, lines, matrices, points
from lib.plots.states import corpus_map, state_map
from lib.plots.style import Picture

__all__ = [
    "Picture",
    "corpus_map",
    "heat_map",
    "html",
    "lines",
    "matrices",
    "points",
    "source_of",
    "state_map",
]
