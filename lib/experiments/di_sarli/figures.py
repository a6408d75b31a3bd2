"""The recorded figures and tables of notebooks 03 to 06 that take more than a line to put together."""

import pandas as pd

from lib import plots
from lib.experiments.di_sarli.claims import finished
from lib.experiments.di_sarli.costs import frontier_points, to_equal_accuracy
from lib.experiments.records import compare, load_results, summarise
from lib.plots import Picture

PUBLISHED = {
    "CNN, random vectors (Kim 2014)": 91.2,
    "CNN, static vectors (Kim 2014)": 92.8,
    "CNN, tuned vectors (Kim 2014)": 93.6,
    "Universal Sentence Encoder + CNN (2018)": 98.07,
}
ON_BERT = {"ESN on BERT (Cabessa et al. 2022)": 95.34}
_AXIS = "Test accuracy (%)"


def beside_published() -> Picture:
    caveat = (
        " After the paper's figure 6, whose own values we could not obtain. Dots without a line are published figures,"
        " taken at second hand and with other embeddings; which variant scored 98.1 is unconfirmed."
    )
    return _with_dots(finished("trec-table"), PUBLISHED, caveat)


def on_bert() -> Picture:
    return _with_dots(load_results("trec-contextual"), ON_BERT, " The dot without a line is published.")


def other_encoders() -> Picture:
    others = load_results("trec-random-encoders").query("scored_on == 'test'")
    grus = load_results("trec-frozen-gru"), finished("trec-table").query("label == 'Bi-GRU'")
    runs = pd.concat([others.assign(label=others.label + ", 2,048 features"), *grus])
    return plots.intervals(summarise(runs), plots.source_of(runs), _AXIS)


def attention_shares() -> Picture:
    runs = finished("trec-table").query("label == 'Bi-ESN-Att'")
    shares, even = pd.DataFrame(list(runs.attention_share)), pd.Series(runs.even_share.iloc[0])
    return plots.attention_shares(shares, even, plots.source_of(runs))


def spam() -> Picture:
    tuned, rivals = finished("sms-table"), load_results("sms-baselines").query("label != 'Majority class'")
    sides = {"Searched on SMS": pd.concat([tuned, rivals]), "Searched on TREC": finished("sms-transferred")}
    return plots.intervals({title: summarise(runs) for title, runs in sides.items()}, plots.source_of(tuned), _AXIS)


def transfer() -> Picture:
    runs = load_results("transfer-matrix")
    cells = dict(iter(runs.groupby(["label", "corpus"], sort=False)))
    changes = {
        f"Tested on {corpus.upper()}": pd.DataFrame.from_dict(
            {
                f"{source.upper()}'s settings": compare(cells[source, corpus], cells[corpus, corpus])._asdict()
                for source in runs.corpus.unique()
            },
            orient="index",
        )
        for corpus in runs.corpus.unique()
    }
    return plots.intervals(changes, plots.source_of(runs), "Change in accuracy (points)")


def frontier(corpus: str) -> Picture:
    runs = _timed(corpus)
    return plots.frontier(frontier_points(runs), plots.source_of(runs), floor={"trec": 75, "sms": 94}[corpus])


def speed_ups() -> pd.DataFrame:
    table = pd.concat({name.upper(): to_equal_accuracy(frontier_points(_timed(name))) for name in ("trec", "sms")})
    names = ["Validation accuracy (%)", "Bi-ESN (s)", "Bi-GRU (s)", "Speed-up"]
    return table.set_axis(names, axis=1).round(1).astype(object).fillna("not reached")


def _timed(corpus: str) -> pd.DataFrame:
    return load_results(f"{corpus}-frontier").query("label != 'Majority class'")


def _with_dots(runs: pd.DataFrame, published: dict[str, float], caveat: str) -> Picture:
    summary = pd.concat([summarise(runs), pd.DataFrame({"accuracy": published})])
    return plots.intervals(summary, plots.source_of(runs) + caveat, _AXIS)
