import numpy as np
import pytest

import lib
from lib.bench.factors import label_of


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
    assert np.allclose(again.decision_function(toy.text), model.decision_function(toy.text), atol=1e-3)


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


def test_the_bench_tells_the_two_tf_idfs_apart():
    labels = [label_of(lib.TfidfClassifier(terms=terms)) for terms in ("words", "characters")]
    assert labels == ["TF-IDF + SVM", "Character TF-IDF"]


def test_a_script_that_the_table_lacks_is_still_searched(make, real):
    real("minilm")
    khmer = str.maketrans("abcdefghinosu", "កខគឃងចឆជឈញដឋឌ")
    texts, labels = spelled(120, 0)
    model = make("AutoClassifier", embeddings="minilm").fit([text.translate(khmer) for text in texts], labels)
    assert model.model_.readout_.held_out_accuracy > 0.9


def test_a_text_far_shorter_than_any_in_training_is_trusted_less(make, toy, tmp_path):
    texts, table = ["iron", " ".join(["iron"] * 30)], toy.assign(text=toy.text + " a" * 20)
    make("AutoClassifier", reservoir=False, ngrams=False, maximum=False).fit(table.text, table.label).save(tmp_path)
    model = lib.load_model(tmp_path)
    scores, chances = model.decision_function(texts), np.log(model._probabilities([texts]))
    short, long = chances - chances[:, :1]
    assert np.allclose(*scores, atol=1e-3)  # the same mean vector
    assert np.allclose(short, long * 5 / (table.text.str.len().quantile(0.05) + 1), atol=1e-2)
