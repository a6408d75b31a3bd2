import pytest
import torch

from lib.hred.softmax import log_p_vocab
from tools.benchmark.usual_port import by_autograd


@pytest.mark.parametrize("scale", [1, 300])  # at 300, most targets' probabilities underflow
def test_the_written_out_gradient_is_autograds(monkeypatch, scale):
    monkeypatch.setattr("lib.hred.softmax.BLOCK", 1)  # three blocks, the last one short
    generator = torch.Generator().manual_seed(0)
    outputs, embeddings, bias, weight = (
        torch.randn(shape, generator=generator, dtype=torch.float64) for shape in [(150, 5), (11, 5), (11,), (150,)]
    )
    inputs = [tensor.requires_grad_() for tensor in (scale * outputs, embeddings, bias)]
    targets = torch.randint(11, (150,), generator=generator)
    ours, theirs = log_p_vocab(*inputs, targets), by_autograd(*inputs, targets)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(torch.autograd.grad(ours, inputs, weight), torch.autograd.grad(theirs, inputs, weight))
