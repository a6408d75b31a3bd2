"""The summariser as it is usually ported to torch. Each part undoes one of our changes, and no result changes."""

import torch
from torch import Tensor
from torch.nn.functional import pad

from lib.hred.batches import PAD, START, Batch
from lib.hred.decoder import Steps
from lib.hred.encoders import DocumentLSTM, SentenceLSTM
from lib.hred.network import HRED


class WholeDistributions(HRED):
    """Each step builds P over the whole extended vocabulary, padding included, and the target is picked from it."""

    def forward(self, batch: Batch) -> tuple[Tensor, Steps]:
        (memory, state), extra = self.read(batch), max(map(len, batch.extra))
        inputs, found = self.embed(pad(batch.target[:, :-1], (1, 0), value=START)), []
        for x, target in zip(inputs.split(1, 1), batch.target.split(1, 1), strict=True):
            steps, state = self.decoder.step(x, state, memory, self.covering)
            found.append(self.distribution(steps, batch.source, extra)[:, 0].gather(1, target))
        return (torch.cat(found, 1) + 1e-12).log() * (batch.target != PAD), steps


def unbatched(network: HRED) -> HRED:
    """Make its LSTM encoders run their plain forms, which read one sequence at a time."""
    for level in network.encoder.children():
        if isinstance(level, SentenceLSTM | DocumentLSTM):
            vars(level)["forward"] = level.plain
    return network
