"""Probabilities and class weights, for every classifier; and TF-IDF, which has no embeddings."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import RidgeClassifier
from sklearn.svm import LinearSVC

import lib
from lib.classifiers import neural


@pytest.fixture(params=["BiESNClassifier", "BiESNEnsemble", "BiESNAttentionClassifier", "BiGRUClassifier", "tfidf"])
def any_model(request, make):
    return lib.TfidfClassifier() if request.param == "tfidf" else make(request.param)


@pytest.mark.parametrize("two", [False, True])
def test_probabilities_sum_to_one_agree_with_predict_and_are_saved(any_model, toy, two, tmp_path):
    labels = (toy.label == "metal").astype(int) if two else toy.label
    any_model.set_params(class_weight={labels[0]: 2}).fit(toy.text, labels).save(tmp_path)
    texts = [*toy.text[:20], "", "iron rain"]
    chances, loaded = any_model.predict_proba(texts), lib.load_model(tmp_path)
    assert np.allclose(chances.sum(1), 1) and (chances > 0).all()
    assert list(any_model.classes_[chances.argmax(1)]) == list(any_model.predict(texts))
    assert np.allclose(loaded.predict_proba(texts), chances, atol=1e-5) and loaded.class_weight == {labels[0]: 2}
    assert any_model.predict_proba([]).shape == (0, len(any_model.classes_))


def test_a_weight_turns_an_ambiguous_text_to_the_rare_class(any_model):
    """ "rain" is rare 20 times and common 40 times. Balanced, the rare class counts nine times as much."""
    texts, labels = ["rain"] * 60 + ["iron"] * 140, ["rare"] * 20 + ["common"] * 180
    assert clone(any_model).fit(texts, labels).predict(["rain"]) == ["common"]
    for weight in ("balanced", {"rare": 9}):
        weighted = clone(any_model).set_params(class_weight=weight).fit(texts, labels)
        assert list(weighted.predict(["rain", "iron"])) == ["rare", "common"]


@pytest.mark.parametrize("weight", ["balanced", {"fruit": 4, "metal": 0.5}])
@pytest.mark.parametrize("units", [5, 200], ids=["primal", "dual"])
def test_a_weighted_ridge_is_scikit_learns(make, toy, weight, units):
    rows = toy.drop(toy.index[toy.label == "fruit"][10:])
    model = make(hidden_size=units, ridge=3.0, standardize=False, class_weight=weight).fit(rows.text, rows.label)
    features = model.transform(rows.text).astype(float)
    theirs = RidgeClassifier(3.0, class_weight=weight).fit(features, rows.label)
    assert np.allclose(model.decision_function(rows.text), theirs.decision_function(features), atol=1e-3)


@pytest.mark.parametrize("ridge", ["auto", 30.0])
def test_a_ridge_is_about_as_sure_as_it_is_right(make, ridge):
    """The cue gives the label 80% of the time, and there are enough features to fit the noise."""
    rng = np.random.default_rng(0)
    cues = rng.integers(2, size=1500)
    texts = [f"{['iron', 'rain'][cue]} w{rng.integers(9999)} w{rng.integers(9999)}" for cue in cues]
    labels = np.where(rng.random(1500) < 0.8, cues, 1 - cues)
    model = make(hidden_size=200, ridge=ridge).fit(texts[:500], labels[:500])
    assert abs(model.predict_proba(texts[500:]).max(1).mean() - model.score(texts[500:], labels[500:])) < 0.05


def test_a_weight_for_a_misspelt_label_is_refused(any_model, toy):
    for weight, cause in [
        ({"Fruit": 2}, "'Fruit', which is not a label"),
        ({"fruit": -1}, "at least 0"),
        ("even", "None"),
    ]:
        with pytest.raises(ValueError, match=cause):
            any_model.set_params(class_weight=weight).fit(toy.text, toy.label)


def test_tfidf_is_scikit_learns_and_takes_pairs(toy):
    counts = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+").fit_transform(toy.text)
    theirs = LinearSVC(C=0.5).fit(counts, toy.label).decision_function(counts)
    ours = lib.TfidfClassifier(C=0.5).fit(toy.text, toy.label)
    assert np.allclose(ours.decision_function(toy.text), theirs, atol=0.03)
    words = np.random.default_rng(0).choice(list("abcd"), (300, 2))
    same = words[:, 0] == words[:, 1]  # no sum of one score for each side can tell this
    assert lib.TfidfClassifier().fit(pd.DataFrame(words), same).score(words, same) == 1
    with pytest.raises(ValueError, match="Every text is empty"):
        ours.fit(["", " "], [0, 1])


def test_tfidf_reads_unspaced_scripts_and_either_form_of_an_accent():
    model = lib.TfidfClassifier().fit(["今天下雨了", "我喜欢苹果", "pâté", "pate"], ["rain", "fruit", "meat", "head"])
    assert list(model.predict(["明天下雨", "苹果很甜", "pa\u0302te\u0301"])) == ["rain", "fruit", "meat"]


def test_character_tfidf_survives_a_typing_slip(toy):
    model = lib.TfidfClassifier(terms="characters", C=1).fit(toy.text, toy.label)
    assert list(model.predict(["applle", "IRONS", "snowy"])) == ["fruit", "metal", "weather"]
    with pytest.raises(ValueError, match="'words', 'characters'"):
        model.set_params(terms="char").fit(toy.text, toy.label)


def test_the_default_reads_all_of_a_long_text(make, toy, tmp_path):
    long = "old " * 150 + toy.text + " new" * 150
    assert make().fit(toy.text, toy.label).pooling_ == "final"
    make().fit(long[:120], toy.label[:120]).save(tmp_path)
    assert (loaded := lib.load_model(tmp_path)).pooling_ == "mean" and loaded.score(long[120:], toy.label[120:]) > 0.9


def test_one_long_text_does_not_pad_a_whole_batch():
    lengths = np.array([10] * 99 + [30_000])
    batches = neural._shuffled_batches(lengths, 64, np.random.default_rng(0), neural.MOST_TOKENS)
    assert sorted(np.concatenate(batches)) == list(range(100))
    assert max(len(rows) * lengths[rows].max() for rows in batches) == 30_000


def test_the_steps_of_a_gru_epoch_grow_in_proportion_to_the_length_of_the_texts():
    def steps(length):
        lengths, most = np.full(60, length), lib.BiGRUClassifier._MOST_ALIKE
        return length * len(neural._shuffled_batches(lengths, 64, np.random.default_rng(0), most))

    assert [steps(length) for length in (200, 1000, 2000)] == [200, 1000, 2000]


CALIBRATED = [
    ("BiESNClassifier", {}),
    ("BiESNClassifier", {"ridge": 30.0}),
    ("FrozenClassifier", {}),
    ("FrozenClassifier", {"encoder": [lib.MeanEncoder(), lib.NGramEncoder()]}),
    ("AutoClassifier", {}),
    ("TfidfClassifier", {}),
]


@pytest.mark.parametrize("ending", ["", " {}"], ids=["repeated", "reworded"])
@pytest.mark.parametrize(("kind", "settings"), CALIBRATED)
def test_copies_do_not_make_a_model_sure_of_noise(make, kind, settings, ending):
    """The labels are random, so on new texts an honest model is near one half."""
    letters = np.random.default_rng(0).choice(list("abcdefgh"), (600, 10, 2))
    texts = [" ".join(map("".join, words)) for words in letters]
    copies = [text + ending.format(word) for word in ("so", "yes", "now", "too") for text in texts[:500]]
    model = make(kind, **settings).fit(copies, [0, 1] * 1000)
    assert model._probabilities([texts[500:]]).max(1).mean() < 0.6
