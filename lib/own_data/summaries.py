"""Training the summariser on a user's pairs, and judging it against their first sentences."""

import time
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from lib.evaluation.fits import summaries_of
from lib.evaluation.intervals import Estimate, estimate, resampled_means
from lib.evaluation.splits import copy_groups, count_near_copies, fold_numbers, in_fixed_order
from lib.evaluation.summaries import lead, rouge_by_row
from lib.hred import Settings, Summarizer
from lib.progress import watched_by
from lib.support.checks import counted
from lib.text.words import sentences

MOST_HELD, FEWEST = 300, 10
HOLDS_WORDS = (
    "A saved summariser holds the words of its training texts, names included. Share it only as you would them."
)
HEADINGS = {"rouge1": "ROUGE-1", "rouge2": "ROUGE-2", "rougeLsum": "ROUGE-Lsum"}


class SummaryTrial:
    """A fifth of the documents, or 300 at most, are held out. `settings` are those of `Summarizer`."""

    def __init__(self, table: pd.DataFrame, seed: int = 0, **settings: Any) -> None:
        table = in_fixed_order(table).reset_index(drop=True)
        groups = copy_groups(table)
        if len(set(groups)) < FEWEST:
            raise ValueError(
                f"A summariser needs {FEWEST} different documents, and thousands to be of use. "
                "Near copies count as one."
            )
        self.held = table[fold_numbers(table, seed, groups) == 0][:MOST_HELD]
        self.train = table[~np.isin(groups, groups[self.held.index])]
        self.protocol = f"Trained on {len(self.train):,} documents, and scored on {counted(len(self.held), 'other')}."
        if copies := count_near_copies(table, groups):
            self.protocol += f" {copies:,} documents have a near copy, which was kept on the same side."
        epochs = Settings(epochs=settings.get("epochs")).epochs or 1
        updates = int(epochs * len(self.train) / Settings.batch_size)
        often = {"record_every": np.clip(updates // 200, 1, 10), "validate_every": max(10, updates // 10)}
        self.model = Summarizer(random_state=seed, **often | settings)
        self._pairs = self.train.article, self.train.summary, (self.held.article, self.held.summary)

    def fitting(self, checkpoint: str | None = None) -> Iterator[pd.DataFrame]:
        return self.model.fitting(*self._pairs, checkpoint)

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
            {"": name} | {HEADINGS[kind]: score.level for kind, score in scores.items()}
            for name, scores in self.scores().items()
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
        self._trainer, self._seconds = self.model.trainer(*self._pairs), 0.0
        self.history, self.finished = pd.DataFrame(), False
        self.articles, self.planned = 0, round(settings["epochs"] * len(self.train))  # documents seen, and to see
        self.has_model = False  # whether `model` holds all the training so far

    @property
    def seconds_left(self) -> float:
        return (self.planned - self.articles) * self._seconds / max(1, self.articles)

    def step(self) -> None:
        """Train until the history has a new row."""
        trainer, started = self._trainer, time.monotonic()
        with watched_by(lambda *_: None):  # Stop waits for that row
            self.history = next(trainer.run())
        self._seconds += time.monotonic() - started
        self.articles, self.has_model, self.finished = trainer.articles, False, trainer.updates == trainer.total
        if self.finished:
            self.keep_so_far()

    def keep_so_far(self) -> None:
        """Make `model` the one trained so far."""
        if not self.has_model:
            self._trainer.record(validate=True)
            self.model.adopt(self._trainer)
            self.has_model = True
            vars(self).pop("_rouge", None)


def _estimate(scores: pd.Series) -> Estimate:
    return estimate(resampled_means(scores))
