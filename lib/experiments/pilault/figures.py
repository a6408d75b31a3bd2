"""The recorded figures and tables of notebooks 07 to 09."""

import numpy as np
import pandas as pd

from lib import plots
from lib.experiments.pilault import gaps
from lib.experiments.pilault.claims import TABLE_1, TABLE_2, at_size, papers_gaps, rouge_runs
from lib.experiments.records import load_results
from lib.plots import Picture, html, summaries
from lib.support.checks import spelled

PARTS = ["as it is", "paper's attention", "no document encoder", "frozen embeddings"]
_BY_ENCODER, _BY_DECODER = ("encoder_size", "decoder_size"), ("decoder_size", "encoder_size")


def rouge_1() -> Picture:
    rows = [*TABLE_1.index, "lead-3"]
    scores = {f"{name} decoding": gaps.scores(runs.loc[rows], "rouge1") for name, runs in _decodings().items()}
    scores["The paper, at its own scale"] = pd.DataFrame({"mean": TABLE_1.rouge1, "low": np.nan, "high": np.nan})
    return plots.intervals(scores, plots.source_of(rouge_runs()), "ROUGE-1", over="articles")


def rouge_table(coverage: bool = False) -> pd.DataFrame:
    rows = [f"{name} + coverage" for name in TABLE_1.index] if coverage else [*TABLE_1.index, "lead-3"]
    tables = {name: gaps.rouge_table(runs.loc[rows]) for name, runs in _decodings().items()}
    return pd.concat(tables, names=["Decoding", None])


def three_passes() -> Picture:
    runs = load_results("news-longer")
    caption = f"CNN/Daily Mail: three passes over {runs.fitted_rows.max():,} articles at 64/64, "
    caption += "scored on 1,000 (validation). One seed."
    return summaries.gap_by_articles(gaps.histories(runs), gaps.gaps_by_articles(runs), caption)


def papers_table_2() -> pd.DataFrame:
    table = TABLE_2.assign(**{f"{n}_recomputed": 100 * (TABLE_2[n] / TABLE_2.trained - 1) for n in ("random", "esn")})
    return table.round(2).rename(
        columns=lambda name: name.replace("_p", " gap, p").replace("_r", " gap, r").replace("_", " ")
    )


def gap_by_size() -> Picture:
    runs = load_results("news-sizes")
    panels = {
        ("Ours, decoder of 64", "Encoder units"): gaps.gaps_by_size(runs, *_BY_ENCODER),
        ("Ours, encoder of 64", "Decoder units"): gaps.gaps_by_size(runs, *_BY_DECODER),
        ("The paper, decoder of 256", "Encoder units"): papers_gaps(*_BY_ENCODER),
        ("The paper, encoder of 256", "Decoder units"): papers_gaps(*_BY_DECODER),
    }
    return summaries.gap_by_size(
        panels,
        f"Ours: {plots.source_of(runs)} Seed 0. Upright lines: 95% intervals over articles and seeds. "
        "The paper: recomputed from its Table 2, which has no intervals; hollow points disagree with its percentages.",
    )


def perplexity_by_size() -> html.Html:
    runs = load_results("news-sizes")
    table = runs[runs.seed == 0].pivot_table("perplexity", list(_BY_ENCODER), "encoder")[["trained", "random", "esn"]]
    noise = f"Between three seeds at 64/64 its standard deviation is {gaps.seed_noise(runs)[0]:.1%}."
    return _titled(table.rename_axis(["Encoder", "Decoder"]), f"Test perplexity, seed 0. {noise}")


def learning_rates() -> html.Html:
    runs = pd.concat([at_size(256, 64).drop("esn"), load_results("news-wide-rates")])
    runs["validation"] = [gaps.history(run).validation_perplexity.iloc[-1] for _, run in runs.iterrows()]
    table = runs.pivot_table("validation", "learning_rate", "encoder")[["trained", "random"]]
    table["Gap (%)"] = 100 * (table.random / table.trained - 1)
    title = f"CNN/Daily Mail: perplexity on 1,000 validation articles, after {runs.articles.max():,} in training."
    return _titled(table.rename_axis("Learning rate"), f"{title} Seed 0.")


def learning_curves(on: str) -> Picture:
    """On "train" or "validation" articles."""
    sizes = {f"Encoder of {n}": (n, 64) for n in (16, 64, 256)} | {f"Decoder of {n}": (64, n) for n in (16, 64, 256)}
    curves = {title: gaps.histories(at_size(*size)) for title, size in sizes.items()}
    points = (
        "Each point is the mean over up to 100 updates." if on == "train" else "Scored on 1,000 validation articles."
    )
    return summaries.learning_curves(
        curves, f"{_size_study()} The other side has 64 units. {points}", f"{on}_perplexity"
    )


def ablations() -> pd.DataFrame:
    """The runs that change one thing at 64/64, and those that change nothing, by label and encoder."""
    runs = pd.concat([at_size(64, 64).assign(label="as it is"), load_results("news-ablations")])
    return runs.set_index(["label", "encoder"], drop=False).sort_index()


def perplexity_by_part() -> html.Html:
    runs = ablations()
    table = runs.perplexity.unstack().loc[PARTS, ["trained", "random", "identity"]]
    return _titled(table.rename_axis("Change"), f"Test perplexity. {plots.source_of(runs)}")


def gap_by_part() -> Picture:
    runs, seeds = ablations(), load_results("news-sizes")
    found = [gaps.perplexity_gap(runs.loc[part, "random"], runs.loc[part, "trained"], seeds) for part in PARTS]
    axis = "The random encoder's perplexity above the trained one's (%)"
    return plots.intervals(pd.DataFrame(found, PARTS), plots.source_of(runs), axis, over="articles and seeds")


def esn_draws(gradients: dict[str, float]) -> html.Html:
    """Beside the size of a gradient for each label."""
    runs, seeds = ablations().xs("esn", level="encoder"), load_results("news-sizes")
    others = runs.drop("as it is").iterrows()
    changes = {label: str(gaps.perplexity_gap(run, runs.loc["as it is"], seeds)) for label, run in others}
    columns = {"Test perplexity": runs.perplexity, "Change (%, 95% interval)": pd.Series(changes)}
    table = pd.DataFrame(columns | {"Gradient": {label: f"{size:,.2f}" for label, size in gradients.items()}})
    return _titled(table.rename_axis("The ESN"), plots.source_of(runs))


def without_copying() -> html.Html:
    runs = load_results("news-ablations-rouge").sort_values(["label", "encoder"], ascending=[True, False])
    table = gaps.rouge_table(runs.assign(label=runs.encoder + ", " + runs.label))
    return _titled(table.rename_axis("Model"), plots.source_of(runs.assign(articles=at_size(64, 64).articles.max())))


def weight_change() -> Picture:
    sizes = [(16, 64), (64, 64), (256, 64), (64, 16), (64, 256)]
    curves = {f"{e}/{d}": gaps.history(at_size(e, d).loc["trained"]) for e, d in sizes}
    caption = f"{_size_study()} Sizes are encoder/decoder. Each point is the change over 100 updates."
    return summaries.weight_change(curves, caption)


def distributions(level: str) -> Picture:
    """Of the "sentence" or the "document" encoder."""
    tables = {f"{level.capitalize()} encoder, {size}": own[own.level == level] for size, own in _histograms().items()}
    return summaries.distributions(tables, f"{_size_study()} Sizes are encoder/decoder.")


def deviations() -> pd.DataFrame:
    rows = pd.concat(_histograms(), names=["size"])
    table = rows.pivot_table("deviation", ["of", "level", "update"], "size", sort=False)
    first, last = (table.xs(rows["update"].agg(end), level="update") for end in ("min", "max"))
    both = pd.concat({"Standard deviation at the start": first, "At the end": last}, axis=1).sort_index(ascending=False)
    return both.map(lambda value: spelled(float(f"{value:.2g}"))).rename_axis(index=[None, None], columns=[None, None])


def _decodings() -> dict[str, pd.DataFrame]:
    return {"The paper's": rouge_runs(papers_decoding=True), "Our": rouge_runs()}


def _histograms() -> dict[str, pd.DataFrame]:
    return {f"{size}/64": pd.DataFrame(at_size(size, 64).histograms["trained"]) for size in (16, 64, 256)}


def _size_study() -> str:
    return f"CNN/Daily Mail: {at_size(64, 64).articles.max():,} training articles, seed 0."


def _titled(table: pd.DataFrame, title: str) -> html.Html:
    cells = table.map(lambda cell: cell if isinstance(cell, str) else "" if np.isnan(cell) else f"{cell:.1f}")
    return html.join(html.note(title), html.table(cells.reset_index()))
