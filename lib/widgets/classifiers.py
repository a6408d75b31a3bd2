"""The classifiers' panels: a Bi-ESN (notebooks 00 and 02), attention (03 and 05), and a rare class (04)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import matthews_corrcoef

from lib import plots
from lib.classifiers import BiESNAttentionClassifier, BiESNClassifier
from lib.corpora.dataset import texts_of
from lib.corpora.probes import PROBES, plain_words
from lib.evaluation.fits import confusion
from lib.experiments.live import Live, Trial, class_scores, removal_effects, try_bi_esn
from lib.plots import Picture, html
from lib.support.checks import spelled
from lib.text import load_embeddings
from lib.widgets import controls
from lib.widgets.panel import KEPT, Panel, Values

SIZES = (4, 16, 32, 64, 128, 256, 512, 1000, 2000)
BY_SIZE = "= size"  # a penalty equal to the hidden size: near the best one, and quicker than searching for it
LABELS = "labels"  # the task that is no probe: the corpus's own
MOST_WORDS = 100  # each word costs one more prediction
MOST_CLASSES = 10


class ClassifierPanel(Panel):
    """A Bi-ESN on the corpus's own labels, or on a probe made from its texts. `trail` is a table of every try.

    `only` names the controls to offer. `opening` has first values in place of the model's defaults, and one whose
    control is not offered stays as it is.
    """

    FOLLOWS = True

    def __init__(self, live: Live, only: Sequence[str] | None = None, opening: Values | None = None) -> None:
        self.live = live
        self._tasks = {LABELS: live}
        self._figures: dict[str, plots.FitSummary] = {}
        self._tries: dict[tuple, dict[str, Any]] = {}
        self._tries_drawn = 0
        probes = [(f"Probe: {probe.title}", kind) for kind, probe in PROBES.items()]
        settings = {"task": controls.menu("Task", [(live.data.title, LABELS), *probes])}
        settings |= controls.reservoir(SIZES, 256, BiESNClassifier.input_scaling, "spread")
        settings["pooling"] = controls.menu("Pooling", ["final", "mean", "max"])
        settings["ridge"] = controls.slider("Ridge penalty", (BY_SIZE, "auto", 0.01, 1, 100, 10_000, 1e6), BY_SIZE)
        controls.set_values(settings, opening or {})
        chosen = {name: settings[name] for name in only or settings}
        self._fixed = {name: value for name, value in (opening or {}).items() if name not in chosen}
        super().__init__(chosen, {"text": controls.text_box("Your own text", *live.example)}, live.notices)

    @property
    def trail(self) -> pd.DataFrame:
        return pd.DataFrame(list(self._tries.values()), pd.RangeIndex(1, len(self._tries) + 1, name="try"))

    def compute(self, **settings: Any) -> Trial:
        full: Values = {"hidden_size": 256, "ridge": BY_SIZE} | self._fixed | settings
        if full["ridge"] == BY_SIZE:
            full["ridge"] = full["hidden_size"]
        if (task := full.pop("task", LABELS)) not in self._tasks:
            self._tasks[task] = self.live.probe(task)
        trial = try_bi_esn(self._tasks[task], **full)
        self._tries[tuple(settings.values())] = settings | {"accuracy": trial.accuracy, "seconds": trial.seconds}
        return trial

    def show(self, result: Trial, settings: Values, **queries: Any) -> tuple[Picture | None, str, str]:
        task, text = (self._fixed | settings).get("task", LABELS), queries["text"]
        # Accuracies on different tasks cannot be compared, so each task has a trail of its own.
        tries = {key: row for key, row in self._tries.items() if row.get("task", task) == task}
        picture = None
        if settings != self.shown or len(tries) != self._tries_drawn:
            self._tries_drawn, now = len(tries), list(tries).index(tuple(settings.values()))
            accuracies = [row["accuracy"] for row in tries.values()]
            picture = self._figure(task).showing(confusion(result.answers), accuracies, now, result.margin)
        summary = html.note(
            f"Fitted in {result.seconds:.2f} s, with penalty {spelled(float(f'{result.model.ridge_:.3g}'))}.",
            f"Validation accuracy {result.accuracy:.1f}% ± {result.margin:.1f}.",
        )
        if probe := PROBES.get(task):
            summary = html.join(summary, html.note(f"{probe.question} Guessing scores {1 / len(probe.classes):.0%}."))
            text = " ".join(plain_words(text))
        scores = class_scores(result.model, [text]).iloc[0].sort_values(ascending=False)
        answer = html.shaded(f"Answer: {scores.index[0]}", list(scores.index), scores)
        mistakes = result.worst_mistakes()[["label", "predicted", "text"]].rename(columns={"label": "true class"})
        latest = [_as_text(number, row) for number, row in list(enumerate(tries.values(), 1))[:-7:-1]]
        details = html.join(
            answer if text.strip() else html.note("Type a text to classify it."),
            html.table(mistakes, "The worst mistakes"),
            html.table(pd.DataFrame(latest), "The latest tries"),
        )
        return picture, summary, details

    def _figure(self, task: str) -> plots.FitSummary:
        if task not in self._figures:
            live = self._tasks[task]
            caption = "; ".join(filter(None, [live.source, "one seed", controls.describe(self._fixed)]))
            self._figures[task] = plots.FitSummary(sorted(live.data.train.label.unique()), f"{caption}.")
        return self._figures[task]


def _as_text(number: int, tried: Values) -> dict[str, str]:
    cells = {"try": number} | tried | {"accuracy": f"{tried['accuracy']:.1f}", "seconds": f"{tried['seconds']:.2f}"}
    return {name.replace("_", " "): controls.as_text(value) for name, value in cells.items() if name != "task"}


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
        caption = f"{self.live.source}; one seed; {controls.describe(settings)}."
        accuracies = "; ".join(f"{name} {each.history_.accuracy.max():.1%}" for name, each in result.items())
        summary = html.note(accuracies, "Validation accuracy at the best epoch:")
        counts = [len(load_embeddings(self.live.embeddings).words(text)) if text.strip() else 0 for text in texts]
        if not 0 < min(counts) <= max(counts) <= MOST_WORDS:
            unanswered = pd.DataFrame(0, model.classes_[:MOST_CLASSES], list(result))
            why = f"This panel shows up to {MOST_WORDS} words, and the text has {max(counts):,}."
            advice = html.note(why if min(counts) else "Type a text in each box to classify it.", alert=True)
            return plots.attention_summary(unanswered, model.history_, model.epochs_, caption), summary, advice
        attention = list(model.attention(row)[0]) if self.paired else model.attention(row)
        words = [list(table.index) for table in attention]
        columns = {name: each.predict_proba(row if each.paired_ else texts[-1:])[0] for name, each in result.items()}
        probabilities = pd.DataFrame(columns, model.classes_)
        answer = probabilities.iloc[:, 0]
        details = [html.note(f"with probability {answer.max():.2f}", f"Answer: {answer.idxmax()}")]
        if not model.is_familiar(row)[0]:
            details.append(html.note("This is unlike the training texts, so the model only guesses.", alert=True))
        for side, falls in enumerate(removal_effects(model, texts, words)):
            if self.paired:
                details.append(html.note("", self.columns[side]))
            details += [html.shaded(f"Attention, {head}", words[side], A) for head, A in attention[side].items()]
            details += [html.shaded("Probability lost without it", words[side], falls)]
        likeliest = probabilities[answer.rank(ascending=False, method="first") <= MOST_CLASSES]
        picture = plots.attention_summary(likeliest, model.history_, model.epochs_, caption)
        return picture, summary, html.join(*details)


class ImbalancePanel(Panel):
    """For two classes, of which the second in alphabetical order is the rare one."""

    FOLLOWS = True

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
            f"MCC {matthews_corrcoef(answers.label, answers.predicted):z.2f}.",
        )
        score = class_scores(result.model, [queries["text"]])[self.rare][0]
        answer = html.note(f"(score {score:+z.2f})", f"Answer: {self.rare if score > threshold else self.common}")
        if not queries["text"].strip():
            answer = html.note("Type a text to classify it.")
        return plots.score_histogram(answers, counts, threshold, caption), summary, answer
