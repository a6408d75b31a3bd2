import numpy as np
import pytest
import torch

import lib
from lib.classifiers import attention
from lib.evaluation.explanation import word_effects
from lib.progress import Stopped, watched_by
from lib.text import load_embeddings

GRU, ATTENTION = "BiGRUClassifier", "BiESNAttentionClassifier"


def test_the_gru_equals_torchs_bidirectional_one(make, toy):
    model = make(GRU, pooling="final", input_scaling=1.0).fit(toy.text, toy.label)
    ours, theirs = model.network_.encoder, torch.nn.GRU(300, 8, bidirectional=True)
    theirs.load_state_dict(ours.ahead.state_dict() | {f"{n}_reverse": w for n, w in ours.behind.state_dict().items()})
    with torch.no_grad():
        expected = theirs(torch.from_numpy(load_embeddings("random").embed(["some old iron"])[0]))[1].flatten()
    assert np.allclose(model.transform(["some old iron", "rain " * 9])[0], expected, atol=1e-5)


def test_the_gru_reads_each_side_of_a_pair_as_it_would_alone(make, toy):
    texts = ["rain " * n + "old iron" for n in (5, 0, 9, 2, 7, 1, 30, 3, 4, 6, 8)]
    pairs = list(zip(texts, texts[::-1], strict=True))
    model = make(GRU).fit(list(zip(toy.text, toy.text, strict=True)), toy.label)
    with torch.no_grad():
        vectors = (8 * torch.from_numpy(text)[None] for text in load_embeddings("random").embed(texts))
        alone = torch.cat([model.network_.encoder(v, torch.ones(v.shape[:2], dtype=bool)) for v in vectors])
    assert np.allclose(model.transform(pairs)[:, :32], np.hstack([alone, alone.flip(0)]), atol=1e-5)


def test_frozen_and_trained_start_alike_and_only_one_moves(make, toy):
    trained, frozen = (make(GRU, frozen=flag, weight_decay=0.01).fit(toy.text, toy.label) for flag in (False, True))
    start = trained._new_network(seed=0)
    for name, weights in start.named_parameters():
        assert not torch.equal(weights, trained.network_.get_parameter(name))
        assert torch.equal(weights, frozen.network_.get_parameter(name)) == name.startswith("encoder")
    assert frozen.trained_parameters_ == 3 * (16 + 1)
    assert trained.trained_parameters_ == 3 * (16 + 1) + 2 * 3 * 8 * (300 + 8 + 2)


@pytest.mark.parametrize("kind", [GRU, ATTENTION])
def test_early_stopping_restores_the_best_epoch(make, toy, kind):
    wrong = toy.label.shift(1, fill_value="weather")  # learning makes this worse
    model = make(kind, patience=2, learning_rate=0.003).fit(toy.text, toy.label, validation=(toy.text, wrong))
    history = model.history_
    assert len(history) == model.epochs_ + 2 < 12
    assert model.score(toy.text, wrong) == history.accuracy.max() == history.accuracy[model.epochs_ - 1]
    just_that_long = make(kind, max_epochs=model.epochs_, learning_rate=0.003).fit(toy.text, toy.label)
    assert np.allclose(model.predict_proba(toy.text), just_that_long.predict_proba(toy.text), atol=1e-6)


def test_early_stopping_holds_out_its_own_texts(make, toy):
    assert make(GRU, patience=3).fit(toy.text, toy.label).history_.accuracy.max() == 1
    with pytest.raises(ValueError, match=r"too few .* patience=None"):
        make(GRU, patience=3).fit(["a", "b"], [0, 1])


def test_states_are_computed_once_if_they_fit_and_the_model_is_the_same_if_not(make, toy, monkeypatch):
    compute, calls = attention.token_states, []
    monkeypatch.setattr(attention, "token_states", lambda *arguments: calls.append(1) or compute(*arguments))
    kept = make(ATTENTION, max_epochs=3).fit(toy.text, toy.label)
    assert len(calls) == 2  # a sample to standardise by, and all
    monkeypatch.setattr(attention, "available_memory", lambda: 0)
    recomputed = make(ATTENTION, max_epochs=3).fit(toy.text, toy.label)
    assert len(calls) == 2 + 1 + 3 * 3
    assert np.allclose(kept.decision_function(toy.text), recomputed.decision_function(toy.text), atol=1e-3)


def test_attention_and_removal_find_the_word_that_matters(make, toy):
    model = make(ATTENTION, heads=1, leak_rate=1.0, spectral_radius=0.0).fit(toy.text, toy.label)
    scores, empty = model.attention(["the old zinc here", ""])
    assert list(scores.index) == ["the", "old", "zinc", "here"] and empty.empty
    assert scores["head 1"].sum() == pytest.approx(1) and scores["head 1"].idxmax() == "zinc"
    falls = word_effects(model, "the old zinc here").effect
    whole, without = model.predict_proba(["the old zinc here", "the old here"])[:, 1]
    assert falls.argmax() == 2 and falls[2] == pytest.approx(whole - without, abs=1e-5)


def test_word_pieces_are_merged_for_both_texts_of_a_pair(make, toy, real):
    real("minilm")
    model = make(ATTENTION, embeddings="minilm", max_epochs=1).fit(np.c_[toy.text, toy.text], toy.label)
    ((premise, hypothesis),) = model.attention([("Unbelievably rainy!", "<b>")])
    assert list(premise.index) == ["Unbelievably", "rainy", "!"] and list(hypothesis.index) == ["<", "b", ">"]
    assert np.allclose(premise.sum(), [1, 1])


def test_progress_spans_all_epochs_and_training_stops_within_a_batch(make, toy):
    seen = []

    def watcher(label, done, total):
        seen.append((label, done, total))
        if (label, done) == ("Training", 4):
            raise Stopped

    with watched_by(watcher), pytest.raises(Stopped):
        make(GRU).fit(toy.text, toy.label)
    assert seen[-5:] == [("Training", done, 12 * 3) for done in range(5)]  # 12 epochs of 3 batches


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
def test_a_gpu_agrees_with_the_cpu(transformer, toy, tmp_path):
    on_gpu = transformer.set_params(device="cuda").fit(toy.text, toy.label).decision_function(toy.text)
    transformer.save(tmp_path)
    assert np.allclose(lib.load_model(tmp_path).decision_function(toy.text), on_gpu, atol=0.02)


def test_a_text_too_long_to_train_on_is_refused_but_can_be_predicted(make, toy):
    long = "old " * 5000 + "iron"
    with pytest.raises(ValueError, match=r"5,001 tokens.*up to 5,000"):
        make(GRU).fit([*toy.text, long], [*toy.label, "metal"])
    assert np.isfinite(make(GRU, max_epochs=1).fit(toy.text, toy.label).decision_function([long])).all()
