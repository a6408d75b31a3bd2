"""The panel of notebooks 00 and 02: a Bi-ESN, refitted at every change."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from lib import plots
from lib.classifiers import BiESNClassifier
from lib.experiments.live import Live, Trial, class_scores, confusion, try_bi_esn
from lib.plots import Picture, html
from lib.widgets import controls
from lib.widgets.panel import Panel, Values

SIZES = (4, 16, 32, 64, 128, 256, 512, 1000, 2000)
BY_SIZE = "= size"  # a penalty equal to the hidden size: near the best one, and quicker than searching for it


class ClassifierPanel(Panel):
    """`only` names the controls to offer. `trail` is a table of every setting tried."""

    def __init__(self, live: Live, only: Sequence[str] | None = None) -> None:
        self.live = live
        self._tries: dict[tuple, dict[str, Any]] = {}
        self._tries_drawn = 0
        self._figure = plots.FitSummary(sorted(live.data.train.label.unique()), f"{live.source}; one seed.")
        settings = controls.reservoir(SIZES, 256, BiESNClassifier.input_scaling, "spread")
        settings["pooling"] = controls.menu("Pooling", ["final", "mean", "max"])
        settings["ridge"] = controls.slider("Ridge penalty", (BY_SIZE, "auto", 0.01, 1, 100, 10_000, 1e6), BY_SIZE)
        chosen = {name: settings[name] for name in only or settings}
        super().__init__(chosen, {"text": controls.text_box("Your own text", *live.example)}, live.notices)

    @property
    def trail(self) -> pd.DataFrame:
        return pd.DataFrame(list(self._tries.values()), pd.RangeIndex(1, len(self._tries) + 1, name="try"))

    def compute(self, **settings: Any) -> Trial:
        full = {"hidden_size": 256, "ridge": BY_SIZE} | settings
        trial = try_bi_esn(self.live, **full | {"ridge": full["hidden_size"]} if full["ridge"] == BY_SIZE else full)
        self._tries[tuple(settings.values())] = settings | {"accuracy": trial.accuracy, "seconds": trial.seconds}
        return trial

    def show(self, result: Trial, settings: Values, **queries: Any) -> tuple[Picture | None, str, str]:
        trail, now = self.trail, list(self._tries).index(tuple(settings.values()))
        picture = None
        if settings != self.shown or len(trail) != self._tries_drawn:
            self._tries_drawn = len(trail)
            picture = self._figure.showing(confusion(result.answers), list(trail.accuracy), now, result.margin)
        summary = html.note(
            f"Fitted in {result.seconds:.2f} s, with penalty {float(f'{result.model.ridge_:.3g}'):,g}.",
            f"Validation accuracy {result.accuracy:.1f}% ± {result.margin:.1f}.",
        )
        scores = class_scores(result.model, [queries["text"]]).iloc[0].sort_values(ascending=False)
        answer = html.shaded(f"Answer: {scores.index[0]}", list(scores.index), scores)
        mistakes = result.worst_mistakes()[["label", "predicted", "text"]].rename(columns={"label": "true class"})
        latest = trail.round({"accuracy": 1, "seconds": 2}).reset_index().iloc[::-1].head(6)
        details = html.join(
            answer if queries["text"].strip() else html.note("Type a text to classify it."),
            html.table(mistakes, "The worst mistakes"),
            html.table(latest.rename(columns=lambda name: name.replace("_", " ")), "The latest tries"),
        )
        return picture, summary, details
