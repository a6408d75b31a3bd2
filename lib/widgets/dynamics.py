"""Notebook 01's panel: one reservoir reads one sentence."""

from typing import Any

import numpy as np

from lib import plots
from lib.experiments.live import EXAMPLES, live_embeddings
from lib.plots import Picture, html
from lib.reservoirs import ReservoirSettings, dynamics
from lib.text import load_embeddings
from lib.widgets import controls
from lib.widgets.panel import KEPT, Panel, Values

MOST_TOKENS = 60


class DynamicsPanel(Panel):
    FOLLOWS = True

    def __init__(self, embeddings: str | None = None) -> None:
        embeddings, notices = (embeddings, ()) if embeddings else live_embeddings()
        self.table, self._figure = load_embeddings(embeddings), plots.Dynamics()
        sliders = controls.reservoir((8, 16, 32, 64, 128, 256), 64, scaling=1.0, leak=0.5)
        super().__init__(sliders, {"sentence": controls.text_box("Your sentence", *EXAMPLES["trec"])}, notices)
        self.details.add_class(KEPT)

    def compute(self, **settings: Any) -> Any:
        reservoir = ReservoirSettings(**settings).draw(self.table.dimension)
        spectra = dynamics.eigenvalues(reservoir), dynamics.eigenvalues(reservoir, effective=True)
        return reservoir, spectra, dynamics.memory_curve(reservoir)

    def show(self, result: Any, settings: Values, **queries: Any) -> tuple[Picture, str, str]:
        reservoir, (plain, effective), memory = result
        tokens = self.table.tokenize(queries["sentence"])
        cut = f"Only the first {MOST_TOKENS} of {len(tokens):,} tokens are read." if len(tokens) > MOST_TOKENS else ""
        tokens, inputs = tokens[:MOST_TOKENS], self.table.embed([queries["sentence"]])[0][:MOST_TOKENS]
        distances = dynamics.forgetting(reservoir, np.resize(inputs, (MOST_TOKENS, self.table.dimension)))
        caption = (
            f"One reservoir on the typed sentence; {self.table.name} embeddings; one seed; settings as on the sliders."
        )
        states = dynamics.trajectory(reservoir, inputs)
        picture = self._figure.showing(tokens, states, plain, effective, distances, memory, caption)
        summary = html.note(
            f"Measured radius {np.abs(plain).max():.2f}; with the leak {np.abs(effective).max():.2f}. "
            f"Saturated: {dynamics.saturation(reservoir, inputs):.0%}. "
            f"Memory capacity: {memory.sum():.1f} of the {len(memory)} steps tried."
        )
        words = self.table.words(queries["sentence"])
        moves = dynamics.influence(reservoir, inputs, [pieces for _, pieces in words])
        shares = moves / (moves.sum() or 1)
        influence = html.shaded(
            "Influence on the final state (share)",
            [word for word, _ in words[: len(moves)]],
            shares,
            shares.max(initial=0),
        )
        return picture, summary, html.join(influence, html.note(cut))
