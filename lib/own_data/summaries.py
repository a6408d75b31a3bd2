"""Training the summariser on a user's pairs, and judging it against their first sentences."""

import math
import shutil
import tempfile
import time
import weakref
from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lib.evaluation.fits import summaries_of
from lib.evaluation.intervals import Estimate, estimate, resampled_means
from lib.evaluation.splits import hold_out, text_keys
from lib.evaluation.summaries import lead, rouge_by_row
from lib.hred import Settings, Summarizer
from lib.progress import watched_by
from lib.support.checks import check_number, counted
from lib.text.words import sentences

MOST_HELD, FEWEST = 300, 10
HOLDS_WORDS = (
    "A saved summariser holds the words of its training texts, names included. Share it only as you would them."
)
HEADINGS = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeLsum": "ROUGE-Lsum"}


class SummaryTrial:
    """A fifth of the documents, or 300 at most, are held out. `settings` are those of `Summarizer`."""

    def __init__(self, table: pd.DataFrame, seed: int = 0, **settings: Any) -> None:
        shuffled = table.sample(frac=1, random_state=seed).reset_index(drop=True)
        if (keys := text_keys(shuffled)).nunique() < FEWEST:
            raise ValueError(f"A summariser needs {FEWEST} different documents, and thousands to be of use.")
        self.held = hold_out(shuffled, seed)[1][:MOST_HELD]
        self.train = shuffled[~keys.isin(keys[self.held.index])]
        self.protocol = f"Trained on {len(self.train):,} documents, and scored on {counted(len(self.held), 'other')}."
        epochs = settings.get("epochs")
        if epochs is not None:
            check_number("epochs", epochs)
        updates = (epochs or 1) * len(self.train) // Settings.batch_size
        often: dict[str, Any] = {"record_every": int(np.clip(updates // 200, 1, 10))}
        often["validate_every"] = int(max(10, updates // 10))
        self.model = Summarizer(random_state=seed, **often | settings)

    def fitting(self, checkpoint: str | None = None) -> Iterator[pd.DataFrame]:
        held = self.held.article, self.held.summary
        return self.model.fitting(self.train.article, self.train.summary, held, checkpoint)

    @cached_property
    def _rouge(self) -> dict[str, pd.DataFrame]:
        """For the model, and for as many first sentences as a summary usually has."""
        count = max(1, round(self.train.summary[:500].map(lambda text: len(sentences(text, 500))).median()))
        written = {
            "Summariser": summaries_of(self.model, self.held.article),
            f"First {count} sentences" if count > 1 else "First sentence": [lead(a, count) for a in self.held.article],
        }
        return {name: rouge_by_row(summaries, self.held.summary) for name, summaries in written.items()}

    def scores(self) -> dict[str, dict[str, Estimate]]:
        return {name: {kind: _estimate(rows[kind]) for kind in rows} for name, rows in self._rouge.items()}

    def described(self) -> pd.DataFrame:
        rows = [
            {"": name} | {HEADINGS[kind]: score.level for kind, score in own.items()}
            for name, own in self.scores().items()
        ]
        return pd.DataFrame(rows)

    @property
    def conclusion(self) -> str:
        model, first = self._rouge.values()
        gap = _estimate(model.rouge1 - first.rouge1)
        verdict = "better than" if gap.low > 0 else "worse than" if gap.high < 0 else "not clearly different from"
        lines = [f"The summariser is {verdict} copying the start: the gap in ROUGE-1 is {gap}."]
        curve = self.model.history_.set_index("articles").validation_perplexity
        if curve.iloc[-1] > 1.1 * curve.min():
            lines.append(f"It overfits, and was best after {curve.idxmin() / len(self.train):.1f} passes.")
        if cut := self.model.data_["articles_cut"]:
            lines.append(
                f"Only the first {self.model.settings.article_tokens} tokens were read of {counted(cut, 'document')}."
            )
        return " ".join(lines)

    def samples(self, document: str | None = None) -> pd.DataFrame:
        """What it writes for a document, or else for three held-out ones."""
        rows = pd.DataFrame({"article": [document]}) if document else self.held[:3]
        shown = rows.map(lambda text: text if len(text) < 300 else f"{text[:299]}…")
        shown = shown.rename(columns={"article": "Document", "summary": "Its summary"})
        return shown.assign(Written=summaries_of(self.model, rows.article))


class PausableTrial(SummaryTrial):
    """A trial that trains a few updates at a time, and can be scored before its end. It needs `epochs`."""

    def __init__(self, table: pd.DataFrame, seed: int = 0, **settings: Any) -> None:
        super().__init__(table, seed, **settings)
        self.history, self.finished = pd.DataFrame(), False
        self.planned = round(settings["epochs"] * len(self.train))  # documents to see
        self._whole, self._folder = self.model, tempfile.mkdtemp()
        weakref.finalize(self, shutil.rmtree, self._folder, ignore_errors=True)
        self._run: Iterator[pd.DataFrame] | None = None
        self._timed_articles, self._timed_seconds, self._model_articles = 0, 0.0, -1

    @property
    def articles(self) -> int:
        return int(self.history.articles.iloc[-1]) if len(self.history) else 0

    @property
    def has_model(self) -> bool:
        """Whether `model` holds all the training so far."""
        return self._model_articles == self.articles

    @property
    def seconds_left(self) -> float:
        """0 until a step has been timed."""
        return (self.planned - self.articles) * self._timed_seconds / max(1, self._timed_articles)

    def step(self) -> None:
        """Train until the history has a new row."""
        if self._run is None:
            self.model = self._whole
            self._run = self.fitting(f"{self._folder}/whole")
        before, started = self.articles, time.monotonic()
        run, self._run = self._run, None  # an error ends a generator
        with watched_by(lambda *_: None):  # and so would Stop
            history = next(run, None)
        if history is None:
            self.finished = True
            return self._adopt(self._whole)
        self._run, self.history = run, history
        if 0 < before < self.articles:  # the first step also reads the texts
            self._timed_articles += self.articles - before
            self._timed_seconds += time.monotonic() - started

    def keep_so_far(self) -> None:
        """Make `model` the one trained so far, by repeating the updates since the last checkpoint."""
        if not self.has_model:
            settings = self._whole.settings
            epochs = self.history["update"].iloc[-1].item() / math.ceil(len(self.train) / settings.batch_size)
            model = Summarizer(device=self._whole.device, **asdict(settings) | {"epochs": epochs})
            checkpoint = shutil.copy(f"{self._folder}/whole", f"{self._folder}/part")
            held = self.held.article, self.held.summary
            self._adopt(model.fit(self.train.article, self.train.summary, held, checkpoint))

    def _adopt(self, model: Summarizer) -> None:
        self.model, self._model_articles = model, self.articles
        vars(self).pop("_rouge", None)


def _estimate(scores: pd.Series) -> Estimate:
    return estimate(resampled_means(scores))
