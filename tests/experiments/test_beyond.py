import numpy as np
import pandas as pd
import pytest

from lib.evaluation.fits import pack
from lib.experiments import load_results
from lib.experiments.beyond import continuation, evidence, standings
from lib.experiments.beyond.ladder import GRU, MIX, SEEDS, TASKS
from lib.experiments.live_summaries import shipped_models


def test_a_gap_between_rungs_is_paired_and_the_mean_weighs_each_task_alike():
    rows = []
    for number, task in enumerate(TASKS):
        size = 100 * (number + 1)
        right = np.arange(size) % 2 == 0
        better = right | (np.arange(size) < 36) & (task == "trec")  # 18 more of TREC's 100
        for label, correct in (("low", right), ("same", right), ("high", better)):
            rows.append({"corpus": task, "label": label, "seed": 0, "correct": pack(correct), "scored_rows": size})
    scores = standings.resampled(pd.DataFrame(rows))
    assert (standings.gaps(scores, "same", "low") == 0).all(axis=None)
    found, margin = standings.gaps(scores, "high", "low"), 196 * np.sqrt(0.18 * 0.82 / 100)
    assert tuple(found.loc["TREC"]) == pytest.approx((18, 18 - margin, 18 + margin), abs=1)
    assert tuple(found.loc[standings.MEAN]) == pytest.approx(tuple(found.loc["TREC"] / 9))


def test_the_ladder_has_every_seed_of_every_rung_and_its_tables_agree_with_the_records():
    runs = standings.ladder_runs()
    rungs = runs[runs.label.isin(standings.LADDER)]
    assert len(rungs.drop_duplicates(["corpus", "label", "seed"])) == len(rungs) == 9 * len(standings.LADDER) * SEEDS
    assert set(rungs.scored_on) == {"test"} and (rungs.groupby("corpus").fingerprint.nunique() == 1).all()
    table = standings.accuracies(standings.resampled(runs), [MIX, GRU])
    for (task, label), accuracy in rungs[rungs.label.isin([MIX, GRU])].groupby(["corpus", "label"]).accuracy:
        assert table[label][TASKS[task]] == pytest.approx(accuracy.mean(), abs=0.01)


def test_the_race_ends_at_the_first_epoch_that_is_level(monkeypatch):
    curves = {"sms": [[1, 70], [3, 79]]}
    rows = [{"corpus": task, "label": MIX, "accuracy": 80, "seconds": 2} for task in TASKS]
    for task in TASKS:
        curve = curves.get(task, [[1, 70], [3, 80], [5, 78], [7, 90]])
        rows.append({"corpus": task, "label": GRU, "accuracy": np.max(curve), "curve": curve})
    monkeypatch.setattr(standings, "load_results", lambda _: pd.DataFrame(rows))
    found = standings.race().ratio
    assert np.isnan(found["SMS"]) and (found.drop("SMS") == 1.5).all()


def run(label, seed, **extra):
    """Twenty blocks of 1, 3 and 6 words of the three kinds. `extra` is added to the surprise of each such word."""
    hard = np.linspace(1, 3, 20) + seed
    by_kind = {
        kind: {"surprise": list(words * (hard + extra.get(kind, 0))), "words": [words] * 20}
        for kind, words in zip(evidence.KINDS, (1, 3, 6), strict=True)
    }
    blocks = {name: np.sum([own[name] for own in by_kind.values()], 0) for name in ("surprise", "words")}
    return {"label": label, "seed": seed, "blocks": blocks, "blocks_by_kind": by_kind}


def test_a_perplexity_gap_uses_only_shared_seeds_and_splits_into_its_kinds():
    frozen = [run("random", seed, starts=0.5, continues=1) for seed in (1, 0, 2)]
    runs = pd.DataFrame([*frozen, run("trained", 0), run("trained", 1)])
    assert evidence.gap(runs, "random", "trained") == pytest.approx([100 * (np.exp(0.35) - 1)] * 3)
    parts = {title: own["mean"]["random"] for title, own in evidence.gaps_by_kind(runs, ["random"], "trained").items()}
    expected = {"Starts a span (10%)": 5, "Continues a span (30%)": 30, "Not in the article (60%)": 0}
    assert parts == pytest.approx(expected)


def test_each_width_is_set_against_the_trained_encoder_of_that_width():
    rows = []
    for size, own, extra in ((256, 0, 1), (16, 4, 2)):
        pair = run("trained", 0, continues=own), run("random", 0, continues=own + extra)
        rows += [model | {"encoder_size": size} for model in pair]
    found = evidence.gaps_by_width(pd.DataFrame(rows))["Continues a span (30%)"]["mean"]
    assert list(found.index) == ["16 units", "256 units"] and list(found) == pytest.approx([60, 30])


def test_every_summariser_of_the_table_has_three_seeds_on_the_same_articles():
    expected = sorted((label, seed) for label in evidence.ORDER[:-1] for seed in range(3))
    for runs, rows in zip(evidence.short_runs(), (11_488, 3000), strict=True):
        models = runs[runs.label != "lead-3"]
        assert sorted(zip(models.label, models.seed, strict=True)) == expected
        assert set(runs.scored_rows) == {rows} and set(runs.scored_on) == {"test"} and runs.fingerprint.nunique() == 1


def test_the_shipped_best_frozen_model_is_the_one_that_validation_chose():
    model = shipped_models(["best-frozen"])["best-frozen"]
    trials = load_results("news-best-search").query("encoder == 'delay'")
    assert set(trials.scored_on) == {"validation"}
    assert len(trials) == len(continuation.PASSES) * len(continuation.LENGTHS) + len(continuation.WIDER_BEAMS)
    chosen = trials.loc[(trials.rouge1 + trials.rouge2 + trials.rougeLsum).idxmax()]
    assert vars(model.decoding_) == chosen.decoding and model.settings.epochs == chosen.epochs
    recorded = evidence.long_runs()[0].set_index("label").loc["delay + continuation"]
    assert model.settings.stored() == recorded.all_settings
    assert not any(weights.requires_grad for weights in model.network_.encoder.parameters())
    last = recorded.history["validation_perplexity"][-1]
    assert model.history_.validation_perplexity.iloc[-1] == pytest.approx(last, rel=1e-3)
