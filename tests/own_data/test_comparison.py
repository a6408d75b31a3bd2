from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, f1_score

import lib
from lib.evaluation.intervals import Estimate, adjusted_mean
from lib.evaluation.splits import as_dataset, fold_numbers
from lib.own_data import comparison
from lib.own_data.conclusion import conclude, recommend
from lib.own_data.quick import untuned
from lib.progress import Stopped, watched_by
from lib.text import embeddings

TABLES = Path(__file__).parents[1] / "fixtures" / "tables"
NAMES = ["Majority class", "TF-IDF + SVM", "Mean embedding", "Bi-ESN", "Bi-GRU"]


@pytest.fixture
def ordered():
    """Each text has both cues, far apart, and the first gives the class: counting words cannot tell."""
    rng = np.random.default_rng(0)
    rows = []
    for first, last in [("iron", "rain"), ("rain", "iron")] * 100:
        a, b, c, d = rng.choice(["the", "a", "some", "old", "new", "here"], 4)
        rows.append((f"{a} {first} {b} {c} {last} {d}", first))
    return pd.DataFrame(rows, columns=["text", "label"]).drop_duplicates()


def test_order_needs_a_recurrent_encoder_but_not_a_trained_one(ordered):
    found = lib.Comparison(
        ordered[:140], ordered[140:], models=["tfidf", "mean", "esn", "gru"], embeddings="random"
    ).run()
    accuracy = found.scores.accuracy
    assert list(accuracy.index) == NAMES and accuracy[:3].max() < 75 and accuracy["Bi-ESN"] > 95
    assert found.recommended == "esn" and found.conclusion.startswith("Use Bi-ESN")
    assert found.gap("Bi-ESN", "TF-IDF + SVM").mean == pytest.approx(accuracy.iloc[3] - accuracy.iloc[1])


def test_no_scored_text_is_fitted_on_and_a_small_table_is_scored_whole(toy, monkeypatch):
    seen, fit = [], comparison.quick_fit
    monkeypatch.setattr(comparison, "quick_fit", lambda rows, *a, **k: seen.append(rows) or fit(rows, *a, **k))
    shouted = toy.assign(text=toy.text.str.upper())
    table = pd.concat([toy, shouted, shouted[:9].drop_duplicates().assign(label="other")])
    found = lib.Comparison(table, models=["tfidf"]).run()
    distinct = len(toy.drop_duplicates())  # "other" is outvoted
    assert len(found.predictions) == distinct and f"{len(table) - distinct} repeated rows" in found.protocol
    for fitted in seen:
        scored = found.predictions.drop(fitted.index, errors="ignore")
        assert len(scored) and not set(fitted.text.str.lower()) & set(scored.text.str.lower())


def test_balanced_scores_are_scikit_learns(toy):
    noisy = toy.assign(label=toy.label.where(np.arange(len(toy)) % 3 == 0, "metal").where(toy.index % 7 > 0, "odd"))
    noisy = noisy.drop_duplicates("text")
    found = lib.Comparison(noisy, models=["mean"], balanced=True, embeddings="random").run()
    pair, row = found.predictions[["label", "Mean embedding"]].to_numpy().T, found.scores.loc["Mean embedding"]
    assert row.accuracy == pytest.approx(100 * balanced_accuracy_score(*pair))
    assert row.f1 == pytest.approx(100 * f1_score(*pair, average="macro"))


def test_balanced_means_the_same_in_compare_and_fit_and_drops_no_class(toy):
    """A class of three rows is weighed as one of five, so it has 3/5 of the other class's total."""
    table = toy.drop_duplicates("text")[:43].assign(label=["rare"] * 3 + ["common"] * 40)
    weights = lib.quick_fit(table, "tfidf", balanced=True).class_weight
    assert 3 * weights["rare"] / (40 * weights["common"]) == pytest.approx(3 / 5)
    more = pd.concat([table, pd.DataFrame({"text": ["one more", "and another"], "label": "stray"})])
    scores = lib.Comparison(more, models=[], balanced=True).run().scores
    assert scores.accuracy["Majority class"] == pytest.approx(100 / (1 + 3 / 5 + 2 / 5))


def test_rewordings_with_random_labels_score_at_chance():
    table = pd.read_csv(TABLES / "near_duplicates.csv")  # 90 texts in four wordings, and three classes
    comparison = lib.Comparison(table, models=["tfidf"]).run()
    score = comparison.scores.loc["TF-IDF + SVM"]
    assert score.low < 100 / 3 < score.high and comparison.recommended is None
    assert score.high - score.low > 2 * 1.96 * 100 * np.sqrt(2 / 9 / 360) * 1.5  # there are not 360 tests
    assert "360 texts are near copies" in comparison.protocol
    data = as_dataset(table)
    model = lib.TfidfClassifier().fit(data.train.text, data.train.label)
    assert model.score(data.validation.text, data.validation.label) < 0.6 and data.train.attrs["copies"] == 360


def test_near_copies_of_training_texts_are_left_out_of_a_test_file(toy):
    words = [f"w{number}" for number in range(15)]
    test = pd.DataFrame({"text": [" ".join([*words, "today"]), "a pear in the garden"], "label": ["metal", "fruit"]})
    comparison = lib.Comparison(toy.assign(text=[" ".join(words), *toy.text[1:]]), test, models=[])
    assert comparison.predictions.text.tolist() == ["a pear in the garden"] and "1 test row" in comparison.protocol


@pytest.mark.parametrize("model", ["auto", "tfidf", "esn"])
def test_the_counts_decide_a_text_with_two_labels(toy, model):
    """Its own cue speaks for the label that it has once."""
    texts = [f"{word} iron" for word in ("some", "old", "new", "here", "the")]
    disputed = pd.DataFrame({"text": texts * 51, "label": ["metal"] * 5 + ["fruit"] * 250})
    table = pd.concat([toy[~toy.text.isin(texts)], disputed])
    fitted = lib.quick_fit(table, model, embeddings="random")
    assert (fitted.predict_proba(texts)[:, 0] > 0.8).all()
    splits = as_dataset(table)
    assert set(pd.concat([splits.before("test"), splits.test]).set_index("text").label[texts]) == {"fruit"}


def test_sorting_a_file_changes_neither_a_fit_nor_a_comparison(toy):
    noisy = toy[:60].assign(label=toy.label.where(toy.index % 4 > 0, "metal"))
    tables = noisy, noisy.sort_values(["label", "text"])
    fitted = (lib.quick_fit(table, "gru", embeddings="random") for table in tables)
    assert np.array_equal(*(model.decision_function(toy.text) for model in fitted))
    first, second = (lib.Comparison(table, models=["tfidf"]).run().predictions for table in tables)
    assert first.to_numpy().tolist() == second.to_numpy().tolist()


def test_the_default_model_reads_emoji_that_the_table_lacks(real):
    real("minilm")
    train, new = (pd.read_csv(TABLES / name) for name in ("emoji.csv", "emoji_new.csv"))
    assert lib.quick_fit(train).score(new.text, new.label) > 0.9


def test_a_balanced_interval_covers_the_truth_when_a_class_is_rare():
    rng, weights = np.random.default_rng(0), np.repeat([1 / 500, 1 / 5], [500, 5])
    draws = rng.random((500, 505)) < np.repeat([0.95, 0.75], [500, 5])
    found = [adjusted_mean(right.astype(float), weights, (0, 0, 1, 1)) for right in draws]
    assert np.mean([low <= 85 <= high for _, low, high in found]) > 0.92


def test_an_interrupted_comparison_goes_on(toy):
    def stop(label, *_):
        if label == "Mean embedding":
            raise Stopped

    found = lib.Comparison(toy, models=["mean", "tfidf"], embeddings="random")
    with watched_by(stop), pytest.raises(Stopped):
        found.run()
    assert list(found.scores.index) == NAMES[:2] and list(found.running()) == ["Mean embedding"]


def test_folds_share_out_each_class():
    table = pd.DataFrame({"text": map(str, range(60)), "label": ["a"] * 50 + ["b"] * 10})
    assert pd.crosstab(table.label, fold_numbers(table, 3)).to_numpy().tolist() == [[10] * 5, [2] * 5]


def test_the_intervals_are_the_published_ones():
    right = np.repeat([1.0, 0.0], [18, 2])
    margin = 196 * np.sqrt(20 / 24 * 4 / 24 / 24)  # Agresti and Coull: 20 of 24
    expected = 90, 2000 / 24 - margin, 2000 / 24 + margin
    assert adjusted_mean(right, np.ones(20), (0, 0, 1, 1)) == pytest.approx(expected)
    margin = 196 * np.sqrt((1 / 22 + 1 / 22) / 22)  # Bonett and Price, when two models never disagree
    assert adjusted_mean(0 * right, np.ones(20), (-1, 1)) == pytest.approx((0, -margin, margin))


@pytest.mark.parametrize(
    ("accuracies", "margin", "chosen", "words"),
    [
        ([50, 80, 80, 85, 90], 2, "Bi-GRU", "Training the encoder pays here"),
        ([50, 90, 80, 85, 85], 2, "TF-IDF + SVM", "does not pay here"),
        ([50, 90, 80, 85, 90.5], 2, "TF-IDF + SVM", "a gain of up to 2.5 points"),
        ([50, 70, 70, 80, 84], 9, "Bi-ESN", "its lead of +4.0 (-5.0 to +13.0) points may be luck"),
        ([50, 80, 80, 90, 90.5], 0.1, "Bi-GRU", "gains a little"),
        ([50, 52, 49, 51, 50], 5, None, "No model is clearly better"),
    ],
)
def test_the_conclusion_follows_the_intervals(accuracies, margin, chosen, words):
    scores = pd.DataFrame({"accuracy": accuracies, "seconds": 1.0}, NAMES)

    def gap(first, second):
        mean = scores.accuracy[first] - scores.accuracy[second]
        return Estimate(mean, mean - margin, mean + margin)

    text = conclude(scores, gap, pd.Series(["a"] * 9 + ["b"]), balanced=False)
    assert recommend(scores, gap) == chosen and words in text and "One class has 90%" in text


def test_the_verdict_is_against_the_best_untrained_model_and_never_the_pretrained_one():
    accuracies = {"Majority class": 50, "Bi-ESN": 80, "Frozen mix": 89, "Bi-GRU": 86, "Pretrained encoder": 95}
    scores = pd.DataFrame({"accuracy": accuracies, "seconds": 1.0})

    def gap(first, second):
        return Estimate(*(accuracies[first] - accuracies[second] + np.array([0, -1, 1])))

    text = conclude(scores, gap, pd.Series(["a", "b"]), balanced=False)
    assert "does not pay" in text and "Bi-GRU minus Frozen mix is -3.0" in text
    assert "Pretrained encoder minus Frozen mix is +6.0" in text and "does not count as untrained" in text
    text = conclude(scores.drop("Frozen mix"), gap, pd.Series(["a", "b"]), balanced=False)
    assert "pays here" in text and "Bi-GRU minus Bi-ESN is +6.0" in text and "Frozen mix was not compared" in text


def test_the_pretrained_row_alone_reads_the_transformer(toy, monkeypatch):
    asked = []
    monkeypatch.setattr(
        embeddings, "_contextual", lambda name, *_: asked.append(name) or embeddings.load_embeddings("random")
    )
    rows = toy.drop_duplicates()
    found = lib.Comparison(rows[:90], rows[90:], models=["mean"], pretrained="some/bert", embeddings="random").run()
    assert set(asked) == {"contextual:some/bert"} and found.names[-1] == "Pretrained encoder"
    assert ["contextual:" in settings for settings in found.scores.settings] == [False, False, True]
    assert "multilingual" in untuned("pretrained", "multilingual").embeddings


def test_a_table_in_another_language_is_named(toy, tmp_path):
    (path := tmp_path / "dutch.txt").write_text("ijzer 1 0\nregen 0 1\n")
    with pytest.warns(UserWarning, match="dutch.txt embeddings know the words of only 0%.*'multilingual'"):
        lib.quick_fit(toy, "mean", embeddings=path)
    assert lib.Comparison(toy, models=["mean"], embeddings=path).run().conclusion.count("only 0%") == 1


def test_bad_tables_name_their_cause(toy):
    for arguments, cause in [
        ((toy[:10],), "needs 20 different texts"),
        ((toy.assign(label="a"),), "two classes"),
        ((toy.rename(columns={"label": "y"}),), "DataFrame of text and label"),
        ((toy.assign(text=toy.text.where(toy.index != 4)),), "text at position 4"),
        ((toy, toy), "No test row"),
    ]:
        with pytest.raises(ValueError, match=cause):
            lib.Comparison(*arguments)


def test_the_search_finds_what_a_task_needs(toy):
    """Only a pooled reservoir still knows the middle of a text, and these are too short to pool by default."""
    buried = toy.assign(text=[f"{'old ' * 15}{text}{' new' * 15}" for text in toy.text])
    model = lib.quick_fit(buried[:120], "esn", embeddings="random")
    assert model.score(buried.text[120:], buried.label[120:]) > 0.95 and model.hidden_size == 2000


@pytest.mark.parametrize("model", ["tfidf", "mean", "esn", "auto", "attention"])
def test_quick_fit_takes_pairs_and_a_class_of_one(toy, model):
    pairs = pd.DataFrame({"premise": "so", "hypothesis": [*toy.text, "lone"], "label": [*toy.label, "lone"]})
    fitted = lib.quick_fit(pairs, model, embeddings="random")
    assert list(fitted.predict([("so", "old zinc"), ("so", "the snow")])) == ["metal", "weather"]
