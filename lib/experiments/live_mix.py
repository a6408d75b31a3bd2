"""The frozen mix for a live panel: each part's features are computed once, so that a switch only refits the readout."""

import numpy as np
import pandas as pd

from lib.classifiers import FrozenClassifier
from lib.classifiers.auto import parts_of_the_mix, settings_for
from lib.corpora.dataset import texts_of
from lib.experiments.live import Live
from lib.readouts.blocks import Block
from lib.readouts.linear import codes_of, targets_of
from lib.readouts.mixing import USUAL_PENALTY, Mix

UNITS = 400
FITTED, SCORED = 2000, 1000


class LiveMix:
    """On a sample of the rows. The parts that are on get equal shares, and the penalty is the usual one."""

    def __init__(self, live: Live) -> None:
        self.live = live.sampled(FITTED, SCORED)
        train, validation = self.live.data.train, self.live.data.validation
        parts = parts_of_the_mix("premise" in train, UNITS, 50_000)
        model = FrozenClassifier(**settings_for(parts), ridge=1.0, embeddings=live.embeddings)
        model.fit(texts_of(train), train.label)

        rows = pd.concat([train, validation])
        self._codes, classes = pd.factorize(rows.label)
        self._targets, self._is_held = targets_of(self._codes, len(classes)), np.arange(len(rows)) >= len(train)
        features = model._blocks(model._embed(model._columns(texts_of(rows))))
        self.kernels: dict[str, np.ndarray] = {}  # by switch; one switch may stand for two parts
        for part, X in zip(parts.values(), features, strict=True):
            kernel = Block(X, 1.0 - self._is_held, standardize=True).kernel(np.arange(len(rows)))
            self.kernels[part.switch] = self.kernels.get(part.switch, 0) + kernel
        self._sizes = pd.Series([part.switch for part in parts.values()]).value_counts().to_dict()

    def right(self, switches: list[str], readout: str) -> np.ndarray:
        """1 for each validation text that these parts get right, and 0 for the others."""
        if not switches:
            raise ValueError("Switch on at least one part.")
        K = sum(self.kernels[switch] for switch in switches) / sum(self._sizes[switch] for switch in switches)
        mix = Mix(readout, USUAL_PENALTY[readout], np.ones(1))
        solution = mix.tried(lambda V: K @ V, self._targets, np.ones(len(self._codes)), self._is_held[:, None]).solution
        assert solution is not None
        return (codes_of(solution.scores[self._is_held, 0]) == self._codes[self._is_held]).astype(float)
