"""The recorded studies: what to run, and what can be concluded from it. A folder for each paper, and one beyond."""

from lib.experiments.records import compare, load_results, score_table, summarise

__all__ = ["compare", "load_results", "score_table", "summarise"]
