import numpy as np
import pytest

import lib
from lib.readouts import mixing


def spelled(count, seed):
    """Each word is new, and only its ending gives the class."""
    letters = np.random.default_rng(seed).choice(list("abcdefgh"), (count, 7))
    labels = ["ing", "ous"] * (count // 2)
    return ["".join(start) + ending for start, ending in zip(letters, labels, strict=True)], labels


def test_it_gives_most_to_the_part_that_the_task_needs(make):
    model = make("AutoClassifier").fit(*spelled(120, 0))
    assert max(model.shares_, key=model.shares_.get) == "characters" and model.score(*spelled(100, 1)) == 1
    assert model.choice_.startswith(f"It chose a {model.chosen_readout_} readout on characters")
    assert sum(model.shares_.values()) == pytest.approx(1)

    without = make("AutoClassifier", ngrams=False).fit(*spelled(120, 0))
    assert without.shares_["characters"] == without.shares_["words"] == 0 and without.score(*spelled(100, 1)) < 0.7


def test_its_choice_is_a_plain_frozen_classifier(make, toy):
    model = make("AutoClassifier").fit(toy.text, toy.label)
    again = lib.FrozenClassifier(**model.model_.get_params(deep=False)).fit(toy.text, toy.label)
    assert np.allclose(again.decision_function(toy.text), model.decision_function(toy.text), atol=1e-2)


def test_its_reservoirs_are_the_bi_esns(make, toy):
    alone = make("AutoClassifier", mean=False, ngrams=False, maximum=False, random_state=3)
    expected = make(random_state=3).fit_transform(toy.text, toy.label)
    assert np.array_equal(alone.fit_transform(toy.text, toy.label), expected)


def test_a_switch_that_cannot_read_these_texts_is_not_enough(make, toy):
    with pytest.raises(ValueError, match="switched off"):
        make("AutoClassifier", reservoir=False, mean=False, ngrams=False, maximum=False).fit(toy.text, toy.label)


@pytest.mark.parametrize("texts", [["a", "b"], ["a", ""], ["same"] * 14, ["!", "?"] * 20])
def test_tiny_and_repeated_tables_give_probabilities(make, texts):
    chances = make("AutoClassifier").fit(texts, [0, 1] * (len(texts) // 2)).predict_proba(texts)
    assert np.allclose(chances.sum(1), 1)


def test_a_script_that_the_table_lacks_is_still_searched(make, real):
    real("minilm")
    khmer = str.maketrans("abcdefghinosu", "កខគឃងចឆជឈញដឋឌ")
    texts, labels = spelled(120, 0)
    model = make("AutoClassifier", embeddings="minilm").fit([text.translate(khmer) for text in texts], labels)
    assert model.model_.readout_.sharpness != mixing.UNCALIBRATED  # which is what a fit with no search has
    texts, labels = spelled(60, 1)
    assert model.score([text.translate(khmer) for text in texts], labels) > 0.9


def test_a_text_far_shorter_than_any_in_training_is_trusted_less(make, toy, tmp_path):
    texts, table = ["iron", " ".join(["iron"] * 30)], toy.assign(text=toy.text + " a" * 20)
    make("AutoClassifier", reservoir=False, ngrams=False, maximum=False).fit(table.text, table.label).save(tmp_path)
    model = lib.load_model(tmp_path)
    scores, chances = model.decision_function(texts), np.log(model._probabilities([texts]))
    short, long = chances - chances[:, :1]
    assert np.allclose(*scores, atol=1e-3)  # the same mean vector
    assert np.allclose(short, long * 5 / (table.text.str.len().quantile(0.05) + 1), atol=1e-2)


def test_the_order_of_the_rows_changes_nothing(make, toy):
    noisy = toy.assign(label=toy.label.where(toy.index % 4 > 0, "metal"))
    tables = noisy, noisy.sort_values("label")
    assert np.array_equal(*(make("AutoClassifier").fit(t.text, t.label).predict_proba(toy.text) for t in tables))


def test_with_many_classes_it_searches_on_some_and_still_fits_all(make, monkeypatch):
    widths, descend = [], mixing.descend
    monkeypatch.setattr(mixing, "MOST_SCORES", 6 * 10 * 10)  # ten of the classes
    monkeypatch.setattr(mixing, "descend", lambda K, Y, *rest: widths.append(Y.shape[-1]) or descend(K, Y, *rest))
    texts, labels = [f"w{row} cue{row % 30} v{row}" for row in range(180)], np.arange(180) % 30
    model = make("AutoClassifier").fit(texts, labels)
    assert set(widths[:-1]) == {10} and widths[-1] == 30
    assert model.predict([f"new cue{label}" for label in range(30)]).tolist() == list(range(30))


def test_a_pair_too_long_to_align_is_refused(make, toy):
    long, pairs = ("old " * 5001, "new " * 5000), list(zip(toy.text[:30], toy.text[30:60], strict=True))
    with pytest.raises(ValueError, match="5,001 and 5,000 tokens"):
        make("AutoClassifier").fit([*pairs, long], toy.label[:31])
