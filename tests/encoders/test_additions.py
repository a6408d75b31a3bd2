"""The encoders that supply what a pooled reservoir lacks."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfVectorizer

import lib
from lib.text import terms

TEXTS = ["The old  iron, the old rain", "", "rain\train! Café", "a", "雪はどこ café", "old iron"]


def frozen(encoder, **settings):
    return lib.FrozenClassifier(encoder, **{"embeddings": "random"} | settings)


def words_and_pairs(text):
    words = terms.split_words(text.lower())
    return [*words, *zip([None, *words], words, strict=False)]


def runs(text):
    padded = [f" {word} " for word in terms.split_words(text.lower())]
    return [word[start : start + n] for word in padded for n in range(2, 6) for start in range(len(word) - n + 1)]


@pytest.mark.parametrize(("kind", "cut"), [("words", words_and_pairs), ("characters", runs)])
def test_n_grams_are_scikit_learns_tf_idf_in_another_order(kind, cut):
    ours = frozen(lib.NGramEncoder(kind)).fit(TEXTS, [0, 1] * 3).transform(TEXTS).toarray()
    theirs = TfidfVectorizer(analyzer=lambda text: map(repr, cut(text)), sublinear_tf=True).fit_transform(TEXTS)
    assert ours.shape == theirs.shape and np.allclose(ours @ ours.T, (theirs @ theirs.T).toarray(), atol=1e-6)


@given(st.lists(st.text("ab .\né雪", max_size=12), max_size=4))
def test_counting_many_texts_at_once_is_counting_each(texts):
    for count, cut in ((terms.count_words, words_and_pairs), (terms.count_characters, runs)):
        for row, text in zip(count(texts)[0].toarray(), texts, strict=True):
            assert sorted(row[row > 0]) == sorted(Counter(cut(text)).values())


def test_an_unknown_word_weakens_the_known_ones_and_only_the_commonest_terms_are_kept():
    model = frozen(lib.NGramEncoder(most_terms=1)).fit(["x a", "y a", "a"], [0, 1, 1])
    # "a" is in all three, so its idf is 1. Each other term counts as if one text had it: 1 + log(4 / 2).
    other = 1 + np.log(2)
    expected = [(1 + other**2) ** -0.5, (1 + 3 * other**2) ** -0.5, 0]
    assert model.transform(["a", "a new", "x"]).toarray().ravel() == pytest.approx(expected)


def test_a_pairs_n_grams_are_those_that_the_other_text_lacks():
    model = frozen(lib.NGramEncoder()).fit([("a b", "a c"), ("a", "a")], [0, 1])
    first, second = np.hsplit(model.transform([("a b", "a b"), ("a b", "a"), ("a", "a c")]).toarray(), 2)
    assert (first > 0).sum(1).tolist() == [0, 2, 0] and (second > 0).sum(1).tolist() == [0, 0, 2]


def test_a_maximum_fades_and_its_ring_carries_the_word_before():
    encoder, weights = lib.MaximumEncoder(2, spectral_radius=0.5), {"W_in": np.eye(2), "k": np.array([0.5, 1])}
    # z is (4, -1), then (0 - 0.5, 0 + 2), then (0 + 1, 1 - 0.25).
    assert encoder.states(np.array([[4, -1], [0, 0], [0, 1]]), **weights).tolist() == [[4, 0], [2, 2], [1, 2]]


def test_a_word_is_aligned_by_a_softmax_of_its_cosines():
    shares, best = lib.AlignmentEncoder(sharpness=np.log(3)).align(np.array([[2.0, 0]]), np.array([[5.0, 0], [0, 1]]))
    assert shares[0] == pytest.approx([0.75, 0.25]) and best[0] == pytest.approx([1])


@pytest.mark.parametrize("pooling", ["mean", "max"])
def test_an_alignments_features_are_its_equation(monkeypatch, pooling):
    monkeypatch.setattr("lib.encoders.alignment.TOKENS_AT_ONCE", 4)
    pairs = [("a man sleeps", "a dog sleeps now"), ("", "a"), ("same words", "same words"), ("one", "two")]
    model = frozen(lib.AlignmentEncoder(16), pooling=pooling).fit(pairs, [0, 1, 0, 1])
    w, found = model.encoders_["forward"].weights, model.transform(pairs)

    def compared(text, other):
        U, V = model._table().embed([text, other])  # of length 1
        states = []
        for u in U:
            s, weights = max(V @ u), np.exp(10 * V @ u)
            change = np.maximum(u @ w["W_own"] + weights @ V / weights.sum() @ w["W_match"], 0)
            states.append([*(1 - s) * change, *np.exp(-(((s - w["centres"]) / 0.1) ** 2))])
        return getattr(np, pooling)(states, axis=0)

    for row in (0, 2, 3):
        assert np.allclose(found[row], [*compared(*pairs[row]), *compared(*pairs[row][::-1])], atol=1e-4)
    assert not found[1].any()


def test_only_alignment_tells_whether_a_word_never_seen_is_in_the_other_text():
    rng, rows = np.random.default_rng(0), []
    for number in range(200):
        words = [f"w{word}" for word in rng.integers(10**9, size=9)]
        rows.append((" ".join(words[:8]), words[rng.integers(8) if number % 2 else 8]))
    labels = np.arange(200) % 2

    def score(encoder):
        return frozen(encoder).fit(rows[:100], labels[:100]).score(rows[100:], labels[100:])

    assert score(lib.AlignmentEncoder(32)) == 1 and score(lib.ReservoirEncoder(32)) < 0.7


@pytest.mark.parametrize(
    ("encoder", "settings", "cause"),
    [
        (lib.AlignmentEncoder(), {}, "two columns"),
        (lib.NGramEncoder("letters"), {}, "terms must be"),
        (lib.MaximumEncoder(spectral_radius=1.5), {}, "spectral_radius"),
        ([lib.MeanEncoder()], {"shares": [1, 1]}, "one entry for each"),
        ([lib.MeanEncoder()], {"shares": [0]}, "at least one above 0"),
        ([lib.MeanEncoder()], {"shares": [-1]}, "shares"),
        ([lib.MeanEncoder()], {"pooling": ["mean", "max"]}, "one entry for each"),
    ],
)
def test_a_wrong_setting_names_its_cause(encoder, settings, cause):
    with pytest.raises(ValueError, match=cause):
        frozen(encoder, **settings).fit(["a", "b"], [0, 1])


def test_a_share_of_0_switches_an_encoder_off_and_leaves_the_others_draws(toy):
    def features(shares):
        return frozen([lib.MaximumEncoder(3), lib.MaximumEncoder(5)], shares=shares).fit_transform(toy.text, toy.label)

    assert np.array_equal(features([0, 1]), features([1, 1])[:, 3:])
