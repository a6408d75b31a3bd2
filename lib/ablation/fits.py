"""One fit of the bench: what identifies it, how it is scored, and a guess at its time."""

import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lib.ablation.factors import build
from lib.corpora import Dataset
from lib.corpora.dataset import texts_of
from lib.experiments.runs import machine, shuffled_words
from lib.experiments.statistics import pack
from lib.experiments.store import Record, key_of
from lib.text import load_embeddings


@dataclass(frozen=True)
class Fit:
    """`settings` has a value for every factor, so that two grids that share a cell share its key."""

    model: str
    settings: dict[str, Any]
    seed: int
    scored_on: str

    @cached_property
    def key(self) -> str:
        settings = {name: _canonical(value) for name, value in self.settings.items()}
        if (table := Path(str(settings.get("embeddings"))).expanduser()).is_file():  # which may be edited
            settings["embeddings"] = [str(table.resolve()), table.stat().st_size, table.stat().st_mtime]
        return key_of({"model": self.model, "settings": settings, "seed": self.seed, "scored_on": self.scored_on})

    def tables(self, data: Dataset) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows to fit on and the rows to score."""
        fit, held = data.before(self.scored_on), getattr(data, self.scored_on)
        if rows := self.settings["training_size"]:
            fit = fit.sample(rows, random_state=self.seed)
        if self.settings["word_order"] == "shuffled":
            rng = np.random.default_rng(self.seed)
            fit, held = shuffled_words(fit, rng), shuffled_words(held, rng)
        return fit, held

    def execute(self, data: Dataset) -> Record:
        """A network stops early on a part of its training rows, so the scored rows choose nothing."""
        (fit, held), model = self.tables(data), build(self.model, self.settings, self.seed)
        if hasattr(model, "embeddings"):
            load_embeddings(model.embeddings, scaled=model.scale_embeddings)  # a download is not part of the time
        started = time.perf_counter()
        correct = model.fit(texts_of(fit), fit.label).predict(texts_of(held)) == held.label.to_numpy()
        seconds = round(time.perf_counter() - started, 3)
        return {
            "key": self.key,
            "run": {"label": self.model, "settings": self.settings, "seed": self.seed, "scored_on": self.scored_on},
            "results": {"accuracy": 100 * correct.mean(), "correct": pack(correct), "seconds": seconds},
            "data": {"fingerprint": data.fingerprint, "fitted_rows": len(fit), "scored_rows": len(held)},
            "machine": machine(),
        }


def guess(model: str, settings: dict[str, Any], rows: int, tokens_a_row: float, paired: bool) -> float:
    """Seconds on one recent core, from the counts of notebook 06. Finished fits correct it for the machine."""
    tokens, units = rows * tokens_a_row, np.mean(settings.get("hidden_size", 192))
    if model == "TF-IDF + SVM":
        return 0.05 + 1.5e-5 * tokens
    width = units * (2 if settings.get("direction", "both") == "both" else 1)
    states = tokens * width * (2e-9 + 1e-10 * units * (settings.get("topology") in ("dense", "sparse")))
    if "max_epochs" in settings:
        epochs = min(settings["max_epochs"], np.inf if settings["patience"] is None else 18)
        return float(0.1 + states + epochs * tokens * (4e-6 + 1e-7 * width * (1 if model == "Bi-GRU" else 0.15)))
    features = width * (3 if paired else 1)
    smaller = min(rows, features)
    return float(0.05 + 1e-6 * tokens + states + 3e-11 * rows * features * smaller + 1.5e-10 * smaller**3)


def _canonical(value: Any) -> Any:
    """1 and 1.0 are one setting."""
    if isinstance(value, tuple | list):
        return [_canonical(part) for part in value]
    return float(value) if isinstance(value, int) and not isinstance(value, bool) else value
