"""After the score: classes, mistakes, abstaining, and the words that moved a prediction."""

import numpy as np
import pandas as pd
import pytest

import lib
from lib.evaluation.explanation import strongest_words, word_effects
from lib.own_data.predictions import predictions
from lib.own_data.review import Review


@pytest.fixture(scope="module")
def model(toy):
    return lib.TfidfClassifier(C=1).fit(toy.text, toy.label)


def test_the_tables_count_what_happened(model):
    """The cue decides each prediction: metal four times and weather once. Two of the metals are wrong."""
    texts = ["old iron", "the zinc", "new iron", "some old zinc here", "the rain"]
    held = pd.DataFrame({"text": texts, "label": ["metal", "metal", "weather", "weather", "weather"]})
    review = Review("Mine", [(model, held[:3]), (model, held[3:])])
    assert review.classes.round().to_numpy().tolist() == [["weather", 3, 100, 33, 50], ["metal", 2, 50, 100, 67]]
    assert review.confusions.round().to_numpy().tolist() == [["weather", "metal", 2, 67]]
    mistakes = review.mistakes
    assert mistakes.probability.is_monotonic_decreasing
    assert dict(zip(mistakes.text, mistakes.words.str[:4], strict=True)) == {texts[2]: "iron", texts[3]: "zinc"}
    assert list(Review("Mine", [(model, held[:2])]).described()) == [
        "Scores by class, the weakest first",
        "If it abstains below a threshold",
    ]


def test_each_threshold_buys_what_predict_then_gives(model):
    texts = ["old iron", "iron rain", "snow pear zinc", "apple iron here", "the rain", "kartu saya hilang", ""]
    held = pd.DataFrame({"text": texts, "label": ["metal", "fruit", "fruit", "fruit", "weather", "metal", "metal"]})
    thresholds = Review("Mine", [(model, held)]).thresholds
    assert thresholds.rows[0] == 5 and thresholds.rows.nunique() > 1
    for row in thresholds.itertuples():
        answers = predictions(model, texts, abstain_below=row.threshold)
        given = answers.prediction.dropna()
        assert (row.coverage, row.accuracy) == pytest.approx(
            (100 * len(given) / 7, 100 * (given == held.label[given.index]).mean())
        )
        assert answers.abstained[5:].tolist() == ["unfamiliar", "no text"]
    with pytest.raises(ValueError, match="abstain_below must be a number"):
        predictions(model, texts, abstain_below=80)


def test_an_effect_is_the_fall_in_probability(model):
    whole, *rest = model.predict_proba(["some old iron", "old iron", "some iron", "some old"])[:, 1]
    effects = word_effects(model, "some old iron")
    assert effects.words.tolist() == ["some", "old", "iron"] and np.allclose(effects.effect, whole - np.array(rest))
    assert word_effects(model, "").empty and strongest_words(model, " ") == ""


def test_pairs_and_unspaced_text(toy):
    paired = lib.MeanEmbeddingClassifier(embeddings="random").fit([("so", text) for text in toy.text], toy.label)
    effects = word_effects(paired, ("so", "old zinc"))
    assert effects.side.tolist() == [0, 1, 1] and effects.words[effects.effect.idxmax()] == "zinc"
    chinese = lib.TfidfClassifier(C=1).fit(["今天雨", "今天雪"], ["rain", "snow"])
    assert strongest_words(chinese, "今天雪").startswith("雪")


def test_a_word_is_found_in_a_long_text_in_few_tries(model, monkeypatch):
    tried, probabilities = [], model._probabilities
    monkeypatch.setattr(model, "_probabilities", lambda columns: tried.extend(columns[0]) or probabilities(columns))
    text = " ".join([*(f"w{n}" for n in range(700)), "zinc", *(f"w{n}" for n in range(700))])
    effects = word_effects(model, text)
    assert effects.words[effects.effect.idxmax()] == "zinc" and " ".join(effects.words) == text
    assert len(tried) <= 1 + 40 + 39 + 39  # passages of 36 words, of 3, and single words
