"""The tables and figures of Pilault et al., and the questions that they leave open."""

from dataclasses import asdict, replace
from itertools import product
from typing import Any

from lib.experiments.recorder import Recorder
from lib.experiments.summary_runs import WATCHED, SummaryRun
from lib.hred import Decoding
from lib.hred.settings import ENCODERS

TABLE = {"encoder_size": 64, "decoder_size": 64, "epochs": 1}
# 0.3 of the recorded copy is 30,048 articles. Of the published files it is about 86,000.
SHORT = {"encoder_size": 64, "decoder_size": 64, "epochs": 0.3, "validate_every": 250}
SIZES = ((256, 64), (64, 256), (64, 64), (16, 64), (64, 16))  # (encoder, decoder); the slowest go first
LEARNING_RATES = (0.002, 0.004, 0.008)
SCORED = 3000  # test articles behind a ROUGE score
PAPERS_DECODING = asdict(Decoding())
DECODINGS = [
    PAPERS_DECODING | {"block_trigrams": blocked, "ban_unknown": True, "min_length": least}
    for blocked, least in [(False, 50), *product([True], (35, 50, 65))]
]


def learning_rates(record: Recorder) -> None:
    """Short runs that choose the summariser's learning rate, for trained and for frozen encoders apart."""
    _learning_rates(record)


def table(record: Recorder) -> None:
    """Table 1's models: the four encoders after one pass over CNN/Daily Mail, and after a coverage phase."""
    models = table_models(record)
    record.each([*models, *map(_covered, models)])


def table_rouge(record: Recorder) -> None:
    """Table 1's ROUGE, with the paper's decoding and with the one chosen on validation; and lead-3."""
    models = table_models(record)
    _rouge(record, [*models, *map(_covered, models)])
    record(SummaryRun("lead-3", scored_on="test", decoding={}, rows=SCORED))


def longer(record: Recorder) -> None:
    """Table 1's trained and random models carried on to three passes, since short training is itself a confound."""
    record.each([_carried_on(model, {"epochs": 3}) for model in table_models(record)[:2]])


def sizes(record: Recorder) -> None:
    """Table 2 and figures 2 to 6: perplexity, weight change and distributions against encoder and decoder size."""
    record.each(
        [
            _run(record, encoder, encoder, SHORT | {"encoder_size": size[0], "decoder_size": size[1]}, seed)
            for size, encoder in product(SIZES, ("trained", "random", "esn"))
            for seed in range(3 if size == (64, 64) else 1)
        ]
    )


def wide_rates(record: Recorder) -> None:
    """Whether the small gap at 256/64 is owed to a learning rate that was chosen for narrower encoders."""
    trials = product((0.002, 0.008), ("trained", "random"))
    wide = SHORT | {"encoder_size": 256}
    record.each([SummaryRun(k, wide | {"encoder": k, "learning_rate": rate}, rows=WATCHED) for rate, k in trials])


def ablations(record: Recorder) -> None:
    """What the paper leaves open: its attention, the ESN's draw, frozen embeddings, no document level, no copying."""
    pair = "trained", "random"
    changes: list[tuple[str, tuple[str, ...], dict[str, Any]]] = [
        ("paper's attention", pair, {"attention": "additive"}),
        ("no copying", pair, {"copying": False}),
        ("no document encoder", pair, {"document_encoder": False}),
        ("frozen embeddings", (*pair, "identity"), {"frozen_embeddings": True}),
        ("as it is", ("identity",), {}),
        ("unscaled N(0, 1)", ("esn",), {"spectral_radius": None}),
        *((f"radius {radius:g}", ("esn",), {"spectral_radius": radius}) for radius in (0.0, 0.5, 1.5, 4.0)),
        *((f"input scaling {scaling:g}", ("esn",), {"input_scaling": scaling}) for scaling in (0.1, 10.0)),
    ]
    runs = [_run(record, label, kind, SHORT | change) for label, kinds, change in changes for kind in kinds]
    record.each(runs)
    # Without copying, rare words count as one easy unknown word, so that comparison is on ROUGE.
    compared = [run for run in runs if run.label == "no copying"] + [_run(record, "as it is", k, SHORT) for k in pair]
    record.beside("news-ablations-rouge").each([replace(run, decoding=DECODINGS[2], rows=SCORED) for run in compared])


def full_size(record: Recorder) -> None:
    """Table 1 at the paper's own size, with the `paper` preset. Weeks on a processor; see docs/results.md."""
    models = [SummaryRun(kind, {"preset": "paper", "encoder": kind}, scored_on="test") for kind in ENCODERS]
    record.each(models)
    record.beside("news-paper-rouge").each([replace(model, decoding=PAPERS_DECODING) for model in models])


def table_models(record: Recorder) -> list[SummaryRun]:
    return [_run(record, encoder, encoder, TABLE) for encoder in ENCODERS]


def best_decodings(record: Recorder, models: list[SummaryRun]) -> list[dict[str, Any]]:
    """For each model, the decoding with the best mean of the three ROUGE scores on 500 validation articles."""
    trials = [replace(m, scored_on="validation", decoding=d, rows=500) for m in models for d in DECODINGS]
    found = record.beside("news-decoding").each(trials)
    scores = [sum(r["results"][kind] for kind in ("rouge1", "rouge2", "rougeLsum")) for r in found]
    own = (scores[start : start + len(DECODINGS)] for start in range(0, len(scores), len(DECODINGS)))
    return [DECODINGS[tried.index(max(tried))] for tried in own]


def _rouge(record: Recorder, models: list[SummaryRun]) -> None:
    chosen = zip(models, best_decodings(record, models), strict=True)
    record.each([replace(model, decoding=d, rows=SCORED) for model, best in chosen for d in (PAPERS_DECODING, best)])


def _covered(run: SummaryRun) -> SummaryRun:
    return replace(_carried_on(run, {"coverage_epochs": 0.2}), label=f"{run.label} + coverage")


def _carried_on(run: SummaryRun, more: dict[str, Any]) -> SummaryRun:
    return replace(run, settings=run.settings | more, after=run.settings)


def _run(record: Recorder, label: str, encoder: str, settings: dict[str, Any], seed: int = 0) -> SummaryRun:
    rate = _learning_rates(record)["trained" if encoder == "trained" else "random"]
    return SummaryRun(label, {"encoder": encoder, "learning_rate": rate} | settings, seed, "test")


def _learning_rates(record: Recorder) -> dict[str, float]:
    trials = product(("trained", "random"), LEARNING_RATES)
    runs = [SummaryRun(kind, TABLE | {"encoder": kind, "learning_rate": rate, "epochs": 0.1}) for kind, rate in trials]
    worst_first = sorted(record.beside("news-learning-rates").each(runs), key=lambda r: -r["results"]["perplexity"])
    return {trial["run"]["label"]: trial["run"]["settings"]["learning_rate"] for trial in worst_first}
