import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, f1_score

import lib
from lib.evaluation.intervals import Estimate, adjusted_mean
from lib.evaluation.splits import fold_numbers
from lib.own_data import comparison
from lib.own_data.conclusion import conclude, recommend
from lib.progress import Stopped, watched_by
from lib.text import embeddings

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
    assert list(accuracy.index) == NAMES and accuracy[:3].max() < 75 and accuracy[3:].min() > 95
    assert found.recommended == "esn" and found.conclusion.startswith("Use Bi-ESN")
    assert found.gap("Bi-ESN", "TF-IDF + SVM").mean == pytest.approx(accuracy.iloc[3] - accuracy.iloc[1])


def test_no_scored_text_is_fitted_on_and_a_small_table_is_scored_whole(toy, monkeypatch):
    seen, fit = [], comparison.quick_fit
    monkeypatch.setattr(comparison, "quick_fit", lambda rows, *a, **k: seen.append(rows) or fit(rows, *a, **k))
    shouted = toy.assign(text=toy.text.str.upper())
    table = pd.concat([toy, shouted, shouted[:9].assign(label="other")])
    found = lib.Comparison(table, models=["tfidf"]).run()
    distinct = len(toy.drop_duplicates()) + toy.text[:9].nunique()
    assert len(found.predictions) == distinct and f"{len(table) - distinct} repeated rows" in found.protocol
    for fitted in seen:
        scored = found.predictions.drop(fitted.index)
        assert len(scored) and not set(fitted.text.str.lower()) & set(scored.text.str.lower())


def test_balanced_scores_are_scikit_learns(toy):
    noisy = toy.assign(label=toy.label.where(np.arange(len(toy)) % 3 == 0, "metal").where(toy.index % 7 > 0, "odd"))
    found = lib.Comparison(noisy, models=["mean"], balanced=True, embeddings="random").run()
    pair, row = found.predictions[["label", "Mean embedding"]].to_numpy().T, found.scores.loc["Mean embedding"]
    assert row.accuracy == pytest.approx(100 * balanced_accuracy_score(*pair))
    assert row.f1 == pytest.approx(100 * f1_score(*pair, average="macro"))


def test_a_stray_label_is_not_balanced_as_a_class(toy):
    table = pd.concat([toy, pd.DataFrame({"text": ["new new iron zinc"], "label": "meatl"})])
    found = lib.Comparison(table, models=["tfidf"], balanced=True).run()
    assert "left out: 'meatl'" in found.protocol and found.scores.accuracy.iloc[1] == 100
    assert lib.quick_fit(table, "tfidf", balanced=True).class_weight["meatl"] == 1


def test_a_balanced_interval_covers_the_truth_when_a_class_is_rare():
    rng, weights = np.random.default_rng(0), np.repeat([1 / 500, 1 / 5], [500, 5])
    draws = rng.random((500, 505)) < np.repeat([0.95, 0.75], [500, 5])
    found = [adjusted_mean(right.astype(float), weights, (0, 0, 1, 1)) for right in draws]
    assert np.mean([low <= 85 <= high for _, low, high in found]) > 0.92


@pytest.mark.parametrize("model", ["tfidf", "esn"])
def test_repeats_do_not_make_a_model_sure_of_noise(model):
    words = np.random.default_rng(0).integers(60, size=(300, 4)).astype(str)
    table = pd.DataFrame({"text": list(map(" ".join, words)), "label": [0, 1] * 150})
    fitted = lib.quick_fit(pd.concat([table[:200]] * 3), model, embeddings="random")
    assert fitted.predict_proba(table.text[200:]).max(1).mean() < 0.6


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
        embeddings, "_contextual", lambda name, _: asked.append(name) or embeddings.load_embeddings("random")
    )
    rows = toy.drop_duplicates()
    found = lib.Comparison(rows[:90], rows[90:], models=["mean"], pretrained="some/bert", embeddings="random").run()
    assert set(asked) == {"contextual:some/bert"} and found.names[-1] == "Pretrained encoder"
    assert ["contextual:" in settings for settings in found.scores.settings] == [False, False, True]
    assert "multilingual" in lib.Comparison(toy, pretrained=True, embeddings="multilingual").embeddings_of("pretrained")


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
    model = lib.quick_fit(buried[:120], embeddings="random")
    assert model.score(buried.text[120:], buried.label[120:]) > 0.95 and model.hidden_size == 2000


@pytest.mark.parametrize("model", ["tfidf", "mean", "esn", "auto", "attention"])
def test_quick_fit_takes_pairs_and_a_class_of_one(toy, model):
    pairs = pd.DataFrame({"premise": "so", "hypothesis": [*toy.text, "lone"], "label": [*toy.label, "lone"]})
    fitted = lib.quick_fit(pairs, model, embeddings="random")
    assert list(fitted.predict([("so", "old zinc"), ("so", "the snow")])) == ["metal", "weather"]
