"""What the live panels compute, and the data that they compute it on."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lib.classifiers import BiESNClassifier
from lib.classifiers.inputs import EmbeddedOnce
from lib.corpora import Dataset, load_dataset, make_probe
from lib.evaluation.explanation import probability_lost
from lib.evaluation.fits import fit_and_score
from lib.evaluation.intervals import interval
from lib.evaluation.splits import checked, hold_out, title_of
from lib.support.checks import check_choice
from lib.support.files import Unavailable, study_folder
from lib.text import load_embeddings

# Our own sentences, so that a saved notebook never shows a line of a corpus.
EXAMPLES = {
    "trec": ("Which river runs past the oldest lighthouse in Portugal?",),
    "sms": ("You have won a free cruise! Text YES now to claim your prize.",),
    "snli": ("A girl in a yellow coat feeds ducks by the pond.", "The girl is asleep indoors."),
}
STAND_IN_EXAMPLES = (
    "Draw a dashed line across the whole figure.",
    "The line keeps its place when the axes are zoomed.",
)


@dataclass(frozen=True, repr=False)
class Live:
    """The corpus and embeddings for a notebook's live part, and what had to be replaced to get them."""

    data: Dataset
    embeddings: str
    example: tuple[str, ...]
    notices: tuple[str, ...] = ()

    @property
    def source(self) -> str:
        sizes = self.data.sizes
        return (
            f"{self.data.title}: {sizes['train']:,} to fit, {sizes['validation']:,} to validate; "
            f"{self.embeddings} embeddings"
        )

    @cached_property
    def texts(self) -> tuple[EmbeddedOnce, EmbeddedOnce]:
        """The training and validation texts, which no slider changes."""
        train, validation = self.data.train.text, self.data.validation.text
        return EmbeddedOnce(train, projections=True), EmbeddedOnce(validation, projections=True)

    def sampled(self, train: int, validation: int) -> "Live":
        """A fixed sample of the rows, for a live part that would be slow on all of them."""
        parts = {"train": train, "validation": validation}
        tables = {split: getattr(self.data, split) for split in parts}
        taken = {s: t.sample(min(len(t), parts[s]), random_state=0).reset_index(drop=True) for s, t in tables.items()}
        return replace(self, data=replace(self.data, **taken))

    def probe(self, kind: str) -> "Live":
        """A probe of word order, made from these texts."""
        return replace(self, data=make_probe(self.data, kind))

    def __repr__(self) -> str:
        return "\n".join([*self.notices, f"Live cells run on {self.source}."])


def live_data(name: str = "trec") -> Live:
    """The real corpus and the default embeddings where they can be had; otherwise stand-ins, under a notice."""
    check_choice("The corpus", name, EXAMPLES)
    with ThreadPoolExecutor(1) as pool:  # side by side, so that the waits on a silent network overlap
        table = pool.submit(live_embeddings)
        try:
            live = Live(load_dataset(name), "minilm", EXAMPLES[name])
        except Unavailable:
            live = _stand_in(name, f"NOT {name.upper()}: built-in texts are used instead. {_how_to_get(name)}")
    embeddings, notices = table.result()
    return replace(live, embeddings=embeddings, notices=live.notices + notices)


def live_embeddings() -> tuple[str, tuple[str, ...]]:
    """The name of the table to use, and a notice if it is not the default."""
    try:
        return load_embeddings("minilm").name, ()
    except Unavailable:
        return "random", (f"NOT MiniLM: weaker, random word vectors are used instead. {_how_to_get('minilm')}",)


def _how_to_get(name: str) -> str:
    return f"The download failed; `untrained data {name}` says why."


def _stand_in(name: str, notice: str) -> Live:
    """A task of the same shape, and small enough to be live."""
    data = load_dataset("docstrings", task="pairs" if name == "snli" else "subjects")
    if name == "sms":
        splits = {split: getattr(data, split) for split in data.sizes}
        rare = {s: t.assign(label=t.label.where(t.label == "plots", "other")) for s, t in splits.items()}
        data = replace(data, title="Built-in docstrings, plots against the rest", **rare)
    live = Live(data, "random", STAND_IN_EXAMPLES[: len(EXAMPLES[name])], (notice,))
    return live.sampled(*{"trec": (4362, 1090), "sms": (1000, 674), "snli": (3000, 1000)}[name])


@dataclass(frozen=True, repr=False)
class Example:
    path: Path
    embeddings: str
    notices: tuple[str, ...]

    def __repr__(self) -> str:
        return "\n".join([*self.notices, f"Live cells run on {self.path.name}; {self.embeddings} embeddings."])


def live_example() -> Example:
    """The default embeddings where they can be had; otherwise random ones, under a notice."""
    return Example(study_folder() / "data" / "examples" / "tickets-model-labelled.csv", *live_embeddings())


def live_table(table: pd.DataFrame, embeddings: str = "minilm") -> Live:
    """At most 5,000 rows to fit on and 1,000 to validate on. The example is the start of a held-out text."""
    fitted, held = hold_out(checked(table))
    data = Dataset("own", title_of(table), fitted, held, held[:0])
    example = tuple(" ".join(text.split()[:30])[:200] for text in held.iloc[0, :-1])
    return Live(data, embeddings, example).sampled(5000, 1000)


@dataclass(frozen=True)
class Trial:
    """A Bi-ESN fitted on the training rows. `answers` has the validation rows with `predicted` and `score`."""

    model: BiESNClassifier
    seconds: float
    answers: pd.DataFrame

    @property
    def accuracy(self) -> float:
        return 100 * float((self.answers.label == self.answers.predicted).mean())

    @property
    def margin(self) -> float:
        """Half the width of the 95% interval that the size of the validation set leaves."""
        return interval(self.answers.label == self.answers.predicted).margin

    def worst_mistakes(self, count: int = 5) -> pd.DataFrame:
        """The wrong answers that were given most firmly."""
        return self.answers[self.answers.label != self.answers.predicted].nlargest(count, "lead")


def try_bi_esn(live: Live, **settings: Any) -> Trial:
    (train_texts, validation_texts), validation = live.texts, live.data.validation
    model = BiESNClassifier(embeddings=live.embeddings, **settings)
    outcome = fit_and_score(
        lambda rows: model.fit(train_texts, rows.label),
        live.data.train,
        validation,
        answer=partial(class_scores, texts=validation_texts),
    )
    scores = outcome.answers
    truth = scores.to_numpy()[np.arange(len(scores)), scores.columns.get_indexer(validation.label)]
    found = {"predicted": scores.idxmax(axis=1), "lead": scores.max(axis=1) - truth, "score": scores.iloc[:, -1]}
    return Trial(model, outcome.seconds, validation.reset_index(drop=True).assign(**found))


def class_scores(model: Any, texts: Any) -> pd.DataFrame:
    """A column of scores for each class, also when there are two."""
    scores = model.decision_function(texts)
    return pd.DataFrame(np.column_stack([-scores, scores]) if scores.ndim == 1 else scores, columns=model.classes_)


def removal_effects(model: Any, texts: tuple[str, ...], words: list[list[str]]) -> list[np.ndarray]:
    """For each word of a text or pair, how far the predicted class's probability falls without that word."""
    effects = []
    for side, text in enumerate(texts):
        spans = [(0, 0)]
        for word in words[side]:
            end = spans[-1][1]
            start = text.find(word, end)
            spans.append((start, start + len(word)) if start >= 0 else (end, end))  # [CLS] is not in the text
        effects.append(probability_lost(model, texts, side, spans[1:]))
    return effects
