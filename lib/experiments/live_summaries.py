"""What the summariser's panels run on: the shipped models, our example articles, and a small live race."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd

from lib.corpora import Dataset, load_dataset, news
from lib.experiments.live import Live
from lib.hred import Summarizer
from lib.hred.settings import ENCODERS
from lib.progress import watched_by
from lib.support.files import study_folder
from lib.support.storage import load_model

# Short texts, few words and large steps, so that a difference shows in a minute or two.
SMALL: dict[str, Any] = {"decoder_size": 32, "embedding_size": 32, "vocabulary_size": 2000, "learning_rate": 0.016}
SMALL |= {"article_tokens": 120, "summary_tokens": 30, "record_every": 1, "validate_every": 20}
TINY: dict[str, Any] = {"decoder_size": 32, "embedding_size": 16, "learning_rate": 0.016, "averaging": 0.9, "epochs": 1}
TINY |= {"record_every": 20, "validate_every": 20}
RACE = 6400  # articles that each model sees


def shipped_models(names: Iterable[str] = ENCODERS) -> dict[str, Summarizer]:
    """The paper's four, unless others are named. The fifth is "best-frozen"."""
    return {name: load_model(study_folder() / "data" / "checkpoints" / name) for name in names}


def example_articles() -> dict[str, str]:
    """Invented news, by headline."""
    texts = (path.read_text("utf-8") for path in sorted((study_folder() / "data" / "examples").glob("article-*.txt")))
    return {headline: body.strip() for headline, _, body in (text.partition("\n") for text in texts)}


def sentences_to_copy() -> pd.DataFrame:
    """Each line of each example article, as a summary of that article."""
    pairs = [(article, line) for article in example_articles().values() for line in article.splitlines()]
    return pd.DataFrame(pairs, columns=["article", "summary"])


def live_news() -> Live:
    """A sample of CNN/Daily Mail if it is on this machine. It is too large to download unasked."""
    if news.is_on_this_machine():
        return Live(load_dataset(news.NAME), "learnt", ()).sampled(RACE, 200)
    notice = "NOT CNN/DAILY MAIL: built-in texts are used instead. `untrained data cnn_dailymail` fetches it (800 MB)."
    return Live(load_dataset("docstrings", task="summaries"), "learnt", (), (notice,)).sampled(RACE, 200)


def copying_curve(data: Dataset, encoder: str, **settings: Any) -> pd.DataFrame:
    """The history of a tiny summariser over one pass, which on `copying_task()` takes seconds."""
    train, held = data.train, data.validation
    return (
        Summarizer(encoder, **TINY | settings).fit(train.article, train.summary, (held.article, held.summary)).history_
    )


class Race:
    """A trained and an ESN encoder that start alike and take turns on the same batches."""

    def __init__(self, live: Live, **settings: Any) -> None:
        train, held = live.data.train, live.data.validation
        self.histories: dict[str, pd.DataFrame] = {}
        self._runs: dict[str, Iterator[pd.DataFrame]] = {
            encoder: Summarizer(encoder, epochs=RACE / len(train), **SMALL | settings).fitting(
                train.article, train.summary, (held.article, held.summary)
            )
            for encoder in ("trained", "esn")
        }
        self.finished = False

    def step(self) -> None:
        """One update of each model."""
        with watched_by(lambda *_: None):  # an interruption inside would end the run for good
            for encoder, run in self._runs.items():
                if (history := next(run, None)) is None:
                    self.finished = True
                else:
                    self.histories[encoder] = history
        self.finished = self.finished or self.articles >= RACE

    @property
    def articles(self) -> int:
        return int(self.histories["esn"].articles.iloc[-1]) if self.histories else 0
