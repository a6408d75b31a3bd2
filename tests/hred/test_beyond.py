"""The delay line and continuation, which are not in the paper."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch

import lib
from lib.hred import Settings, Summarizer
from lib.hred.attention import matched_lengths

ALL = np.arange(3)


def test_matched_lengths_by_hand():
    source = torch.tensor([[5, 6, 7, 8, 9, 4, 8, 9, 4]])
    written = torch.tensor([[[5, 6, 7, 8, 9], [5, 6, 7, 4, 9], [4, 4, 4, 4, 5]]])
    assert matched_lengths(source, written)[0].tolist() == [
        [0, 0, 0, 0, 0, 4, 0, 0, 2],
        [0, 0, 0, 0, 0, 1, 0, 0, 1],
        [0, 1, 0, 0, 0, 0, 0, 0, 0],  # nothing stands before the first word, though the article ends in 4
    ]


@pytest.mark.parametrize("attention", ["bilinear", "additive"])
def test_continuation_follows_a_word_outside_the_vocabulary(tiny, attention):
    (plain, examples), (helped, _) = (tiny(5, attention=attention, continuation=on) for on in (False, True))
    helped.decoder.continuation.b.data[0] = helped.decoder.continuation.c.data[0] = 0
    batch = examples.batch(ALL[:1])  # the summary starts "zorblat met", and the article has many other unknown words
    (_, before), (_, after) = plain(batch), helped(batch)
    met = batch.source[0] == batch.target[0, 1]
    assert torch.allclose(after.word_scores[0, 1] - before.word_scores[0, 1], 10 * 0.1 * met, atol=1e-6)
    helped.decoder.continuation.b.data.zero_()
    added = helped(batch)[1].gate[0, 1] - before.gate[0, 1]
    assert added.item() == pytest.approx(10 * -0.1 * before.alpha[0, 1, met].item(), abs=1e-6)


@pytest.mark.parametrize(("encoder", "scaling"), [("delay", 1e30), ("esn", 1e39)])
def test_an_input_scaling_that_would_overflow_is_refused_by_name(tiny, encoder, scaling):
    with pytest.raises(ValueError, match="input_scaling must be"):
        tiny(encoder=encoder, input_scaling=scaling)


@pytest.mark.parametrize(("H", "E"), [(12, 12), (1, 3), (3, 8), (20, 2)])
def test_the_delay_line_is_its_equation(tiny, H, E):
    settings = {"encoder_size": H, "embedding_size": E, "spectral_radius": 0.7, "input_scaling": 3.0}
    line = tiny(encoder="delay", **settings)[0].encoder.sentence
    u, W_in, N = np.random.default_rng(0).normal(size=(5, E)), line.W_in.numpy(), H - min(5, H // 2)
    assert np.array_equal(W_in[:E], 1.5 * np.eye(E)[:H])
    x, expected = np.zeros(N), []
    for k in range(5):
        clock = 0.5 * np.array([k in (0, 3), k < 3, np.exp(-k / 25), np.exp(-k / 100), np.exp(-k / 400)])
        expected.append(np.concatenate([W_in @ u[k], x, clock[: H - N]]))
        x = np.tanh(W_in[:N] @ u[k] + 0.7 * np.roll(x, 1))
    words, vectors = line(torch.tensor(u[None], dtype=torch.float32), np.array([[3, 2, 0]]))
    assert np.allclose(words[0], expected, atol=1e-5)
    assert np.allclose(vectors[0], [sum(expected[:3]) / 3**0.5, sum(expected[3:]) / 2**0.5, np.zeros(2 * H)], atol=1e-5)


def test_later_settings_are_stored_only_when_used():
    assert "continuation" not in Settings().stored() and Settings(continuation=True).stored()["continuation"]


def test_they_train_and_reopen(three, tmp_path):
    model = Summarizer("delay", continuation=True, encoder_size=8, decoder_size=8, epochs=3).fit(*three)
    assert model.network_.decoder.continuation.b.abs().sum() > 0
    model.save(tmp_path)
    assert lib.load_model(tmp_path).perplexity(*three) == model.perplexity(*three)
    assert np.allclose(model.surprises(*three, by_kind=True).sum(1), model.surprises(*three))


def test_a_stored_delay_line_with_continuation_opens(three):
    folder = Path(__file__).parents[1] / "fixtures" / "summarizer-3"
    expected = json.loads((folder / "expected.json").read_text())["delay"]
    assert lib.load_model(folder / "delay").perplexity(*three) == pytest.approx(expected, rel=1e-4)
