"""One fit of the bench: its data, what identifies it, and the record that it leaves."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from lib.bench import factors
from lib.corpora import NAMES, Dataset, corpus
from lib.corpora.reading.report import FORM
from lib.evaluation import fits, identity
from lib.evaluation.splits import as_dataset, checked, columns_in, shuffled_words
from lib.evaluation.store import Record, Store, key_of, machine
from lib.progress import Stopped
from lib.support.checks import check_choice, check_count
from lib.support.files import cache_folder

PILOT = 400  # training rows of the fit that is timed before any whole one has been


@dataclass(frozen=True, eq=False)
class Source:
    """The data of an ablation. `name` is its name in `load_dataset` if it has one, and `code` gets it again."""

    data: Dataset
    code: str
    name: str = ""

    @classmethod
    def of(cls, given: Any) -> "Source":
        if isinstance(given, Source):
            return given
        if isinstance(given, pd.DataFrame):
            return cls(as_dataset(given), _reading(given))
        if not isinstance(given, Dataset):
            check_choice("The corpus", given.partition(":")[0] if isinstance(given, str) else given, NAMES)
            return cls(corpus(given), f"data = {given!r}", given)
        checked(given.train, "training split", summaries=True)
        with suppress(OSError):  # a stand-in or a sample keeps its corpus's name, but is not that corpus
            if given.name in NAMES and corpus(given.name).fingerprint == given.fingerprint:
                return cls.of(given.name)
        return cls(given, f"data = ...  # your Dataset, {given.title!r}")


@dataclass(frozen=True, eq=False)
class Fit:
    """`model` has every setting but the seed, so that two grids that share a cell share its key."""

    label: str
    model: Any
    setting: str  # the key of all that its seeds share
    training_size: int | None
    word_order: str
    seed: int = 0
    scored_on: str = "validation"
    rouge: int = 0  # articles to summarise

    @classmethod
    def of(cls, label: str, model: Any, rows: dict[str, Any], edition: int | str | None = None) -> "Fit":
        size, order = rows.get("training_size"), rows.get("word_order", factors.OF_THE_ROWS["word_order"])
        check_choice("word_order", order, factors.FACTORS["word_order"].levels)
        if size is not None:
            check_count("training_size", size, least=2)
        model, size = factors.with_seed(model, 0), size and int(size)
        return cls(
            label, model, key_of([edition or identity.edition(), identity.identity(model), size, order]), size, order
        )

    @cached_property
    def key(self) -> str:
        return key_of([self.setting, self.seed, self.scored_on, self.rouge])

    @cached_property
    def is_random(self) -> bool:
        """Whether the seed makes any difference."""
        return factors.is_seeded(self.model) or self.training_size is not None or self.word_order == "shuffled"

    def tables(self, data: Dataset) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The rows to fit on and the rows to score."""
        columns = columns_in(data.train)
        fitted, held = data.before(self.scored_on)[columns], getattr(data, self.scored_on)[columns]
        if self.training_size:
            fitted = fitted.sample(self.training_size, random_state=self.seed)
        if self.word_order == "shuffled":
            rng = np.random.default_rng(self.seed)
            fitted, held = shuffled_words(fitted, rng), shuffled_words(held, rng)
        return fitted, held

    def execute(self, data: Dataset) -> Record:
        """A network stops early on a part of its training rows, so the scored rows choose nothing."""
        fitted, held = self.tables(data)
        results = self._score(fitted, held, self._checkpoint(data))
        return {
            "key": self.key,
            "run": {"label": self.label, "setting": self.setting, "seed": self.seed, "scored_on": self.scored_on},
            "results": results,
            "data": {"fingerprint": data.fingerprint, "fitted_rows": len(fitted), "scored_rows": len(held)},
            "machine": machine(),
        }

    def execute_on(self, name: str, fingerprint: str) -> Record:
        """A worker loads a named corpus itself, which spares sending it."""
        return self.execute(corpus(name, fingerprint))

    def pilot(self, data: Dataset) -> float:
        """Seconds for each training row, from a fit on a few that is not kept. NaN if so few will not do."""
        small, passes = replace(self, rouge=0), 1.0
        if factors.summarises(self.model):  # a few rows would otherwise get more passes than many
            passes = 4 * ((self.model.settings.epochs or 1) + self.model.settings.coverage_epochs)
            small = replace(small, model=factors.with_settings(self.model, {"epochs": 0.25, "coverage_epochs": 0})[0])
        columns, some = columns_in(data.train), data.train.sample(min(PILOT, len(data.train)), random_state=0)
        try:
            return passes * small._score(some[columns], data.validation[columns][: PILOT // 20])["seconds"] / len(some)
        except Stopped:
            raise
        except Exception:  # the real fit will say what is wrong
            return math.nan

    def _score(self, fitted: pd.DataFrame, held: pd.DataFrame, checkpoint: Path | None = None) -> Record:
        model = factors.with_seed(self.model, self.seed)
        fits.warm_up(model)
        started = perf_counter()
        if factors.summarises(model):
            results = self._summarise(model, fitted, held, checkpoint)
        else:
            results = fits.accuracy_scores(fits.fit_and_score(model, fitted, held).answers == held.label.to_numpy())
        return results | {"seconds": round(perf_counter() - started, 4)}

    def _checkpoint(self, data: Dataset) -> Path:
        """So that a stopped fit goes on, and ROUGE asked for later needs no training."""
        return cache_folder() / "summarizers" / f"{data.fingerprint}-{replace(self, rouge=0).key}.safetensors"

    def _summarise(self, model: Any, fitted: pd.DataFrame, held: pd.DataFrame, checkpoint: Path | None) -> Record:
        from lib.evaluation.summaries import rouge_by_row

        blocks = fits.surprise_blocks(fits.fit_and_score(model, fitted, held, checkpoint=checkpoint).answers)
        if self.rouge:
            some = held[held.article.map(lambda text: any(map(str.isalnum, text)))]
            some = some.sample(min(self.rouge, len(some)), random_state=0)
            blocks |= fits.rouge_blocks(rouge_by_row(fits.summaries_of(model, some.article), some.summary))
        return {"blocks": blocks, "vocabulary": key_of([model.vocabulary_, model.settings.copying])}


_stores: dict[Path, Store] = {}  # one for each file, so that no grid reads it from its start again


def store_for(data: Dataset) -> Store:
    path = cache_folder() / "ablations" / f"{data.fingerprint}.jsonl"
    return _stores.setdefault(path, Store(path, partial(_with_todays_key, data)))


def _with_todays_key(data: Dataset, record: Record) -> Record:
    """The first release keyed a fit by a model's label and all its settings. Its scores are those of edition 1."""
    run = record["run"]
    if "setting" in run:
        return record
    settings = {name: _canonical(value) for name, value in run["settings"].items()}
    settings |= {"embeddings": stamp} if (stamp := identity.file_stamp(settings.get("embeddings"))) else {}
    released_key = key_of(
        {"model": run["label"], "settings": settings, "seed": run["seed"], "scored_on": run["scored_on"]}
    )
    # Its vectors file may have been edited since. And that release split a GRU's batches of long texts further.
    has_changed = run["label"] == "Bi-GRU" and settings["batch_size"] * _longest(data) > 40_000
    if released_key != record["key"] or has_changed:
        return record | {"run": run | {"setting": key_of(run["settings"])}}
    given = {name: tuple(value) if isinstance(value, list) else value for name, value in run["settings"].items()}
    model, _ = factors.with_settings(factors.as_model(run["label"]), given)
    fit = replace(Fit.of(run["label"], model, given, edition=1), seed=run["seed"], scored_on=run["scored_on"])
    return record | {"key": fit.key, "run": run | {"setting": fit.setting}}


def _longest(data: Dataset) -> float:
    """At most how many tokens a row has, at two letters a token."""
    rows = data.before("test")
    return rows[columns_in(rows)[:-1]].map(len).sum(axis=1).max() / 2


def _canonical(value: Any) -> Any:
    if isinstance(value, list):
        return [_canonical(part) for part in value]
    return float(value) if isinstance(value, int) and not isinstance(value, bool) else value


def _reading(table: pd.DataFrame) -> str:
    report = table.attrs.get("reading")
    if not report or report["rows"] != len(table):
        return "data = ...  # your table"
    *texts, answer = report["columns"].values()
    options = {"text": texts[0] if len(texts) == 1 else texts, columns_in(table)[-1]: answer}
    if "several labels" in report["skipped"]:  # naming the column would take those rows as classes
        del options["label"]
    options |= {name: report[name] for name in FORM if report[name] is not None}
    listed = ", ".join(f"{name}={value!r}" for name, value in options.items())
    return f"data = lib.read_labelled({report['file']!r}, {listed})  # add its folder, and any edits that you made"
