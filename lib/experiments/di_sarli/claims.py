"""The claims of Di Sarli et al., each with a verdict from the records."""

from functools import partial

import pandas as pd

from lib.evaluation.intervals import Estimate, bootstrap, over_seeds
from lib.experiments.claim import Claim, WithinChance, verdict_table
from lib.experiments.di_sarli.runs import SEEDS
from lib.experiments.records import compare, correctness, load_results

_RIDGES = ("Bi-ESN", "Bi-ESN ensemble")
NO_LOSS = -1.0  # points: our reading of "no significant loss"


def finished(name: str) -> pd.DataFrame:
    """The runs of a table's models that have all their seeds."""
    runs = load_results(name)
    return runs[runs.groupby("label").seed.transform("size") >= runs.corpus.map(SEEDS)]


def verdicts(topic: str) -> pd.DataFrame:
    """For "attention", "spam", "pairs" or "cost"."""
    return verdict_table(CLAIMS, topic, "With MiniLM vectors")


def _runs(name: str, label: str) -> pd.DataFrame:
    runs = finished(name) if name.endswith(("table", "transferred")) else load_results(name)
    if label not in set(runs.label):
        raise FileNotFoundError(f"{name} has no finished runs of {label}.")
    return runs[runs.label == label].sort_values("seed")


def _gap(name: str, first: str, second: str) -> Estimate:
    return compare(_runs(name, first), _runs(name, second))


def _transfer(corpus: str, label: str) -> Estimate:
    return compare(_runs(f"{corpus}-transferred", label), _runs(f"{corpus}-table", label))


def _speed_up(corpus: str, label: str) -> Estimate:
    gru, ours = (_runs(f"{corpus}-table", model).seconds.to_numpy() for model in ("Bi-GRU", label))
    return over_seeds(gru / ours)


def _on_question_words() -> Estimate:
    runs, place = _runs("trec-table", "Bi-ESN-Att"), "question words"
    return over_seeds([run.attention_share[place] - run.even_share[place] for run in runs.itertuples()])


def _no_loss(topic: str, corpus: str) -> Claim:
    measure = partial(_gap, f"{corpus}-table", "Bi-ESN", "Bi-GRU")
    says = f"The Bi-ESN loses nothing to a Bi-GRU on {corpus.upper()}"
    return Claim(topic, says, "Bi-ESN less Bi-GRU", measure, NO_LOSS, "no significant loss")


def _transfers(topic: str, corpus: str) -> list[Claim]:
    return [
        Claim(
            topic,
            f"TREC's settings lose nothing on {corpus.upper()}: {label}",
            "Transferred less tuned" + ", at a twentieth of TREC's units" * (corpus == "snli" and label in _RIDGES),
            partial(_transfer, corpus, label),
            NO_LOSS,
            "a slight gain" if corpus == "snli" and "ESN" in label else "no loss",
        )
        for label in ("Bi-ESN", "Bi-ESN ensemble", "Bi-ESN-Att", "Bi-GRU")
    ]


def _costs(corpus: str) -> list[Claim]:
    where, ratio = corpus.upper(), "Bi-GRU's time over its time"
    return [
        Claim(
            "cost",
            f"The Bi-ESN trains over 60 times faster on {where}",
            ratio,
            partial(_speed_up, corpus, "Bi-ESN"),
            60,
            "over 60 times",
        ),
        Claim(
            "cost",
            f"The ensemble is no slower than a Bi-GRU on {where}",
            ratio,
            partial(_speed_up, corpus, "Bi-ESN ensemble"),
            1,
            "competitive",
        ),
    ]


CLAIMS = [
    _no_loss("attention", "trec"),
    WithinChance(
        "attention",
        "Whatever it loses on TREC is within chance",
        "Bi-ESN less Bi-GRU",
        partial(_gap, "trec-table", "Bi-ESN", "Bi-GRU"),
        0,
        "no significant loss",
    ),
    Claim(
        "attention",
        "Attention gains a little on TREC",
        "Bi-ESN-Att less Bi-ESN",
        partial(_gap, "trec-table", "Bi-ESN-Att", "Bi-ESN"),
        0,
        "a small gain",
    ),
    Claim(
        "attention",
        "Attention goes to the question word",
        "Its share less an even share",
        _on_question_words,
        0,
        "a few examples",
    ),
    Claim(
        "attention",
        "The backward direction matters most",
        "Backward only less forward only",
        partial(_gap, "trec-controls", "Backward only", "Forward only"),
        0,
        "a hint in those examples",
    ),
    _no_loss("spam", "sms"),
    *_transfers("spam", "sms"),
    Claim(
        "pairs",
        "The Bi-ESN is well above chance on SNLI",
        "Its accuracy",
        lambda: bootstrap(correctness(_runs("snli-table", "Bi-ESN"))),
        34,
        "well above",
    ),
    Claim(
        "pairs",
        "It is below a trained encoder on SNLI",
        "Bi-GRU less Bi-ESN",
        partial(_gap, "snli-table", "Bi-GRU", "Bi-ESN"),
        0,
        "well below",
    ),
    Claim(
        "pairs",
        "With TREC's settings, attention gains a little on SNLI",
        "Bi-ESN-Att less a Bi-ESN with a twentieth of TREC's units",
        partial(_gap, "snli-transferred", "Bi-ESN-Att", "Bi-ESN"),
        0,
        "a small gain",
    ),
    *_transfers("pairs", "snli"),
    *_costs("trec"),
    *_costs("sms"),
]
