from functools import partial

import numpy as np
import pytest
import torch

from lib.hred import fast
from tests.hred import plain


@pytest.mark.parametrize("scale", [1, 300])  # at 300, most targets' probabilities underflow
def test_the_written_out_gradient_is_autograds(monkeypatch, scale):
    monkeypatch.setattr("lib.hred.fast.BLOCK", 1)  # three blocks, the last one short
    generator = torch.Generator().manual_seed(0)
    outputs, embeddings, bias, weight = (
        torch.randn(shape, generator=generator, dtype=torch.float64) for shape in [(150, 5), (11, 5), (11,), (150,)]
    )
    inputs = [tensor.requires_grad_() for tensor in (scale * outputs, embeddings, bias)]
    targets = torch.randint(11, (150,), generator=generator)
    ours, theirs = fast.log_p_vocab(*inputs, targets), plain.log_p_vocab(*inputs, targets)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(torch.autograd.grad(ours, inputs, weight), torch.autograd.grad(theirs, inputs, weight))


# Enough sentences of unlike lengths for several groups, and an article of one word.
LENGTHS = np.array([[30, 2, 29, 28, 1, 27], [1, 0, 0, 0, 0, 0], [26, 25, 24, 23, 14, 0], [13, 13, 5, 0, 0, 0]])


def noise(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(0), dtype=torch.float64)


@pytest.mark.parametrize("level", ["sentence", "document"])
def test_equations_1_and_2_have_the_values_and_gradients_of_their_plain_forms(tiny, level):
    layer = getattr(tiny(encoder="trained")[0].encoder, level).double()
    words, sentences = LENGTHS.sum(1), (LENGTHS > 0).sum(1)
    is_word = torch.from_numpy(np.arange(words.max()) < words[:, None])
    is_sentence = torch.from_numpy(LENGTHS > 0)
    if level == "sentence":
        inputs, sizes, real = noise(4, words.max(), 6), LENGTHS, (is_word, is_sentence)
    else:
        inputs, sizes, real = noise(4, 6, 10), sentences[:, None], (is_sentence, slice(None))
    inputs.requires_grad_()
    found = []
    for form in (layer, partial(plain.read_sentences if level == "sentence" else plain.read_documents, layer)):
        values = torch.cat([part[rows].flatten() for part, rows in zip(form(inputs, sizes), real, strict=True)])
        found.append((values, torch.autograd.grad(values, [inputs, *layer.parameters()], noise(len(values)))))
    torch.testing.assert_close(*found)


def test_the_plain_equation_1_is_torchs_bidirectional_lstm_on_each_sentence(tiny):
    layer, embedded = tiny()[0].encoder.sentence.double(), noise(1, 7, 6)
    lstm = torch.nn.LSTM(6, 5, bidirectional=True).double()
    lstm.load_state_dict(layer.ahead.state_dict() | {f"{n}_reverse": w for n, w in layer.behind.state_dict().items()})
    (first, (first_ends, _)), (second, (second_ends, _)) = map(lstm, embedded[0].split([3, 4]))
    words, vectors = plain.read_sentences(layer, embedded, np.array([[3, 4]]))
    torch.testing.assert_close(words[0], torch.cat([first, second]))
    torch.testing.assert_close(vectors[0], torch.stack([first_ends.flatten(), second_ends.flatten()]))
