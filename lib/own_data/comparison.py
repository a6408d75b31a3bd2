"""Several models on a user's table, each scored on the same texts, which none of them has seen."""

import math
import os
import warnings
from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from lib.corpora.reading.report import listed
from lib.evaluation.fits import Outcome, fit_and_score, label_scores, warm_up
from lib.evaluation.intervals import GAP, Estimate, interval
from lib.evaluation.models import COMPARED, COUNTING, LABELS, MAJORITY, MODELS
from lib.evaluation.splits import FOLDS, RARE, checked, distinct, fold_numbers, text_keys
from lib.own_data.conclusion import conclude, recommend
from lib.own_data.quick import TableWarning, quick_fit, table_mismatch, transformer_for
from lib.own_data.review import Review
from lib.progress import track
from lib.support.checks import check_choice, check_count, counted
from lib.text.embeddings import CONTEXTUAL

SCORED = 1000  # further folds are scored until there are this many test rows
FEWEST = 20


class Comparison:
    """Is training an encoder worth it on this table? Call `run`, then read `scores` and `conclusion`.

    Parameters
    ----------
    table : DataFrame
        As `read_labelled` gives. Repeats of a text under the same label count once.
    test : DataFrame, optional
        Without it, a fifth of `table` is held out, and on a small table each fifth in turn.
    models : some of "tfidf", "characters", "mean", "esn", "auto" and "gru"
        The majority class always comes first.
    pretrained : bool or str
        Add a pretrained sentence encoder as a yardstick: MiniLM, or the transformer of this hub name or folder.
    balanced : bool
        Every class counts the same, in fitting and in the accuracy.
    embeddings, device, seed
        As for `quick_fit`, which chooses each model's settings from its training rows alone.

    Attributes
    ----------
    protocol : str
        What was fitted on, scored on and left out.
    predictions : DataFrame
        The rows scored, with a column for each finished model.
    """

    CAVEAT = "In brackets are 95% intervals, for the luck of the rows scored. Another seed would move the scores too."

    def __init__(
        self,
        table: pd.DataFrame,
        test: pd.DataFrame | None = None,
        *,
        models: tuple[str, ...] | list[str] = COMPARED,
        pretrained: bool | str = False,
        balanced: bool = False,
        embeddings: str | os.PathLike = "minilm",
        device: str = "cpu",
        seed: int = 0,
    ) -> None:
        check_count("seed", seed, least=0)
        for model in models:
            check_choice("Each of the models", model, COMPARED)
        self.models, self.balanced = [model for model in COMPARED if model in models], balanced
        self.models += ["pretrained"] if pretrained else []
        named = CONTEXTUAL + pretrained.removeprefix(CONTEXTUAL) if isinstance(pretrained, str) else embeddings
        self._embeddings = dict.fromkeys(COMPARED, embeddings) | {"pretrained": transformer_for(named)}
        self.names = [MAJORITY, *(LABELS[model] for model in self.models)]
        self.measure = "Balanced accuracy" if balanced else "Accuracy"
        self._options: dict[str, Any] = {"balanced": balanced, "device": device, "seed": seed}
        test = None if test is None else checked(test, "test table")
        self._splits, self.protocol = _split(checked(table), test, balanced, seed)
        self._commonest = self._splits[0][0].label.value_counts().index[:1].to_numpy()
        self.predictions = pd.concat([held for _, held in self._splits])
        sizes = self.predictions.groupby("label").label.transform("size").to_numpy()
        self._weights = 1 / sizes if balanced else np.ones(len(sizes))
        self._costs: dict[str, dict[str, Any]] = {}
        self._reviews: dict[str, Callable[[], Review]] = {}
        self._mismatch = ""

    def run(self) -> "Comparison":
        for _ in self.running():
            pass
        return self

    def running(self) -> Iterator[str]:
        """`run`, yielding each model's name as it finishes. After an interruption it goes on with the rest."""
        for model, name in zip((None, *self.models), self.names, strict=True):
            if name not in self._costs:
                tried = [self._try(model, *split) for split in track(self._splits, name)]
                self.predictions[name] = np.concatenate([outcome.answers for outcome in tried])
                settings = " ".join(repr(tried[0].model).split()) if model else ""
                self._costs[name] = {"seconds": float(np.mean([one.seconds for one in tried])), "settings": settings}
                if model:
                    folds = [(outcome.model, held) for outcome, (_, held) in zip(tried, self._splits, strict=True)]
                    self._reviews[name] = cache(partial(Review, name, folds))
                yield name

    @property
    def scores(self) -> pd.DataFrame:
        """For each finished model: accuracy with its 95% interval, macro F1, and seconds for a search and fit."""
        rows = {}
        for name, costs in self._costs.items():
            accuracy, low, high = interval(self._right(name), weights=self._weights)
            f1 = label_scores(self.predictions.label, self.predictions[name])["f1"]
            rows[name] = {"accuracy": accuracy, "low": low, "high": high, "f1": f1} | costs
        return pd.DataFrame.from_dict(rows, "index")

    def described(self) -> pd.DataFrame:
        """`scores` as text, with each model's gap to the first one fitted."""
        rows, first = [], self.names[:2][-1]
        for name, row in self.scores.iterrows():
            gap = "" if name in self.names[:2] else str(self.gap(str(name), first))
            accuracy = Estimate(row.accuracy, row.low, row.high).level
            rows.append((name, accuracy, f"{row.f1:.1f}", gap, f"{row.seconds:.1f}"))
        return pd.DataFrame(rows, columns=["Model", f"{self.measure} (%)", "Macro F1 (%)", f"Minus {first}", "Seconds"])

    def gap(self, first: str, second: str) -> Estimate:
        """The accuracy of `first` minus that of `second`, paired by text, with its 95% interval."""
        for name in (first, second):
            check_choice("A finished model", name, self._costs)
        return interval(self._right(first) - self._right(second), GAP, self._weights)

    @property
    def recommended(self) -> str | None:
        """The model to use, as `quick_fit` names it; None if none clearly beats the majority class."""
        name = recommend(self.scores, self.gap)
        return next((model for model in LABELS if LABELS[model] == name), None)

    @property
    def conclusion(self) -> str:
        lines = [conclude(self.scores, self.gap, self.predictions.label, self.balanced), self._mismatch]
        if str(self.embeddings_of("mean")).startswith(CONTEXTUAL):
            lines.append("The embeddings are a pretrained transformer's states, so no model on them is untrained.")
        return "\n".join(filter(None, lines))

    def embeddings_of(self, model: str) -> str | os.PathLike:
        """What to give `quick_fit`, to fit this model as it was compared."""
        return self._embeddings.get(model, self._embeddings["mean"])

    def review(self, model: str | None = None) -> Review:
        """What lies behind a finished model's score. By default it is the recommended one, or else the best."""
        if not self._reviews:
            raise ValueError("No model has been fitted yet. Call run() first.")
        model = model or self.recommended or self.scores.accuracy.drop(MAJORITY).idxmax()
        check_choice("The model to review", name := LABELS.get(model, model), self._reviews)
        return self._reviews[name]()

    def _try(self, model: str | None, fitted: pd.DataFrame, held: pd.DataFrame) -> Outcome:
        if model is None:
            return Outcome(None, np.repeat(self._commonest, len(held)), 0.0, 0.0)
        embeddings = self.embeddings_of(model)
        if model in COUNTING:
            warm_up(MODELS[LABELS[model]].build())
        else:
            warm_up(MODELS[LABELS["mean" if model == "pretrained" else model]].build(embeddings=embeddings))
            self._mismatch = self._mismatch or table_mismatch(fitted, embeddings)
        with warnings.catch_warnings(action="ignore", category=TableWarning):  # the conclusion says it once
            return fit_and_score(partial(quick_fit, model=model, embeddings=embeddings, **self._options), fitted, held)

    def _right(self, name: str) -> np.ndarray:
        return (self.predictions[name].to_numpy() == self.predictions.label.to_numpy()).astype(float)


def _split(
    table: pd.DataFrame, test: pd.DataFrame | None, balanced: bool, seed: int
) -> tuple[list[tuple[pd.DataFrame, pd.DataFrame]], str]:
    """Pairs of rows to fit on and rows to score, and an account of them."""
    kept = distinct(table)
    left = []
    if repeats := len(table) - len(kept):
        left.append(f"It left out {counted(repeats, 'repeated row')}.")
    if balanced and (rare := [label for label, size in kept.label.value_counts().items() if size <= RARE]):
        # One mistyped label would otherwise count as much as a whole class.
        kept, test = kept[~kept.label.isin(rare)], None if test is None else test[~test.label.isin(rare)]
        left.append(f"Classes with {RARE} rows or fewer cannot be balanced, and were left out: {listed(rare)}.")
    if len(kept) < FEWEST or (kept.label.value_counts() >= 3).sum() < 2:
        raise ValueError(
            f"A comparison needs {FEWEST} different texts, and two classes with three texts each. "
            f"It has {counted(len(kept), 'text')} in {counted(kept.label.nunique(), 'class', 'classes')}."
        )
    if test is None:
        count = min(FOLDS, math.ceil(FOLDS * SCORED / (1.1 * len(kept))))
        folds = fold_numbers(kept, seed)
        splits = [(kept[folds != fold], kept[folds == fold]) for fold in range(count)]
        splits = [(fitted, held) for fitted, held in splits if len(held)]
    else:
        if list(test) != list(table):
            raise ValueError(f"The test table has the columns {list(test)}, and the training table {list(table)}.")
        splits = [(kept, held := distinct(test[~text_keys(test).isin(text_keys(kept))]))]
        if not held.label.isin(kept.label).any():
            raise ValueError("No test row has both a new text and a label that the training rows have.")
        if repeats := len(test) - len(held):
            left.append(f"It left out {counted(repeats, 'repeated test row')}.")
    scored, turns = sum(len(held) for _, held in splits), f", in {len(splits)} folds" * (len(splits) > 1)
    account = f"Fitted on {len(splits[0][0]):,} rows in {kept.label.nunique():,} classes"
    return splits, " ".join([f"{account}, and scored on {counted(scored, 'unseen row')}{turns}.", *left])
