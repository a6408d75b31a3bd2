"""The recorded figures and tables of notebook 13, each with its caption."""

import pandas as pd

from lib import plots
from lib.experiments.beyond import evidence
from lib.experiments.records import load_results
from lib.experiments.summary_runs import PROBED
from lib.plots import Picture, html
from lib.support.checks import counted

MEASURES = {
    "words": ("Can a probe name the word?", "Named (%)"),
    "loudness": ("How loud is it?", "Share of the states' variance (%)"),
}


def gap_by_kind() -> Picture:
    runs = evidence.short_runs()[0]
    parts = evidence.gaps_by_kind(runs, ["random", "delay"], "trained")
    seeds = runs.label.value_counts()[["random", "delay", "trained"]].min()
    caption = f"{_source(runs)} {counted(seeds, 'seed')}. In brackets: each kind's share of the words."
    return plots.intervals(parts, caption, "Extra surprise in 100 words", over="articles and seeds")


def gap_by_width() -> Picture:
    runs = load_results("news-widths")
    caption = f"{_source(runs)} The random encoder against the trained one of the same width, seed 0."
    return plots.intervals(evidence.gaps_by_width(runs), caption, "Extra surprise in 100 words", over="articles")


def probes_by_place() -> Picture:
    runs = load_results("news-probes")
    panels = {names: evidence.by_offset(runs, measure) for measure, names in MEASURES.items()}
    return plots.line_charts(panels, "Distance from the state's own word", _probed(runs, "128 numbers a state"))


def probes_by_training() -> Picture:
    runs = load_results("news-probes")
    panels = {names: evidence.by_training(runs, measure) for measure, names in MEASURES.items()}
    return plots.line_charts(panels, "Articles seen", _probed(runs, "the trained encoder of 64 units"), log_x=True)


def probes_by_width() -> Picture:
    runs = load_results("news-probes")
    panels = {names: evidence.by_width(runs, measure, -1) for measure, names in MEASURES.items()}
    return plots.line_charts(panels, "Encoder units", _probed(runs, "the word before"), log_x=True)


def places() -> html.Html:
    runs = load_results("news-probes")
    table = evidence.places(runs).map("{:.0f}%".format).reset_index()
    return html.join(
        html.note(_probed(runs, "the share of the variance of log(1 + place) that a probe explains")), html.table(table)
    )


def removal() -> Picture:
    runs = load_results("news-removal")
    titles = {None: "All words", "continues": "Words that continue a span", "starts": "Words that start one"}
    panels = {(title, "Perplexity"): evidence.by_removal(runs, kind) for kind, title in titles.items()}
    caption = f"{_source(runs)} The trained encoder, seed 0. Random directions: the mean of three draws."
    return plots.line_charts(panels, "Directions removed, of 128", caption)


def removal_costs() -> html.Html:
    table = evidence.removal_costs(load_results("news-removal")).add_suffix(" removed")
    caption = "The same runs: perplexity on all words and, in brackets, the share of the states' variance that is lost."
    return html.join(html.note(caption), html.table(table.reset_index(names="Directions")))


def short_table() -> html.Html:
    return _table(*evidence.short_runs())


def long_table() -> html.Html:
    return _table(*evidence.long_runs())


def _table(perplexities: pd.DataFrame, rouge: pd.DataFrame) -> html.Html:
    caption = f"{_source(perplexities)} All but perplexity is on {rouge.scored_rows.max():,} of those. 64/64 units."
    return html.join(html.note(caption), html.table(evidence.table(perplexities, rouge).reset_index(names="Encoder")))


def _source(runs: pd.DataFrame) -> str:
    seen = " or ".join(f"{count:,.0f}" for count in sorted(runs.articles.unique()))
    return (
        f"{runs.title.iloc[0]}: {seen} articles seen in training, of a set of {runs.fitted_rows.max():,}; "
        f"scored on {runs.scored_rows.max():,} test articles."
    )


def _probed(runs: pd.DataFrame, subject: str) -> str:
    return (
        f"{runs.title.iloc[0]}: {subject}, after up to {runs.articles.max():,} articles of training; seed 0. "
        f"Probes are fitted on {PROBED} validation articles, and scored on {runs.scored_rows.max()} test articles."
    )
