import tracemalloc

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import RidgeClassifier

import lib
from lib.classifiers import frozen
from lib.classifiers.inputs import EmbeddedOnce
from lib.reservoirs.weights import TOPOLOGIES
from lib.text import load_embeddings


@pytest.mark.parametrize("two_classes", [False, True])
def test_the_readout_is_scikit_learns_ridge_classifier(make, toy, two_classes):
    labels = toy.label == "fruit" if two_classes else toy.label
    model = make(ridge=2.0, standardize=False).fit(toy.text, labels)
    features = model.transform(toy.text)
    expected = RidgeClassifier(2.0).fit(features, labels).decision_function(features)
    assert np.allclose(model.decision_function(toy.text), expected, atol=1e-3)


def test_auto_encodes_once(make, toy, monkeypatch):
    encode, calls = lib.BiESNClassifier._features, []
    monkeypatch.setattr(lib.BiESNClassifier, "_features", lambda *arguments: calls.append(1) or encode(*arguments))
    assert make().fit(toy.text, toy.label).ridge_ > 0
    assert len(calls) == 1


@pytest.mark.parametrize("streamed", [False, True])
def test_repeating_every_text_gives_the_same_model(make, toy, monkeypatch, streamed):
    monkeypatch.setattr(frozen, "STREAM_ABOVE", 0 if streamed else np.inf)
    once = toy.assign(text=[f"w{row} {text} v{row}" for row, text in enumerate(toy.text)])  # no near copies
    single, triple = (make(hidden_size=40).fit(t.text, t.label) for t in (once, pd.concat([once] * 3)))
    assert triple.ridge_ == pytest.approx(3 * single.ridge_, rel=1e-3)
    assert np.allclose(triple.decision_function(toy.text), single.decision_function(toy.text), atol=1e-3)


def test_the_directions_share_nothing(make, toy):
    pairs = {
        "hidden_size": (5, 9),
        "spectral_radius": [0.5, 2],
        "leak_rate": (0.3, "spread"),
        "topology": ("ring", "dense"),
    }
    forward, backward = make(**pairs).fit(toy.text, toy.label).reservoirs_.values()
    assert (forward.size, forward.spectral_radius, forward.wiring.sources.shape, len(set(forward.leak))) == (
        5,
        0.5,
        (5, 1),
        1,
    )
    assert (backward.size, backward.spectral_radius, backward.wiring.sources, len(set(backward.leak))) == (
        9,
        2,
        None,
        9,
    )
    assert not np.allclose(forward.input_weights, backward.input_weights[:5])


def test_one_direction_is_half_of_both(make, toy):
    both, *halves = (make(direction=d).fit_transform(toy.text, toy.label) for d in ("both", "forward", "backward"))
    assert np.array_equal(both, np.hstack(halves))


@pytest.mark.parametrize("topology", TOPOLOGIES)
@pytest.mark.parametrize("radius", [0, 1, 5])
def test_any_radius_gives_finite_scores(make, toy, radius, topology):
    model = make(spectral_radius=radius, topology=topology).fit(toy.text, toy.label)
    assert np.isfinite(model.decision_function(["rain " * 300])).all()


@pytest.mark.parametrize(
    "setting", [{"leak_rate": 0}, {"leak_rate": 1.5}, {"hidden_size": 2.5}, {"hidden_size": (1, 2, 3)}, {"ridge": 0}]
)
def test_impossible_settings(make, setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must be"):
        make(**setting).fit(["a", "b"], [0, 1])


def test_too_large_is_refused_before_anything_is_allocated(make, toy, monkeypatch):
    monkeypatch.setattr("lib.support.checks.available_memory", lambda: 200e6)
    tracemalloc.start()
    with pytest.raises(MemoryError, match=r"200,000 features.*smaller size"):
        make(hidden_size=100_000).fit(toy.text, toy.label)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5e6


@pytest.mark.parametrize("product", [False, True])
def test_streaming_gives_the_same_model(make, toy, monkeypatch, product):
    pairs, model = np.c_[toy.text[::-1], toy.text], make(hidden_size=6, ridge=3.0, pair_product=product)
    expected = model.fit(pairs, toy.label).decision_function(pairs)
    assert model.transform(pairs).shape[1] == 12 * (4 if product else 3)
    monkeypatch.setattr(frozen, "STREAM_ABOVE", 0)
    monkeypatch.setattr(frozen, "BLOCK", 50)
    monkeypatch.setitem(frozen.READOUTS, "ridge", None)
    assert np.allclose(model.fit(pairs, toy.label).decision_function(pairs), expected, atol=1e-3)


def test_reused_texts_give_the_same_model_on_each_table(make, toy):
    texts = EmbeddedOnce(toy.text)
    for scaled in (True, True, False):
        found, expected = (make(scale_embeddings=scaled).fit_transform(X, toy.label) for X in (texts, toy.text))
        assert np.array_equal(found, expected)


def test_an_ensemble_averages_independent_bi_esns(make, toy):
    ensemble = make("BiESNEnsemble").fit(toy.text, toy.label)
    singles = [make(hidden_size=40, random_state=member.random_state) for member in ensemble.members_]
    scores = [single.fit(toy.text, toy.label).decision_function(toy.text) for single in singles]
    assert len(scores) == 3 and not np.allclose(scores[0], scores[1])
    assert np.allclose(ensemble.decision_function(toy.text), np.mean(scores, axis=0), atol=1e-6)


def test_the_controls_compute_what_they_say(make, toy):
    vectors = load_embeddings("random").embed(["old old iron"])[0]
    mean, borep, lstm = (
        make(f"{kind}Classifier").fit(toy.text, toy.label)
        for kind in ("MeanEmbedding", "RandomProjection", "RandomLSTM")
    )
    assert np.allclose(mean.transform(["old old iron"]), vectors.mean(0), atol=1e-6)
    W = borep.encoders_["network.W"].weights["weight"]
    assert np.abs(W).max() == pytest.approx(300**-0.5, rel=0.01)
    assert np.allclose(borep.transform(["old old iron"]), (8 * vectors @ W.T).max(0), atol=1e-5)
    ahead, behind, u = torch.nn.LSTM(300, 30), torch.nn.LSTM(300, 30), torch.from_numpy(8 * vectors)
    for layer, drawn in zip((ahead, behind), lstm.encoders_.values(), strict=True):
        layer.load_state_dict({name: torch.from_numpy(array) for name, array in drawn.weights.items()})
    with torch.no_grad():
        expected = torch.cat([ahead(u)[0].amax(0), behind(u.flip(0))[0].amax(0)])
    assert np.allclose(lstm.transform(["old old iron"]), expected, atol=1e-5)


@pytest.mark.parametrize("task", ["trec", "sms", "snli"])
@pytest.mark.parametrize("kind", ["bi-esn", "ensemble", "attention", "gru"])
def test_presets_fit_and_warn_on_another_table(toy, kind, task):
    assert lib.paper_preset(kind, task).embeddings == "fasttext"
    quick = {"max_epochs": 1} if kind in ("attention", "gru") else {}
    with pytest.warns(UserWarning, match="unscaled fastText"):
        model = lib.paper_preset(kind, task, embeddings="random", hidden_size=5, **quick)
    assert np.isfinite(model.fit(toy.text, toy.label).decision_function(["iron"])).all()


def test_on_real_trec_the_reservoir_beats_the_mean_of_its_inputs(real):
    trec, _ = real("trec"), real("minilm")
    scores = pd.Series(
        model.fit(trec.train.text, trec.train.label).score(trec.validation.text, trec.validation.label)
        for model in (lib.BiESNClassifier(), lib.MeanEmbeddingClassifier())
    )
    assert scores[0] > scores[1] + 0.04


def test_an_ensemble_shows_its_members_side_by_side(make, toy):
    ensemble = make("BiESNEnsemble").fit(toy.text, toy.label)
    assert np.array_equal(ensemble.transform(toy.text)[:, 80:160], ensemble.members_[1].transform(toy.text))
    assert ensemble.pooling_ == "final" and ensemble.ridge_ == np.median([m.ridge_ for m in ensemble.members_])
    assert [reservoir.size for reservoir in ensemble.reservoirs_.values()] == [40] * 6
    assert np.array_equal(ensemble.states("old iron")[:, 80:160], ensemble.members_[1].states("old iron"))


def test_a_bi_esn_is_a_frozen_classifier_of_two_reservoirs(make, toy):
    spelt_out = lib.FrozenClassifier(lib.ReservoirEncoder(60), direction="both", pooling="final", embeddings="random")
    scores = [model.fit(toy.text, toy.label).decision_function(toy.text) for model in (make(), spelt_out)]
    assert isinstance(make(), lib.FrozenClassifier) and np.array_equal(*scores)
