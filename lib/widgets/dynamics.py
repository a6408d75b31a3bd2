"""Notebook 01's panel: one reservoir reads one sentence."""

from typing import Any

import numpy as np

from lib.experiments.live import EXAMPLES
from lib.plots import Picture, html
from lib.reservoirs import ReservoirSettings, dynamics
from lib.text import load_embeddings
from lib.widgets import controls
from lib.widgets.panel import Panel, Values
from lib.widgets.pictures import DynamicsPicture

MOST_TOKENS = 60


class DynamicsPanel(Panel):
    FOLLOWS = SAVES_DETAILS = True

    def __init__(self, embeddings: str = "minilm") -> None:
        self.table = load_embeddings(embeddings)
        self.figure = DynamicsPicture(f"One reservoir on the typed sentence; {self.table.name} embeddings; one seed.")
        sliders = controls.reservoir((8, 16, 32, 64, 128, 256), 64, scaling=1.0, leak=0.5)
        super().__init__(sliders, {"sentence": controls.text_box("Your sentence", *EXAMPLES["trec"])})

    def compute(self, **settings: Any) -> Any:
        reservoir = ReservoirSettings(**settings).draw(self.table.dimension)
        return (
            reservoir,
            dynamics.eigenvalues(reservoir),
            dynamics.eigenvalues(reservoir, effective=True),
            dynamics.memory_curve(reservoir),
        )

    def show(self, result: Any, settings: Values, **queries: Any) -> tuple[Picture, str, str]:
        reservoir, plain, with_leak, recalls = result
        sentence = queries["sentence"]
        tokens, inputs = self.table.tokenize(sentence), self.table.embed([sentence])[0][:MOST_TOKENS]
        distances = dynamics.forgetting(reservoir, np.resize(inputs, (MOST_TOKENS, self.table.dimension)))
        self.figure.show_states(tokens[:MOST_TOKENS], dynamics.trajectory(reservoir, inputs), distances)
        self.figure.show_reservoir(plain, with_leak, recalls)
        summary = html.note(
            f"Measured radius {np.abs(plain).max():.2f}; with the leak {np.abs(with_leak).max():.2f}. "
            f"Saturated: {dynamics.saturation(reservoir, inputs):.0%}. "
            f"Memory capacity: {recalls.sum():.1f} of the {len(recalls)} steps tried."
        )
        words = self.table.words(sentence)
        moves = dynamics.influence(reservoir, inputs, [pieces for _, pieces in words])
        shares, read = moves / (moves.sum() or 1), [word for word, _ in words[: len(moves)]]
        influence = html.shaded("Influence on the final state (share)", read, shares, shares.max(initial=0))
        cut = f"Only the first {MOST_TOKENS} tokens are read." if len(tokens) > MOST_TOKENS else ""
        return self.figure, summary, html.join(influence, html.note(cut))
