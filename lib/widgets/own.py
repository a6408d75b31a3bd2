"""The panels of notebook 10: a comparison of classifiers, and a summariser, each on the reader's own file."""

from pathlib import Path
from typing import Any

import ipywidgets as widgets
import pandas as pd

from lib import plots
from lib.advice.comparison import Comparison
from lib.advice.quick import MODELS, quick_fit
from lib.advice.summaries import SummaryTrial
from lib.hred.settings import ENCODERS
from lib.plots import Picture, html
from lib.widgets import controls
from lib.widgets.chooser import Chosen, FileChooser
from lib.widgets.panel import KEPT, Panel, Values
from lib.widgets.saver import Saver


class ComparisonPanel(Panel):
    """Models appear as they finish. Stop keeps those, and Compare goes on with the rest."""

    CACHED = 4

    def __init__(self, path: str | Path, embeddings: str = "minilm", **columns: str) -> None:
        self.embeddings, self._fitting = embeddings, ""
        self.chooser = FileChooser(path, "label", "Compare", **columns)
        balanced = widgets.Checkbox(description="Every class counts the same, however rare", indent=False)
        balanced.layout.width = "auto"
        self.model = controls.menu("Model", [(name, model) for model, name in MODELS.items()])
        self.model.layout.width = "285px"
        self.saver = Saver(self._fit, "my-classifier", self.model)
        super().__init__({"file": self.chooser, "balanced": balanced}, {})
        self.details.add_class(KEPT)
        self.children += (self.saver,)
        self.chooser.on_confirm = lambda _: self.start()

    @property
    def table(self) -> pd.DataFrame:
        """The rows of the file whose result is shown."""
        assert self.shown is not None
        return self.shown["file"].table

    def compute(self, **settings: Any) -> Comparison:
        return Comparison(settings["file"].table, balanced=settings["balanced"], embeddings=self.embeddings)

    def show(self, result: Comparison, settings: Values, **queries: Any) -> tuple[Picture | None, str, str]:
        with self.until_stopped():
            for _ in result.running():
                self.preview(*self._so_far(result, settings))
                self.shown, self.details.value = settings, ""
        if result.scores.empty:
            return None, self.summary.value, self.details.value
        first, *rest = result.conclusion.splitlines()
        stopped = len(result.scores) <= len(result.models)
        notes = [html.note("Compare goes on with the other models.", "Stopped.", alert=True)] * stopped
        notes += [html.note("", first), *map(html.note, [*rest, result.CAVEAT])]
        self.model.value = result.recommended or self.model.value
        return *self._so_far(result, settings), html.join(*notes)

    def describe_progress(self, label: str, done: int, total: int | None) -> tuple[str, float]:
        self._fitting = label if label in MODELS.values() else self._fitting
        return super().describe_progress(label if label == self._fitting else f"{self._fitting}: {label}", done, total)

    def _so_far(self, found: Comparison, settings: Values) -> tuple[Picture, str]:
        caption = f"{settings['file'].name}: {found.protocol} Embeddings: {Path(self.embeddings).name}. One seed."
        scores = found.scores.reindex(found.names)
        picture = plots.intervals(scores, caption, f"{found.measure} (%)", over="the rows scored")
        return picture, html.table(found.described())

    def _fit(self) -> tuple[Any, str]:
        _require_result(self)
        assert self.shown is not None
        file, kind, balanced = self.shown["file"], self.model.value, self.shown["balanced"]
        model = quick_fit(file.table, kind, balanced=balanced, embeddings=self.embeddings)
        return model, f"{MODELS[kind]}, fitted to {file.name}"


class SummariserPanel(Panel):
    """Trains on a file's documents and summaries, and scores held-out ones against their first sentences."""

    CACHED = 2

    def __init__(self, path: str | Path, **columns: str) -> None:
        self.chooser = FileChooser(path, "summary", "Train", **columns)
        settings = {
            "file": self.chooser,
            "encoder": controls.menu("Encoder", ["random", *(kind for kind in ENCODERS if kind != "random")]),
            "epochs": controls.slider("Passes", (1, 2, 3, 5, 10, 20, 30), 10),
        }
        document = widgets.Textarea(rows=2, continuous_update=False, layout={"width": "99%"})
        document.placeholder = "Paste a document to summarise, then click outside the box."
        self.saver = Saver(self._trained, "my-summariser")
        super().__init__(settings, {"document": document})
        self.children += (self.saver,)
        self.chooser.on_confirm = lambda _: self.start()

    def compute(self, **settings: Any) -> tuple[SummaryTrial, Picture, str]:
        file: Chosen = settings.pop("file")
        trial = SummaryTrial(file.table, **settings)
        caption = f"{file.name}: {trial.protocol} One seed; {controls.describe(settings)}."

        def curves(history: pd.DataFrame) -> Picture:
            return plots.summaries.race({settings["encoder"]: history}, settings["epochs"] * len(trial.train), caption)

        for history in trial.fitting():
            if self.preview_is_due:
                self.preview(curves(history), html.note("Training…"))
        scores = html.join(html.table(trial.described()), html.note("", trial.conclusion))
        return trial, curves(trial.model.history_), scores

    def show(self, result: Any, settings: Values, **queries: Any) -> tuple[Picture, str, str]:
        self.trial, picture, scores = result
        self._about = f"A summariser with a {settings['encoder']} encoder, trained on {settings['file'].name}"
        typed = queries["document"] if any(map(str.isalnum, queries["document"])) else None
        return picture, scores, html.table(self.trial.samples(typed), "Yours" if typed else "Held-out documents")

    def _trained(self) -> tuple[Any, str]:
        _require_result(self)
        return self.trial.model, self._about


def _require_result(panel: ComparisonPanel | SummariserPanel) -> None:
    """Or Save would take the last file or settings for the ones just chosen."""
    panel.chooser.wait()  # a press of its button reaches the panel only once the file is read
    if panel.is_busy and panel.is_behind:
        raise RuntimeError(f"The panel is still working on {panel.chooser.value.name}. Save once its result is shown.")
