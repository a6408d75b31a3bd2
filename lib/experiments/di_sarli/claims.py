"""The claims of Di Sarli et al., each with a verdict from the records."""

from functools import partial

import pandas as pd

from lib.evaluation.intervals import Estimate, bootstrap, over_seeds
from lib.experiments.claim import Claim, WithinChance, verdict_table
from lib.experiments.di_sarli.runs import SEEDS
from lib.experiments.records import compare, correctness, load_results

_RIDGES = ("Bi-ESN", "Bi-ESN ensemble")
NO_LOSS = -1.0  # points: our reading of "no significant loss"
_BEHIND = "The Bi-ESN is {} points {ahead of|behind} the Bi-GRU."
_SMALLER = " The Bi-ESN here has a twentieth of its units on TREC."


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
    says = f"The Bi-ESN loses little to a Bi-GRU on {corpus.upper()}"
    return Claim(
        topic, says, f"{_BEHIND} We read “little” as at most 1 point.", measure, NO_LOSS, "no significant loss"
    )


def _transfers(topic: str, corpus: str) -> list[Claim]:
    return [
        Claim(
            topic,
            f"TREC's settings lose nothing on {corpus.upper()}: {label}",
            "They score {} points {more|less} than its own settings. We allow a loss of 1."
            + _SMALLER * (corpus == "snli" and label in _RIDGES),
            partial(_transfer, corpus, label),
            NO_LOSS,
            "a slight gain" if corpus == "snli" and "ESN" in label else "no loss",
        )
        for label in ("Bi-ESN", "Bi-ESN ensemble", "Bi-ESN-Att", "Bi-GRU")
    ]


def _costs(corpus: str) -> list[Claim]:
    where, ratio = corpus.upper(), "The Bi-GRU takes {} times as long."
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
        "Its loss on TREC could be luck",
        f"{_BEHIND} This is the figure of the row above under another test: here the interval must reach 0. "
        "So a loss can be certain, while it stays open whether that loss is over 1 point.",
        partial(_gap, "trec-table", "Bi-ESN", "Bi-GRU"),
        0,
        "no significant loss",
    ),
    Claim(
        "attention",
        "Attention gains a little on TREC",
        "With attention it scores {} points {more|less}.",
        partial(_gap, "trec-table", "Bi-ESN-Att", "Bi-ESN"),
        0,
        "a small gain",
    ),
    Claim(
        "attention",
        "Attention goes to the question word",
        "Those words get {} points {more|less} than an even share of the attention.",
        _on_question_words,
        0,
        "a few examples",
    ),
    Claim(
        "attention",
        "The backward direction matters most",
        "The backward reservoir alone is {} points {ahead of|behind} the forward one.",
        partial(_gap, "trec-controls", "Backward only", "Forward only"),
        0,
        "a hint in those examples",
    ),
    _no_loss("spam", "sms"),
    *_transfers("spam", "sms"),
    Claim(
        "pairs",
        "The Bi-ESN is well above chance on SNLI",
        "It scores {}%. Guessing scores at most 34%.",
        lambda: bootstrap(correctness(_runs("snli-table", "Bi-ESN"))),
        34,
        "well above",
    ),
    Claim(
        "pairs",
        "It is below a trained encoder on SNLI",
        "The Bi-GRU is {} points {ahead|behind}.",
        partial(_gap, "snli-table", "Bi-GRU", "Bi-ESN"),
        0,
        "well below",
    ),
    Claim(
        "pairs",
        "With TREC's settings, attention gains a little on SNLI",
        "With attention it scores {} points {more|less}." + _SMALLER,
        partial(_gap, "snli-transferred", "Bi-ESN-Att", "Bi-ESN"),
        0,
        "a small gain",
    ),
    *_transfers("pairs", "snli"),
    *_costs("trec"),
    *_costs("sms"),
]
