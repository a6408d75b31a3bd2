import pytest
import torch

from lib.classifiers.neural import with_random_weights
from lib.readouts.attention import SelfAttention, head_overlap
from lib.readouts.pooling import pair_features


@torch.no_grad()
def test_attention_is_its_equations_text_by_text():
    layer = with_random_weights(SelfAttention(5, 4, heads=2), seed=0)
    W_D, b_D, W_1, b_1, W_2, b_2 = layer.parameters()
    states, lengths = torch.randn(7, 5, generator=torch.Generator().manual_seed(0)), [2, 0, 5]
    summaries, scores = layer(states, torch.arange(5) < torch.tensor(lengths)[:, None])
    for x, summary, A in zip(states.split(lengths), summaries, scores, strict=True):
        z = torch.tanh(x @ W_D.T + b_D)
        e = (torch.tanh(z @ W_1.T + b_1) @ W_2.T + b_2).exp()
        assert torch.allclose(A[: len(x)], e / e.sum(0)) and not A[len(x) :].any()
        assert torch.allclose(summary, ((e / e.sum(0)).T @ z).flatten(), atol=1e-6)


@pytest.mark.parametrize(("A", "expected"), [([[1, 0], [0, 1]], 0), ([[1, 1], [0, 0]], 2), ([[0.5, 0.5]] * 2, 1)])
def test_head_overlap(A, expected):
    assert head_overlap(torch.tensor([A], dtype=torch.float)) == expected


def test_pair_features():
    assert pair_features(2, 5, product=False) == [2, 5, 3]
    assert pair_features(2, 5, product=True) == [2, 5, 3, 10]
