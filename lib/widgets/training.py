"""The panels of notebooks 07 and 13: tiny summarisers with different encoders train side by side."""

from functools import lru_cache
from typing import Any

import pandas as pd

from lib.corpora import Dataset
from lib.corpora.spans import copying_task
from lib.experiments.live import Live
from lib.experiments.live_summaries import LIVE_ARTICLES
from lib.hred import Summarizer
from lib.plots import Picture, html
from lib.progress import report, watched_by
from lib.widgets import controls
from lib.widgets.panel import Panel, Values
from lib.widgets.pictures import learning_curves

# Short texts, few words and large steps, so that a difference shows in a minute or two.
SMALL: Values = {"decoder_size": 32, "learning_rate": 0.016, "validate_every": 20}
ON_NEWS = SMALL | {
    "embedding_size": 32,
    "vocabulary_size": 2000,
    "article_tokens": 120,
    "summary_tokens": 30,
    "record_every": 1,
}
ON_SPANS = SMALL | {"embedding_size": 16, "averaging": 0.9, "record_every": 20}
OF_A_RESERVOIR = ("spectral_radius", "input_scaling")


class Training:
    """That of one summariser on so many `articles`, a few updates at a time."""

    def __init__(self, data: Dataset, articles: int, **settings: Any) -> None:
        train, held = data.train, data.validation
        model = Summarizer(epochs=articles / len(train), **settings)
        self._histories = model.fitting(train.article, train.summary, (held.article, held.summary))
        self._planned = articles
        self.step()  # so that there are curves to draw, however soon Stop comes

    def step(self) -> None:
        with watched_by(lambda *_: None):  # Stop inside would end the training for good
            history = next(self._histories, None)
        if history is None:  # whole batches seldom add up to the very number
            self.seen = self._planned
        else:
            self.history, self.seen = history, min(history.articles.iloc[-1], self._planned - 1)


class TrainingPanel(Panel):
    """A slider starts anew those encoders that it affects. Stop keeps the curves, and Train goes on from there."""

    CACHED, SAVES_DETAILS = 0, True  # the trainings have a cache of their own
    ENCODERS, MODEL, SIZE = ("trained", "esn"), ON_NEWS, 32
    FIRST = 320  # articles behind the picture that is there from the start

    def __init__(self, live: Live, **more_settings: Any) -> None:
        self.articles, self.live = LIVE_ARTICLES if self.FIRST else len(live.data.train), live
        if live.data.name == "docstrings":  # which are so seldom copied from that no gap shows
            notice = "NOT CNN/DAILY MAIL: a made-up task is used instead, to copy six words in a row from thirty."
            self.live = Live(copying_task(self.articles), "learnt", (), (notice,), is_private=False)
        self.runs: dict[str, Values] = {}
        self._training = lru_cache(32)(Training)
        sliders = controls.reservoir((8, 16, 32, 64), self.SIZE, scaling=1.0, leak=1.0)
        settings = {"encoder_size": sliders["hidden_size"]} | {name: sliders[name] for name in OF_A_RESERVOIR}
        super().__init__(settings | more_settings, {}, self.live.notices)
        self.train_button = self.add_button("Train", "train")

    def changed(self, name: str) -> None:
        self.start("train")

    def compute(self, **settings: Any) -> dict[str, Training]:
        shared = {name: value for name, value in settings.items() if name not in OF_A_RESERVOIR}
        *networks, reservoir = self.ENCODERS
        by_encoder = dict.fromkeys(networks, shared) | {reservoir: settings}
        return {
            encoder: self._training(self.live.data, self.articles, encoder=encoder, **self.MODEL, **chosen)
            for encoder, chosen in by_encoder.items()
        }

    def show(self, result: dict[str, Training], settings: Values, **queries: Any) -> tuple[Picture, str, str]:
        goal = self.articles if self.action else self.FIRST or self.articles
        with self.until_stopped():
            while (last := min(result.values(), key=lambda training: training.seen)).seen < goal:
                report("Training", last.seen, self.articles)
                last.step()
                if self.preview_is_due:
                    self.preview(*self._so_far(result, settings))
        picture, summary = self._so_far(result, settings)
        return picture, summary, html.scrolled(html.table(pd.DataFrame(self.runs.values()), "Your runs"))

    def _so_far(self, trainings: dict[str, Training], settings: Values) -> tuple[Picture, str]:
        """All are shown as far as the one that is furthest behind, so that they can be compared."""
        last = min(trainings.values(), key=lambda training: len(training.history))
        histories = {encoder: training.history[: len(last.history)] for encoder, training in trainings.items()}
        picture = learning_curves(histories, self.articles, f"{self.live.source}; one seed.")
        progress = f"{last.seen:,} of {self.articles:,} articles seen."
        if "validation_perplexity" not in last.history:
            return picture, html.note("", progress)
        ends = {encoder: history.validation_perplexity.dropna().iloc[-1] for encoder, history in histories.items()}
        scores = {encoder: f"{end:.2f}" for encoder, end in ends.items()}
        scores["gap"] = f"{ends[self.ENCODERS[-1]] / ends['trained'] - 1:+z.0%}"
        described = controls.describe(settings)
        self.runs[described] = {"settings": described, "articles seen": last.seen} | scores
        return picture, html.note(f"Validation perplexity: {controls.describe(scores)}.", progress)


class CopyingPanel(TrainingPanel):
    """Three encoders make one pass over the made-up copying task, which needs no corpus."""

    ENCODERS, MODEL, SIZE, FIRST = ("random", "trained", "delay"), ON_SPANS, 16, 0

    def __init__(self) -> None:
        live = Live(copying_task(), "learnt", (), is_private=False)
        super().__init__(live, continuation=controls.switch("Continuation"))
