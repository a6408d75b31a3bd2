import json
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import lib
from lib.corpora import Dataset
from lib.evaluation import fits, intervals, store
from lib.experiments import catalogue, compare, load_results, recorder, records, runs, summarise
from lib.experiments.claim import WithinChance
from lib.experiments.di_sarli import costs, tuning
from lib.experiments.recorder import Recorder
from lib.experiments.runs import Run
from lib.experiments.search import between, one_of, search
from untrained_encoders import cli

SETTINGS = {"embeddings": "random", "hidden_size": 3, "leak_rate": [0.5, 0.5]}
RUN = Run("small", "toy", "BiESNClassifier", SETTINGS)


@pytest.fixture
def data(toy, monkeypatch):
    held = {"toy": Dataset("toy", "Toy", toy[:90], toy[90:130], toy[130:], (100, 40, 50))}
    monkeypatch.setattr("lib.corpora._loaded", held.__getitem__)
    return held


def test_a_record_has_the_models_own_score_and_says_what_it_ran_on(data, toy, tmp_path):
    Recorder(tmp_path, "x")(Run("small", "toy", "BiESNClassifier", SETTINGS, seed=4, scored_on="test"))
    (row,) = load_results("x", tmp_path).itertuples()
    model = lib.BiESNClassifier(**SETTINGS, random_state=4).fit(toy.text[:130], toy.label[:130])
    right, unseen = model.predict(toy.text[130:]) == toy.label[130:], ~toy.text[130:].isin(toy.text[:130])
    assert row.accuracy == pytest.approx(100 * right.mean()) and 0 < unseen.sum() < 50
    assert row.unseen_accuracy == pytest.approx(100 * right[unseen].mean())
    assert records.correctness(load_results("x", tmp_path)).tolist() == [right.tolist()]
    assert (row.fitted_rows, row.shortfall) == (130, "train has 90 of the official 100")
    assert row.versions["numpy"] == np.__version__


def test_only_a_test_run_sees_the_test_set(data, toy):
    for scored_on in ("validation", "leave-one-out"):
        fit, held = Run("", "toy", "majority", scored_on=scored_on).tables()
        assert max(*fit.index, *held.index) < 130
    fit, _ = Run("", "toy", "majority", view="shuffled").tables()
    assert [sorted(t.split()) for t in fit.text] == [sorted(t.split()) for t in toy.text[:90]]
    assert list(fit.text) != list(toy.text[:90])


def test_finished_runs_are_skipped_and_copies_of_a_corpus_are_not_mixed(data, toy, tmp_path, monkeypatch):
    record = Recorder(tmp_path, "x")
    first = record(RUN)
    monkeypatch.setattr(recorder, "execute", None)
    assert record(RUN)["results"] == first["results"]
    data["toy"] = Dataset("toy", "Toy", toy[:80], toy[90:130], toy[130:])
    with pytest.raises(ValueError, match="another copy of toy"):
        record(RUN)


@pytest.mark.parametrize(
    ("line", "cause"), [('{"vers', "Line 1"), ('{"version": 9}', "version 9"), ("", "untrained run x")]
)
def test_bad_records_name_their_cause(tmp_path, line, cause):
    (tmp_path / "x.jsonl").write_text(line)
    with pytest.raises((ValueError, FileNotFoundError), match=cause):
        load_results("x", tmp_path)


def test_the_stored_format_still_opens():
    folder = Path(__file__).parents[1] / "fixtures"
    stored = json.loads((folder / "records-1.jsonl").read_text())
    assert summarise(load_results("records-1", folder)).accuracy.item() == pytest.approx(stored["results"]["accuracy"])
    assert Run(**stored["run"]).key == stored["key"]


def test_a_resumed_search_goes_the_same_way_and_returns_the_best(data, tmp_path):
    space = {"hidden_size": one_of(1, 3, 8), "leak_rate": (between(0.05, 1), between(0.05, 1))}
    best = search(Recorder(tmp_path, "whole"), RUN, space, trials=10)
    for trials in (4, 10):
        search(Recorder(tmp_path, "resumed"), RUN, space, trials)
    whole, resumed = load_results("whole", tmp_path), load_results("resumed", tmp_path)
    assert list(whole.settings) == list(resumed.settings) and len(whole) == 10
    assert best["results"]["accuracy"] == whole.accuracy.max() and set(whole.scored_on) == {"validation"}
    assert all(forward != backward for forward, backward in whole.leak_rate[1:])


def test_the_first_trials_of_a_search_are_those_on_record():
    base, space = tuning.gru_space("trec")
    planned = []

    def each(runs):
        planned.extend(runs)
        return [{"results": {"accuracy": 0}}] * len(runs)

    run = Run("Bi-GRU", "trec", "BiGRUClassifier", {"embeddings": "minilm"} | base)
    search(SimpleNamespace(records=lambda on: [], each=each), run, space, trials=8)
    recorded = {record["key"] for record in store.read_records(records.results_folder() / "trec-search.jsonl")}
    assert len({run.key for run in planned} & recorded) == 8


def scored(*rows):
    shared = {"scored_rows": len(rows[0]), "fingerprint": "f", "scored_on": "test"}
    return pd.DataFrame([{"seed": seed, "correct": fits.pack(row), **shared} for seed, row in enumerate(rows)])


def test_the_interval_of_one_run_is_the_binomial_one():
    mean, low, high = intervals.bootstrap(np.array([np.arange(1000) < 800], float))
    half = 196 * (0.8 * 0.2 / 1000) ** 0.5
    assert (mean, low, high) == pytest.approx((80, 80 - half, 80 + half), abs=0.25)


def test_pairing_removes_shared_luck_and_seeds_add_their_own():
    right = np.arange(500) < 400
    assert compare(scored(right, right), scored(right)) == (0, 0, 0)
    assert compare(scored(np.arange(500) < 420), scored(right)).low > 2
    assert compare(scored(np.ones(500, bool), np.zeros(500, bool)), scored(np.zeros(500, bool))) == (50, 0, 100)
    with pytest.raises(ValueError, match="same examples"):
        compare(scored(right), scored(right).assign(scored_on="validation"))
    with pytest.raises(ValueError, match="repeat a seed"):
        records.correctness(pd.concat([scored(right), scored(right)]))


@pytest.mark.parametrize(("bar", "verdict"), [(0.9, "holds"), (2.5, "undecided at this scale"), (3.1, "does not hold")])
def test_a_verdict_needs_the_whole_interval(bar, verdict):
    assert intervals.Estimate(2, 1, 3).verdict(bar) == verdict


def test_the_speed_up_at_equal_accuracy():
    rows = [
        ("Bi-ESN", 10, np.nan, 1.0, 80),
        ("Bi-ESN", 10, np.nan, 3.0, 82),
        ("Bi-ESN", 99, np.nan, 9.0, 95),
        ("Bi-GRU", 5, [[4, 70], [8, 81], [12, 90]], 99.0, 90),
    ]
    table = pd.DataFrame(rows, columns=["label", "hidden_size", "curve", "seconds", "accuracy"])
    found = costs.to_equal_accuracy(costs.frontier_points(table.assign(trained_parameters=1)))
    assert found.speed_up[10] == 8 / 2 and np.isnan(found.speed_up[99])


def test_attention_shares():
    attention = [pd.DataFrame({"head 1": [0.7, 0.2, 0.1, 0]}, ["Who", "is", "it", "?"])]
    shares = runs.attention_shares(attention)
    assert (shares["attention_share"]["question words"], shares["even_share"]["question words"]) == (70, 25)
    assert (shares["attention_share"]["word 2"], shares["even_share"]["word 5"]) == (20, 0)


def test_the_command_runs_lists_and_fails_in_one_line(data, tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(catalogue.EXPERIMENTS, "toy", lambda record: record(RUN))
    assert cli.main(["run", "toy", "--out", str(tmp_path)]) == 0 and len(load_results("toy", tmp_path)) == 1
    capsys.readouterr()
    assert cli.main(["run", "nothing"]) == 1
    assert capsys.readouterr().err.count("\n") == 1
    assert cli.main(["run"]) == 0 and "trec-headline" in capsys.readouterr().out


def test_help_does_not_import_torch():
    command = [sys.executable, "-X", "importtime", "-m", "untrained_encoders", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "run" in done.stdout and "torch" not in done.stderr


@pytest.mark.parametrize("name", ["defaults", "trec-radius-scaling", "trec-sizes", "trec-controls", "trec-headline"])
def test_the_committed_records_are_of_todays_defaults(name):
    planned = []
    catalogue.EXPERIMENTS[name](SimpleNamespace(each=planned.extend))
    recorded = store.read_records(records.results_folder() / f"{name}.jsonl")
    assert sorted(run.key for run in planned) == sorted(record["key"] for record in recorded)


@pytest.mark.parametrize(
    ("found", "verdict"), [((-1, -3, 1), "holds"), ((2, 1, 3), "holds"), ((-2, -3, -1), "does not hold")]
)
def test_a_loss_is_within_chance_unless_its_whole_interval_is_a_loss(found, verdict):
    assert WithinChance("", "", "", lambda: intervals.Estimate(*found), 0).judged()[1] == verdict


@pytest.mark.parametrize(
    ("name", "label"),
    [("trec-controls", "Bi-ESN"), ("trec-controls", "Mean embedding"), ("sms-baselines", "TF-IDF + SVM")],
)
def test_a_record_is_reproduced(real, name, label):
    stored = next(
        r for r in store.read_records(records.results_folder() / f"{name}.jsonl") if r["run"]["label"] == label
    )
    real(stored["run"]["corpus"]), real("minilm")
    again, rows = runs.execute(Run(**stored["run"])), stored["data"]["scored_rows"]
    then, now = fits.unpack([stored["results"]["correct"], again["results"]["correct"]], rows)
    assert np.sum(then != now) <= 2  # another processor may round a tie the other way
