"""The tables and figures of Di Sarli et al., and the controls that they lack."""

from itertools import product
from typing import Any

from lib.experiments.di_sarli.tuning import ATTENTION_UNITS, BERT, RIDGE_UNITS, class_of, resized, tuned
from lib.experiments.recorder import Recorder
from lib.experiments.runs import Run

MODELS = ("Bi-ESN", "Bi-ESN-Att", "Bi-GRU", "Bi-ESN ensemble")
SEEDS = {"trec": 10, "sms": 10, "snli": 3}


def table(record: Recorder, corpus: str, tuned_on: str) -> None:
    """The four models: searched on `tuned_on`, refitted on train plus validation, scored on the test set."""
    for label in MODELS:
        settings = tuned(record, tuned_on, label)
        if corpus == "snli" and tuned_on != corpus:
            settings = _for_snli(label, settings)
        _on_test(record, label, corpus, settings)


def frozen_gru(record: Recorder) -> None:
    """The tuned Bi-GRU on TREC with its recurrent layer left at the same initial draw."""
    _on_test(record, "Frozen Bi-GRU", "trec", tuned(record, "trec", "Frozen Bi-GRU"))


def contextual(record: Recorder) -> None:
    """A Bi-ESN on frozen BERT states on TREC, beside the same states with no reservoir."""
    record(Run("Mean of BERT states", "trec", "MeanEmbeddingClassifier", {"embeddings": BERT}, 0, "test"))
    _on_test(record, "Bi-ESN on BERT", "trec", resized(tuned(record, "trec", "Bi-ESN on BERT"), RIDGE_UNITS["trec"]))


def random_encoders(record: Recorder) -> None:
    """Random projections, a random LSTM and the Bi-ESN on TREC, each with 2,048 features."""
    poolings = [{"pooling": pooling} for pooling in ("max", "mean", "final")]
    grids: dict[tuple[str, int], list[dict[str, Any]]] = {
        ("Random projections", 2048): poolings[:2],  # linear: no scale to choose
        ("Random LSTM", 1024): [p | {"input_scaling": s} for p in poolings for s in (4, 16)],
        ("Bi-ESN", 1024): [p | {"input_scaling": s} for p in poolings for s in (1.5, 6)],
    }
    for (label, size), grid in grids.items():
        model = class_of(label)
        tried = record.each(
            [Run(label, "trec", model, {"embeddings": "minilm", "hidden_size": size} | s) for s in grid]
        )
        best = max(tried, key=lambda trial: trial["results"]["accuracy"])["run"]["settings"]
        record.each([Run(label, "trec", model, best, seed, "test") for seed in range(5)])


def sms_baselines(record: Recorder) -> None:
    """Majority class, mean embedding and TF-IDF + SVM on the SMS test set."""
    baselines(record, "sms", "test")


def baselines(record: Recorder, corpus: str, scored_on: str) -> None:
    runs = [
        Run("Majority class", corpus, "majority", scored_on=scored_on),
        Run("Mean embedding", corpus, "MeanEmbeddingClassifier", {"embeddings": "minilm"}, 0, scored_on),
    ]
    if corpus != "snli":
        runs.append(Run("TF-IDF + SVM", corpus, "TfidfClassifier", scored_on=scored_on))
    record.each(runs)


def transfer(record: Recorder) -> None:
    """The Bi-ESN settings tuned on each corpus, on the test set of each, at 500 units."""
    runs = []
    for corpus, source, seed in product(SEEDS, SEEDS, range(3)):
        settings = tuned(record, source, "Bi-ESN") | {"hidden_size": 500, "ridge": "auto"}
        runs.append(Run(source, corpus, "BiESNClassifier", settings, seed, "test"))
    record.each(runs)


def snli_controls(record: Recorder) -> None:
    """The tuned Bi-ESN on SNLI with the product term, and on the hypothesis alone."""
    baselines(record, "snli", "test")
    settings = tuned(record, "snli", "Bi-ESN")
    runs = []
    for seed in range(SEEDS["snli"]):
        runs.append(Run("With the product", "snli", "BiESNClassifier", settings | {"pair_product": True}, seed, "test"))
        alone = settings | {"hidden_size": 3 * settings["hidden_size"]}  # as many features as a pair has
        runs.append(Run("Hypothesis alone", "snli", "BiESNClassifier", alone, seed, "test", "hypothesis"))
    record.each(runs)


def snli_sizes(record: Recorder) -> None:
    """Validation accuracy against reservoir size on SNLI."""
    settings, grid = tuned(record, "snli", "Bi-ESN"), product(range(SEEDS["snli"]), (32, 64, 125, 250, 500, 1000))
    record.each([Run("Bi-ESN", "snli", "BiESNClassifier", resized(settings, units), seed) for seed, units in grid])


def frontier(record: Recorder, corpus: str) -> None:
    """Validation accuracy against training time, for each model at several sizes, with learning curves."""
    baselines(record, corpus, "validation")
    sizes = {
        "Bi-ESN": (64, 256, 1000, 3000, 10_000),
        "Bi-ESN ensemble": (64, 256, 1000),
        "Bi-ESN-Att": (64, None),
        "Bi-GRU": (16, None),  # None is the tuned size
    }
    runs = []
    for seed, label in product(range(3), sizes):
        settings = tuned(record, corpus, label)
        if "max_epochs" in settings:
            settings["max_epochs"] += 3  # a little past the best, to show the curve level off
        for units in sizes[label]:
            runs.append(Run(label, corpus, class_of(label), resized(settings, units or settings["hidden_size"]), seed))
    record.each(runs)


def _on_test(record: Recorder, label: str, corpus: str, settings: dict[str, Any]) -> None:
    record.each([Run(label, corpus, class_of(label), settings, seed, "test") for seed in range(SEEDS[corpus])])


def _for_snli(label: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Transferred settings get SNLI's smaller reservoirs and, as in the paper, early stopping."""
    if "ridge" in settings:
        return resized(settings, RIDGE_UNITS["snli"])
    if label == "Bi-ESN-Att":
        settings = resized(settings, min(settings["hidden_size"], max(ATTENTION_UNITS["snli"])))
    return settings | {"max_epochs": 15, "patience": 2}
