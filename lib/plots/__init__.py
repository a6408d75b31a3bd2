"""Data in; a Figure or escaped HTML out. No pyplot and no global style, so worker threads can draw too."""

from lib.plots import diagrams, html, summaries
from lib.plots.chart import source_of
from lib.plots.general import heat_map, lines, matrices, points, scatter
from lib.plots.grids import ablation
from lib.plots.mix import ladders
from lib.plots.old_maps import radius_maps
from lib.plots.probes import line_charts
from lib.plots.results import accuracy_by_size, attention_shares, frontier, heat_maps, intervals
from lib.plots.states import corpus_map, state_map
from lib.plots.style import Picture

__all__ = [
    "Picture",
    "ablation",
    "accuracy_by_size",
    "attention_shares",
    "corpus_map",
    "diagrams",
    "frontier",
    "heat_map",
    "heat_maps",
    "html",
    "intervals",
    "ladders",
    "line_charts",
    "lines",
    "matrices",
    "points",
    "radius_maps",
    "scatter",
    "source_of",
    "state_map",
    "summaries",
]
