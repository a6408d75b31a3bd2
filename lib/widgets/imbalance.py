"""Notebook 04's panel: what a rare class does to accuracy, and what the threshold can win back."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.metrics import matthews_corrcoef

from lib import plots
from lib.experiments.live import Live, Trial, class_scores, confusion, try_bi_esn
from lib.plots import Picture, html
from lib.widgets import controls
from lib.widgets.panel import Panel, Values


class ImbalancePanel(Panel):
    """For two classes, of which the second in alphabetical order is the rare one."""

    def __init__(self, live: Live) -> None:
        self.live = live
        self.common, self.rare = sorted(live.data.train.label.unique())
        count = int((live.data.train.label == self.rare).sum())
        kept = [number for number in (2, 5, 10, 20, 40, 80) if number < count]
        reservoir = controls.reservoir((64, 256, 1000, 3000), 1000, scaling=3.0, leak="spread")
        settings = {"rare_examples": controls.slider("Rare examples", [*kept, count], count)}
        settings |= {name: reservoir[name] for name in ("leak_rate", "hidden_size")}
        queries = {
            "threshold": controls.slider("Threshold", [step / 10 for step in range(-10, 11)], 0.0),
            "text": controls.text_box("Your own text", *live.example),
        }
        super().__init__(settings, queries, live.notices)

    def compute(self, **settings: Any) -> Trial:
        train = self.live.data.train
        surplus = train.index[train.label == self.rare][settings.pop("rare_examples") :]
        return try_bi_esn(replace(self.live, data=replace(self.live.data, train=train.drop(surplus))), **settings)

    def show(self, result: Trial, settings: Values, **queries: Any) -> tuple[Picture, str, str]:
        threshold = queries["threshold"]
        answers = result.answers.assign(predicted=np.where(result.answers.score > threshold, self.rare, self.common))
        counts, is_rare = confusion(answers), answers.label == self.rare
        caption = f"{self.live.source}; one seed; {controls.describe(settings)}."
        summary = html.note(
            f"It catches {counts.loc[self.rare, self.rare]} of {is_rare.sum()} “{self.rare}”. "
            f"Always answering “{self.common}” scores {1 - is_rare.mean():.1%}, and MCC 0.",
            f"Accuracy {(answers.label == answers.predicted).mean():.1%}, "
            f"MCC {matthews_corrcoef(answers.label, answers.predicted):.2f}.",
        )
        score = class_scores(result.model, [queries["text"]])[self.rare][0]
        answer = html.note(f"(score {score:+.2f})", f"Answer: {self.rare if score > threshold else self.common}")
        return plots.score_histogram(answers, counts, threshold, caption), summary, answer
