"""Recorded runs: what to run, how it is scored, where it is kept, and what can be concluded from it."""

from lib.experiments.statistics import compare, score_table, summarise
from lib.experiments.store import load_results

__all__ = ["compare", "load_results", "score_table", "summarise"]
