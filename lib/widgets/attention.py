"""The panel of notebooks 03 and 05: attention on a typed text or pair, beside the effect of removing each word."""

from typing import Any

import numpy as np
import pandas as pd

from lib import plots
from lib.classifiers import BiESNAttentionClassifier
from lib.corpora.dataset import texts_of
from lib.experiments.live import Live, removal_effects
from lib.plots import Picture, html
from lib.widgets import controls
from lib.widgets.panel import KEPT, Panel, Values

MOST_WORDS = 100  # each word costs one more prediction
MOST_CLASSES = 10


class AttentionPanel(Panel):
    """For pairs it also trains a second model, which sees the hypothesis alone."""

    def __init__(self, live: Live) -> None:
        self.live, self.paired = live, "premise" in live.data.train
        self.columns = ["Premise", "Hypothesis"] if self.paired else ["Your own text"]
        settings = controls.reservoir((32, 64, 128, 256, 500), 64 if self.paired else 128, scaling=3.0, leak=0.5)
        del settings["topology"]
        settings["heads"] = controls.slider("Heads", (1, 2, 3, 4), 1 if self.paired else 2)
        boxes = {name: controls.text_box(name, text) for name, text in zip(self.columns, live.example, strict=True)}
        super().__init__(settings, boxes, live.notices)
        self.details.add_class(KEPT)

    def compute(self, **settings: Any) -> dict[str, BiESNAttentionClassifier]:
        train, validation = self.live.data.train, self.live.data.validation
        views: dict[str, Any] = {"Both texts" if self.paired else "Bi-ESN-Att": texts_of}
        if self.paired:
            views["Hypothesis alone"] = lambda table: table.hypothesis
        quick: Any = {"projection_size": 64, "learning_rate": 4e-3, "dropout": 0.1, "max_epochs": 8, "patience": 2}
        quick["batch_size"] = int(np.clip(len(train) // 25, 8, 64))  # a small file needs more updates an epoch
        return {
            name: BiESNAttentionClassifier(embeddings=self.live.embeddings, **quick, **settings).fit(
                view(train), train.label, validation=(view(validation), validation.label)
            )
            for name, view in views.items()
        }

    def show(self, result: Any, settings: Values, **queries: Any) -> tuple[Picture, str, str]:
        texts, model = tuple(queries.values()), next(iter(result.values()))
        row = np.array([texts], object)
        attention = list(model.attention(row)[0]) if self.paired else model.attention(row)
        words = [list(table.index) for table in attention]
        if max(map(len, words)) > MOST_WORDS:
            raise ValueError(f"This panel shows up to {MOST_WORDS} words, and the text has {max(map(len, words)):,}.")
        columns = {name: each.predict_proba(row if each.paired_ else texts[-1:])[0] for name, each in result.items()}
        probabilities = pd.DataFrame(columns, model.classes_)
        answer = probabilities.iloc[:, 0]
        details = [html.note(f"with probability {answer.max():.2f}", f"Answer: {answer.idxmax()}")]
        for side, falls in enumerate(removal_effects(model, texts, words)):
            details += [html.note("", self.columns[side])] if self.paired else []
            details += [html.shaded(f"Attention, {head}", words[side], A) for head, A in attention[side].items()]
            details += [html.shaded("Probability lost without it", words[side], falls)]
        accuracies = "; ".join(f"{name} {each.history_.accuracy.max():.1%}" for name, each in result.items())
        caption = f"{self.live.source}; one seed; {controls.describe(settings)}."
        likeliest = probabilities[answer.rank(ascending=False, method="first") <= MOST_CLASSES]
        picture = plots.attention_summary(likeliest, model.history_, model.epochs_, caption)
        return picture, html.note(accuracies, "Validation accuracy at the best epoch:"), html.join(*details)
