import numpy as np
import pandas as pd
import pytest
from scipy import stats

from lib.experiments import load_results
from lib.experiments.live_summaries import shipped_models
from lib.experiments.pilault import gaps
from lib.experiments.pilault.claims import drift, rouge_runs
from lib.hred import Settings


def run(surprise=(0,), rouge1=(0,), rows=100, **settings):
    blocks = {"surprise": surprise, "rouge1": rouge1, "words": [10] * len(surprise), "rows": [1] * len(rouge1)}
    return pd.Series(
        {
            "blocks": blocks,
            "fingerprint": "f",
            "scored_on": "test",
            "scored_rows": rows,
            "all_settings": vars(Settings(**settings)),
        }
    )


def test_pairing_cancels_what_two_runs_share():
    hard = np.linspace(10, 50, 100)
    assert gaps.score(run(hard)).mean == pytest.approx(np.exp(3))
    assert gaps.perplexity_gap(run(hard + 10 * np.log(1.2)), run(hard)) == pytest.approx((20, 20, 20))
    assert gaps.rouge_gap(run(rouge1=hard + 2), run(rouge1=hard)) == pytest.approx((2, 2, 2))
    margin = 1.96 * hard.std() / 10
    assert gaps.score(run(rouge1=hard), "rouge1") == pytest.approx((30, 30 - margin, 30 + margin), abs=0.25)
    with pytest.raises(ValueError, match="same articles"):
        gaps.perplexity_gap(run(hard), run(hard, rows=99))
    with pytest.raises(ValueError, match="differ in copying"):
        gaps.perplexity_gap(run(hard), run(hard, copying=False))


def test_noise_between_seeds_widens_a_gap_by_students_t():
    logs = [2.99, 3, 3.01, 3.99, 4, 4.01, 7]
    seeds = pd.DataFrame({"perplexity": np.exp(logs), "settings": [{"size": round(log)} for log in logs]})
    assert gaps.seed_noise(seeds) == pytest.approx((0.01, 4))
    margin = stats.t.ppf(0.975, 4) * 2**0.5
    assert gaps.perplexity_gap(run([30] * 9), run([30] * 9), seeds) == pytest.approx((0, -margin, margin), abs=0.4)


def test_drift_is_the_change_over_the_last_third():
    curves = {"trained": [10] * 6, "random": [30, 20, 15, 13, 12.5, 12]}
    rows = [(name, {"articles": [1, 2, 3, 4, 5, 6], "validation_perplexity": curve}) for name, curve in curves.items()]
    assert drift(pd.DataFrame(rows, columns=["encoder", "history"])) == pytest.approx(-10)


def test_the_shipped_models_are_those_of_the_records():
    table, chosen = load_results("news-table").set_index("label"), rouge_runs()
    for name, model in shipped_models().items():
        assert model.settings.stored() == table.all_settings[name] and vars(model.decoding_) == chosen.decoding[name]
        recorded = table.history[name]["validation_perplexity"][-1]
        assert model.history_.validation_perplexity.iloc[-1] == pytest.approx(recorded, rel=1e-3)
