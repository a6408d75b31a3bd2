import math

import pandas as pd
import pytest
from filelock import FileLock

import lib
from lib.corpora import Dataset
from lib.experiments import load_results, recorder
from lib.experiments.beyond import continuation
from lib.experiments.catalogue import EXPERIMENTS
from lib.experiments.pilault import claims as summary_claims
from lib.experiments.pilault import runs as pilault
from lib.experiments.recorder import Recorder
from lib.experiments.summary_runs import SummaryRun, from_cnn

SIZES = pilault.SIZES
TINY = {"encoder_size": 4, "decoder_size": 4, "epochs": 1}


@pytest.fixture(autouse=True)
def news(monkeypatch):
    """Half of the articles are cased, like the CNN ones in a copy whose Daily Mail articles are not."""
    articles = [f"Team t{n % 7} won. It rained. Fans left. Nobody cared." for n in range(48)]
    rows = pd.DataFrame({"article": [a if n % 2 else a.lower() for n, a in enumerate(articles)]})
    rows["summary"] = [f"team t{n % 7} won" for n in range(48)]
    data = Dataset("cnn_dailymail", "Toy news", rows[:32], rows[32:40], rows[40:])
    monkeypatch.setattr("lib.corpora._loaded", lambda name: data)
    monkeypatch.setattr(continuation, "SEEDS", 1)
    for name, value in {"STAGES": (0.5, 1), "WIDTHS": (2,), "REMOVED": (2,), "LENGTHS": (1, 4)}.items():
        monkeypatch.setattr(continuation, name, value)
    monkeypatch.setattr("lib.hred.probing.OFFSETS", (-1, 0, 1))
    monkeypatch.setattr(pilault, "TABLE", TINY)
    monkeypatch.setattr(pilault, "SHORT", TINY)
    monkeypatch.setattr(pilault, "SIZES", ((4, 4), (2, 4)))
    monkeypatch.setattr(pilault, "PAPERS_DECODING", pilault.PAPERS_DECODING | {"min_length": 2, "max_length": 5})
    monkeypatch.setattr(pilault, "DECODINGS", [{"min_length": n, "max_length": n} for n in (1, 4, 6)])
    return data


def test_the_study_runs_and_chooses_on_validation_data(tmp_path):
    for name in EXPERIMENTS:
        if name.startswith("news-") and name != "news-paper":
            EXPERIMENTS[name](Recorder(tmp_path, name))
    rates, table, tried, rouge = (
        load_results(f"news-{name}", tmp_path) for name in ("learning-rates", "table", "decoding", "rouge")
    )
    searched, best = (
        load_results("news-best-search", tmp_path),
        load_results("news-best", tmp_path).dropna(subset="rouge1"),
    )
    winners = searched.loc[(searched.rouge1 + searched.rouge2 + searched.rougeLsum).groupby(searched.label).idxmax()]
    assert set(searched.scored_on) == {"validation"} and set(best.scored_on) == {"test"}
    assert best[["epochs", "decoding"]].to_numpy().tolist() == winners[["epochs", "decoding"]].to_numpy().tolist()
    assert load_results("news-probes", tmp_path).articles.tolist()[:2] == [16, 32]
    assert set(rates.scored_on) == set(tried.scored_on) == {"validation"}
    best = rates.sort_values("perplexity").groupby("label").learning_rate.first()
    assert table.learning_rate.tolist() == 2 * [best.trained, best.random, best.random, best.random]
    assert table.articles.tolist() == 4 * [32] + 4 * [48]  # the coverage phase is one more batch
    tried = tried[tried.label == "esn"]
    chosen = tried.decoding[(tried.rouge1 + tried.rouge2 + tried.rougeLsum).idxmax()]
    assert rouge[rouge.label == "esn"].decoding.tolist() == [pilault.PAPERS_DECODING, chosen]
    # Lead-3 has 7 words, which hold all 3 of the summary's.
    assert rouge.rouge1.iloc[-1] == pytest.approx(100 * 2 * 3 / (7 + 3))
    assert len(load_results("news-sizes", tmp_path)) == 6
    wide = load_results("news-wide-rates", tmp_path)
    assert set(wide.scored_on) == {"validation"} and wide.groupby("learning_rate").encoder.nunique().eq(2).all()


def test_verdicts_wait_for_the_whole_of_an_experiment(tmp_path, monkeypatch):
    monkeypatch.setattr(pilault, "SIZES", SIZES)
    monkeypatch.setattr(pilault, "SHORT", pilault.SHORT | {"encoder_size": 64, "decoder_size": 64, "epochs": 2})
    monkeypatch.setitem(pilault.SHORT, "record_every", 1)
    monkeypatch.setitem(pilault.SHORT, "validate_every", 1)
    monkeypatch.setattr(summary_claims, "load_results", lambda name: load_results(name, tmp_path))
    for name, count in summary_claims.RUNS.items():
        EXPERIMENTS[name](Recorder(tmp_path, name))
        assert len(load_results(name, tmp_path)) == count

    def waiting():
        return [claim.judged()[1] == "not run yet" for claim in summary_claims.CLAIMS if claim.topic != "table"]

    assert not any(waiting())
    path = tmp_path / "news-sizes.jsonl"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    assert all(waiting())


def test_a_record_describes_the_model_that_is_kept(tmp_path, news):
    run = SummaryRun("x", TINY, scored_on="test")
    results, model = Recorder(tmp_path, "x")(run)["results"], lib.load_model(run.folder)
    assert results["perplexity"] == pytest.approx(model.perplexity(news.test.article, news.test.summary))
    assert results["cnn_perplexity"] == pytest.approx(
        model.perplexity(news.test.article[1::2], news.test.summary[1::2])
    )
    surprise, words = map(sum, results["blocks"].values())
    assert words == 8 * 5 and math.exp(surprise / words) == pytest.approx(results["perplexity"], rel=0.01)


def test_a_run_that_another_process_has_begun_is_left_for_last(tmp_path, monkeypatch):
    first, second = (SummaryRun(label, decoding={}) for label in ("first", "second"))
    execute, held = recorder.execute_summary_run, []

    def lock(path, **options):
        if not held:  # another process takes the first claim, and dies before it has a record
            held.append(FileLock(path))
            held[0].acquire()
        return FileLock(path, **options)

    monkeypatch.setattr("lib.evaluation.store.FileLock", lock)
    monkeypatch.setattr(recorder, "execute_summary_run", lambda *run: held[0].release() or execute(*run))
    records = Recorder(tmp_path, "x").each([first, second])
    assert [record["run"]["label"] for record in records] == ["first", "second"]
    assert load_results("x", tmp_path).label.tolist() == ["second", "first"]


def test_outlets_are_told_by_capitals_or_else_by_the_byline():
    assert from_cnn(pd.Series(["Rain fell.", "rain fell ."])).tolist() == [True, False]
    assert from_cnn(pd.Series(["Rain fell.", "Oslo (CNN) -- Rain fell."])).tolist() == [False, True]
