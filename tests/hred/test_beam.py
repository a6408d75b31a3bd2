import numpy as np
import pytest
import torch

from lib.hred import Decoding
from lib.hred.batches import PAD, START, STOP, UNKNOWN
from lib.hred.beam import beam_search

ALL = np.arange(3)


@torch.no_grad()
def plain_search(network, batch, d):
    """One hypothesis at a time, in lists."""
    memory, state = network.read(batch)
    beam, finished = [(0.0, [START], state)], []
    for length in range(d.max_length + 1):
        candidates = []
        for total, words, state in beam:
            steps, state = network.step(torch.tensor([[words]]), state, memory)
            for word, p in enumerate(network.distribution(steps, batch.source, len(batch.extra[0]))[0, 0].tolist()):
                repeats = any(words[i : i + 3] == [*words[-2:], word] for i in range(len(words)))
                banned = word in (PAD, START) or (word == UNKNOWN and d.ban_unknown) or (repeats and d.block_trigrams)
                if not banned and not (word == STOP and length < min(d.min_length, batch.source.shape[1])):
                    candidates.append((total + np.log(p), [*words, word], state))
        best_open, beam = beam[0][1][1:], []
        for total, words, state in sorted(candidates, key=lambda candidate: -candidate[0]):
            if words[-1] == STOP:
                finished.append((total / len(words) ** d.length_penalty, words[1:-1], total))
            else:
                beam.append((total, words, state))
            if len(beam) == d.beam_size:
                break
        if len(finished) >= d.beam_size and beam[0][0] <= max(total for *_, total in finished):
            break
    return max(finished)[1] if finished else best_open


@pytest.mark.parametrize(("attention", "continuation"), [("bilinear", True), ("additive", False)])
@pytest.mark.parametrize(
    "decoding",
    [
        {"beam_size": 1},
        {"beam_size": 3},
        {"beam_size": 3, "block_trigrams": True, "ban_unknown": True, "min_length": 7},
        {"beam_size": 4, "length_penalty": 0},
        {"beam_size": 4, "length_penalty": 3},
        {"beam_size": 70, "max_length": 3},
    ],
    ids=str,
)
def test_a_batch_gives_what_a_plain_search_gives_each_article(tiny, attention, continuation, decoding):
    network, examples = tiny(attention=attention, continuation=continuation)
    network.decoder.covering = True
    network.decoder.attention.word.coverage.data.fill_(-0.5)
    network.decoder.output.weight.data *= 20  # so that the words so far matter
    decoding = Decoding(**{"min_length": 2, "max_length": 9} | decoding)
    expected = [plain_search(network, examples.batch(ALL[row : row + 1]), decoding) for row in ALL]
    assert beam_search(network, examples.batch(ALL), decoding) == expected


@pytest.mark.parametrize(("stop", "lengths"), [(30, [6, 4, 6]), (-200, [9, 9, 9])])
def test_all_beams_end_at_once_or_none_does(tiny, stop, lengths):
    network, examples = tiny(copying=False)
    network.word_bias.data[STOP] = stop
    found = beam_search(network, examples.batch(ALL), Decoding(min_length=6, max_length=9))
    assert list(map(len, found)) == lengths  # the second article has four tokens


def test_blocking_every_word_still_gives_a_summary(tiny):
    network, examples = tiny(words=5, copying=False)
    decoding = Decoding(min_length=9, block_trigrams=True, ban_unknown=True)
    assert beam_search(network, examples.batch(ALL[:1]), decoding) == [[4, 4, 4]]
