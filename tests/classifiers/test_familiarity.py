"""A text unlike any in training gets the probability of a guess."""

import copy
import pickle
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import lib
from lib.classifiers import familiarity
from lib.classifiers.familiarity import Familiarity

STRANGE = ["我的卡丢了", "kartu saya hilang", "Где моя карта", "asdf qwer", "😀😀", "12345", "???", " ", ""]
OWN = {
    "zh": (["我的", "他的", "新的", "那个"], ["卡", "手机", "钱包", "密码"], ["丢了", "坏了", "找到了"], ""),
    "id": (["kartu", "dompet", "ponsel", "sandi"], ["saya", "kami", "baru", "itu"], ["hilang", "rusak", "ada"], " "),
}


def test_every_classifier_doubts_strange_texts_and_keeps_its_labels(model, toy, tmp_path):
    texts = ["some old iron", "THE RAIN!", *STRANGE]
    model.fit(toy.text, toy.label).save(tmp_path)
    for each in (model, lib.load_model(tmp_path)):
        chances = each.predict_proba(texts)
        assert each.is_familiar(texts).tolist() == [True, True] + [False] * len(STRANGE)
        assert np.allclose(chances[2:], 1 / 3, atol=1e-3) and np.allclose(chances.sum(1), 1)
        assert np.array_equal(chances[:2], each._probabilities([texts])[:2])
        assert list(each.classes_[chances.argmax(1)]) == list(each.predict(texts))


def test_either_text_makes_a_pair_unfamiliar(toy):
    model = lib.TfidfClassifier(C=1).fit(np.c_[toy.text, toy.text], toy.label)
    pairs = list(product(["old zinc", "kartu saya"], repeat=2))
    assert model.is_familiar(pairs).tolist() == [True, False, False, False]


@pytest.mark.parametrize("language", OWN)
def test_a_model_knows_its_own_language_and_not_english(language):
    *parts, space = OWN[language]
    texts = [space.join(words) for words in product(*parts)]
    known = Familiarity([text for row, text in enumerate(texts) if row % 5])
    assert known.trust(texts[::5]).all() and not known.trust(["I lost my card"]).any()


def test_trust_rises_between_two_bars_that_the_other_texts_set():
    # Of the five runs in " abcdefg ", " abcd" and "abcde" are in the other text too. A repeat is no other text.
    known = Familiarity(["abcdefg", "abcdexy", "abcdefg"])
    upper = 0.5 * 2 / 5 * np.log(2)
    score = np.log(3) / 10  # of the ten runs in " abcdzyxwvuts ", one is known, from two texts
    assert known.trust(["abcdzyxwvuts"]) == pytest.approx((score - upper / 2) / (upper / 2), rel=1e-5)


def test_a_model_with_some_strange_training_texts_keeps_some_trust_in_others(toy, tmp_path):
    usual = [f"{text} {number}" for number in range(10) for text in toy.text]
    texts = [*usual, "qwerty"]
    least = 100 / len(set(texts))
    assert least < 0.4 and Familiarity(usual).trust(["zxcvb"], lenient=True) == 0
    assert Familiarity([*toy.text, "qwerty"]).trust(["zxcvb"], lenient=True) == 0.4
    lib.TfidfClassifier(C=1).fit(texts, [*toy.label] * 10 + ["metal"]).save(tmp_path)
    model = lib.load_model(tmp_path)
    expected = least * model._probabilities([["zxcvb"]]) + (1 - least) / 3
    assert np.allclose(model.predict_proba(["zxcvb"]), expected) and not model.is_familiar(["zxcvb"])


def test_common_words_make_up_for_a_rare_name(real):
    trec = real("trec")
    known = Familiarity(list(trec.train.text))
    assert known.trust(list(trec.test.text)).min() > 0.9
    assert known.trust(["Wer hat das Telefon erfunden?", "Où est la gare la plus proche ?"]).max() < 0.1


def test_keywords_that_share_nothing_raise_no_alarm_and_nor_do_emoji(toy):
    assert Familiarity(["apple", "zinc", "rain", "snowfall", "snowman"]).trust(["iron", "pear"]).min() == 1
    assert Familiarity(list(toy.text)).trust(["old rain 😭😭😭😭😭"]) == 1


def test_a_copy_holds_no_training_text(toy):
    known = Familiarity(list(toy.text))
    assert max(toy.text, key=len).encode() not in pickle.dumps(known)
    assert copy.deepcopy(known).trust(["some old", "qwerty"]).tolist() == [1, 0]


def test_blocks_and_the_limit_on_what_is_learnt_change_no_answer(toy, monkeypatch):
    monkeypatch.setattr(familiarity, "BLOCK", 2)
    monkeypatch.setattr(familiarity, "MOST", 1000)
    known = Familiarity(list(toy.text))
    assert known.trust([]).shape == (0,)
    assert known.trust(["some old", "", "qwerty", "some new", "here"]).tolist() == [1, 0, 0, 1, 1]


def test_an_earlier_format_cannot_tell():
    old = lib.load_model(Path(__file__).parents[1] / "fixtures" / "model-2" / "tfidf-pairs")
    assert old.familiarity_ == [] and old.is_familiar([("我的卡丢了", "")]).all()


@pytest.mark.parametrize("rows", [200, None])
def test_false_alarms_are_rare_on_a_real_corpus(real, rows):
    data = real("banking77")
    known = Familiarity(list(data.train.text.sample(frac=1, random_state=0)[:rows]))
    assert known.trust(list(data.validation.text)).mean() > 0.99 and not known.trust(STRANGE[:5]).any()
