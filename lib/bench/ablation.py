"""A grid of models and their settings. Each fit is stored as it ends, and is never computed again."""

import os
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from lib.bench import export, grids
from lib.bench import factors as known
from lib.bench.fits import Fit, Source, store_for
from lib.evaluation.fits import resampled_score, unpack
from lib.evaluation.intervals import GAP, Estimate, estimate, interval
from lib.evaluation.store import Record
from lib.evaluation.workers import Workers
from lib.progress import track
from lib.support.checks import check_choice, check_count
from lib.support.parameters import is_estimator

Cell = tuple[Any, ...]  # a level of each factor
ROUGE_ROWS, ROUGES = 500, ("rouge1", "rouge2", "rougeLsum")


class Ablation:
    """A score on validation data for every combination of some factors' levels: accuracy, or a summariser's perplexity.

    Parameters
    ----------
    data : a corpus's name, a `Dataset`, or a table from `read_labelled`
        A table is split into three fifths to fit, a fifth to validate and a fifth to test.
    model : an estimator that reads strings, a `Summarizer`, a label such as "Bi-ESN", or a dict of these by name
        With a dict, the model is the first factor.
    factors : dict from a factor's name to its levels
        One or two of the model's parameters, or of its parts' under their short names; `training_size`; `word_order`
        ("as written", "shuffled"); and for the Bi-GRU `encoder` ("frozen", "trained").
        A model in a dict that lacks a factor has the same score at each level.
    seeds : a number of seeds, or the seeds themselves
        Each becomes every `random_state` in the model.
    rouge : bool or int
        Score a summariser by ROUGE too, on 500 articles or on as many as given.
    **fixed
        Other factors, held away from the model's own values.
    """

    def __init__(
        self,
        data: Any,
        model: Any,
        factors: Mapping[str, Iterable] | None = None,
        seeds: int | Iterable[int] = 3,
        *,
        rouge: bool | int = False,
        **fixed: Any,
    ) -> None:
        self.model, self.scored_on, self.fixed = model, "validation", fixed
        self.models = _by_label(model)
        self.varied = _checked_factors({} if factors is None else factors, fixed, isinstance(model, Mapping))
        self.seeds = _checked_seeds(seeds)
        self.rouge = ROUGE_ROWS if rouge is True else rouge or 0
        check_count("rouge", self.rouge, least=0)
        self.source = Source.of(data)
        self.data = self.source.data
        self.score = self._checked_score()
        self.factors = {"model": list(self.models)} if isinstance(model, Mapping) else {}
        self.factors |= {name: [*map(_hashable, levels)] for name, levels in self.varied.items()}
        self.cells: list[Cell] = list(product(*self.factors.values()))
        self._store = store_for(self.data)
        self._estimates: dict[tuple, list[float]] = {}
        self._pilots: dict[str, float] = {}
        self._plan()

    @classmethod
    def stored(cls) -> pd.DataFrame:
        """The grids that have been run on this machine, the latest first, by the keys that `reopen` takes."""
        return grids.listed()

    @classmethod
    def reopen(cls, key: str, data: Any = None, classes: Iterable[Any] = ()) -> Self:
        """A stored grid. No text is stored, so one of your own table needs that `data` again."""
        return grids.reopen(cls, key, data, classes)

    def run(self, jobs: int = 1, scheduler: str | None = None) -> Self:
        """Do the missing fits: here, in `jobs` processes, or on the Dask cluster at `scheduler`."""
        for _ in track(self.running(jobs, scheduler), "Ablation", len(self.missing)):
            pass
        return self

    def running(self, jobs: int = 1, scheduler: str | None = None) -> Iterator[None]:
        """Yield after each fit. Every cell gets its first seed before any gets its second."""
        workers, name = Workers(jobs, scheduler), self.source.name
        self._plan()  # again, since what a reader's class refers to may have been edited
        if self.scored_on == "validation":
            grids.remember(self)
        tasks = {
            fit.key: partial(fit.execute_on, name, self.data.fingerprint) if name else partial(fit.execute, self.data)
            for fit in self.missing
        }
        yield from (None for _ in workers.fill(self._store, tasks))

    def refresh(self) -> dict[str, Record]:
        """Take in what has been stored for this corpus, by any process."""
        return self._store.refresh()

    @property
    def fits(self) -> list[Fit]:
        """The distinct ones. A model without randomness needs one seed."""
        by_seed = zip(*self._fits.values(), strict=True)
        return list({fit.key: fit for fits in by_seed for fit in fits}.values())

    @property
    def missing(self) -> list[Fit]:
        return [fit for fit in self.fits if fit.key not in self._store.records]

    @property
    def seconds_left(self) -> float:
        """A rough estimate, from the fits so far of the same cell, or else of the same model.

        Until a model has one, a fit on a few rows is timed. NaN if that fails.
        """
        paces: dict[str, list[float]] = {}  # seconds for each training row
        for fit in self.fits:
            if record := self._store.records.get(fit.key):
                for group in (fit.setting, fit.label):
                    paces.setdefault(group, []).append(record["results"]["seconds"] / record["data"]["fitted_rows"])
        seconds, rows = 0.0, len(self.data.train) + len(self.data.validation) * (self.scored_on == "test")
        for fit in self.missing:
            if fit.label not in paces and fit.label not in self._pilots:
                self._pilots[fit.label] = fit.pilot(self.data)
            pace = paces.get(fit.setting) or paces.get(fit.label) or [self._pilots[fit.label]]
            seconds += float(np.median(pace)) * (fit.training_size or rows)
        return seconds

    @property
    def table(self) -> pd.DataFrame:
        """A row for each cell: its score and 95% interval, the seeds done and due, and a fit's mean seconds."""
        names = [self.score, "low", "high"]
        names += [f"{kind}{part}" for kind in ROUGES if self.rouge for part in ("", "_low", "_high")]
        rows = []
        for cell in self.cells:
            records = {record["key"]: record for record in self._done(cell).values()}
            if records and tuple(records) not in self._estimates:
                kinds = [self.score, *(ROUGES if self.rouge else ())]
                self._estimates[tuple(records)] = [x for kind in kinds for x in _estimate(kind, [*records.values()])]
            seconds = np.mean([record["results"]["seconds"] for record in records.values()] or np.nan)
            due = len({fit.key for fit in self._fits[cell]})
            rows.append((*self._estimates.get(tuple(records), [np.nan] * len(names)), len(records), due, seconds))
        figures = pd.DataFrame(rows, columns=[*names, "seeds", "seeds_due", "seconds"])
        headings = [f"{name}_level" if name in figures else name for name in self.factors]  # a setting may be "low"
        return pd.DataFrame(self.cells, columns=headings, dtype=object).join(figures)

    def difference(self, first: Any, second: Any, score: str | None = None) -> Estimate:
        """The score of one cell minus that of another, paired by row and by seed.

        A cell is a level, or with several factors a tuple of levels. `score` may name a ROUGE score.
        """
        check_choice("score", score or self.score, [self.score, *(ROUGES if self.rouge else ())])
        if not (seeds := self.shared_seeds(first, second)):
            raise LookupError("These two settings have no finished seed in common yet.")
        one, other = ([self._done(self._cell(cell))[seed] for seed in seeds] for cell in (first, second))
        return _estimate(score or self.score, one, other)

    def shared_seeds(self, first: Any, second: Any) -> list[int]:
        """Those that are finished in both cells."""
        return [seed for seed in self._done(self._cell(first)) if seed in self._done(self._cell(second))]

    def is_random(self, cell: Any) -> bool:
        """Whether the seed makes any difference to it."""
        return self._fits[self._cell(cell)][0].is_random

    def on_test(self, *cells: Any) -> Self:
        """The chosen cells, to be fitted on the training and validation rows and scored on the test set."""
        if not cells:
            raise ValueError("Name the settings to test. Choose them on validation data first.")
        final = copy(self)
        final.scored_on, final.cells = "test", list(dict.fromkeys(map(self._cell, cells)))
        final._fits = {cell: [replace(fit, scored_on="test") for fit in self._fits[cell]] for cell in final.cells}
        return final

    @property
    def tested(self) -> int:
        """How many settings of any model have been scored on this corpus's test set, on this machine."""
        runs = [record["run"] for record in list(self.refresh().values())]
        return len({run["setting"] for run in runs if run["scored_on"] == "test"})

    @property
    def caption(self) -> str:
        """The data, its scale and the settings behind the scores."""
        held, rows = getattr(self.data, self.scored_on), len(self.data.before(self.scored_on))
        sampled = "training_size" in self.factors or self.fixed.get("training_size")
        scale = f"{rows:,} to {'sample from' if sampled else 'fit'}, {len(held):,} to score ({self.scored_on})"
        parts = [f"{self.data.title}: {scale}", self.data.shortfall, *map(self._described, self.models)]
        seeds = ("seeds " if len(self.seeds) > 1 else "seed ") + ", ".join(map(str, self.seeds))
        caption = f"{'; '.join(filter(None, parts))}; {seeds}."
        if self.score == "accuracy":
            share = held.label.value_counts(normalize=True).max()
            return f"{caption} The commonest class is {share:.1%} of the scored rows."
        if self.rouge:
            caption += f" ROUGE is on {min(self.rouge, len(held)):,} of them."
        records = (record for cell in self.cells for record in self._done(cell).values())
        if len({record["results"]["vocabulary"] for record in records}) > 1:
            caption += " The vocabularies differ, so the perplexities are not on one scale."
        return caption

    def plot(self, width: float = 3.3, score: str | None = None) -> Any:
        """A matplotlib Figure, `width` inches wide: by default, a column of a paper."""
        return export.plot(self, width, score)

    def to_latex(self) -> str:
        """The table with its intervals and caption. It needs the package booktabs."""
        return export.latex(self)

    @property
    def code(self) -> str:
        """The Python that gives `table` again."""
        return export.script(self)

    def export(self, folder: str | os.PathLike, pins: Iterable[Any] = ()) -> list[Path]:
        """Write the table (CSV and LaTeX), the figure and the code. `pins` are two cells to compare."""
        return export.write(self, Path(folder).expanduser(), [self._cell(pin) for pin in pins])

    def _checked_score(self) -> str:
        has_summaries = "label" not in self.data.train
        for label, model in self.models.items():
            if known.summarises(model) != has_summaries:
                has, needs = ("summaries", "labels") if has_summaries else ("labels", "summaries")
                raise ValueError(f"{self.data.title} has {has}, and {label} needs {needs}.")
        if self.rouge and not has_summaries:
            raise ValueError("ROUGE scores summaries, and these models classify.")
        return "perplexity" if has_summaries else "accuracy"

    def _plan(self) -> None:
        """Each cell's fit for each seed. A wrong design is refused here, before anything is run."""
        self._fits: dict[Cell, list[Fit]] = {}
        used = set(known.OF_THE_ROWS)
        for cell in self.cells:
            chosen = dict(zip(self.factors, cell, strict=True))
            label = chosen.pop("model") if isinstance(self.model, Mapping) else next(iter(self.models))
            settings = self.fixed | {n: self.varied[n][self.factors[n].index(level)] for n, level in chosen.items()}
            model, found = known.with_settings(self.models[label], settings)
            fit = replace(Fit.of(label, model, settings), scored_on=self.scored_on, rouge=self.rouge)
            if (fit.training_size or 0) > (most := len(self.data.train)):
                raise ValueError(
                    f"training_size is {fit.training_size:,}, but {self.data.title} has {most:,} training rows."
                )
            self._fits[cell] = [replace(fit, seed=seed if fit.is_random else 0) for seed in self.seeds]
            used |= found
        for name in (self.varied | self.fixed).keys() - used if self.scored_on == "validation" else ():
            choices = {factor: None for model in self.models.values() for factor in known.defaults(model)}
            check_choice(f"A factor of the {' or '.join(self.models)}", name, choices)
        self.refresh()

    def _described(self, label: str) -> str:
        own = known.defaults(self.models[label])
        shown = {name: own[name] for name in ("hidden_size", "embeddings", "epochs") if own.get(name)}
        shown |= {name: value for name, value in self.fixed.items() if name.split("__")[-1] in own}
        kept = [f"{n.replace('_', ' ')} {export.level_name(v)}" for n, v in shown.items() if n not in self.factors]
        lacks = [f"which has no {name.replace('_', ' ')}" for name in self.varied if name.split("__")[-1] not in own]
        return ", ".join([label, *kept, *(lacks if len(self.models) > 1 else [])])

    def _cell(self, given: Any) -> Cell:
        for cell in ((_hashable(given),), _hashable(given)):
            if cell in self.cells:
                return cell
        raise ValueError(f"{given!r} is not a setting of this ablation. The first is {self.cells[0]!r}.")

    def _done(self, cell: Cell) -> dict[int, Record]:
        planned, records = zip(self.seeds, self._fits[cell], strict=True), self._store.records
        return {seed: records[fit.key] for seed, fit in planned if fit.key in records}


def _estimate(score: str, records: list[Record], minus: list[Record] | None = None) -> Estimate:
    """Over a record for each seed; or the gap to other records of the same seeds."""

    def values(some: list[Record]) -> np.ndarray:
        if score == "accuracy":
            return unpack((record["results"]["correct"] for record in some), some[0]["data"]["scored_rows"])
        return resampled_score([record["results"]["blocks"] for record in some], score)

    if score != "accuracy":
        return estimate(values(records) - (values(minus) if minus else 0))
    return interval(values(records) - values(minus), GAP) if minus else interval(values(records))


def _by_label(model: Any) -> dict[str, Any]:
    if not isinstance(model, Mapping):
        built = known.as_model(model)
        return {known.label_of(built): built}
    if not model or not all(isinstance(label, str) for label in model):
        raise ValueError("Give each of the models a name, as in {'Mine': model, 'Bi-ESN': lib.BiESNClassifier()}.")
    return {label: known.as_model(one) for label, one in model.items()}


def _checked_factors(factors: Any, fixed: dict[str, Any], several_models: bool) -> dict[str, list[Any]]:
    if not isinstance(factors, Mapping) or len(factors) > 2 or not (factors or several_models):
        raise ValueError("Give one or two factors, as a dict such as {'leak_rate': [0.1, 1]}.")
    names = [str(name) for name in [*factors, *fixed]]
    for place, name in enumerate(names):
        if name.split("__")[-1] == "random_state":
            raise ValueError("The bench sets random_state itself. Give it `seeds`.")
        if name == "model" and several_models:
            raise ValueError("The models of the dict are already the factor 'model'.")
        for other in names[:place]:
            if f"__{name}".endswith(f"__{other}") or other.endswith(f"__{name}"):
                how = "both varied and fixed" if other in factors and place >= len(factors) else "given twice"
                raise ValueError(f"{min(name, other, key=len)} is {how}. Choose one.")
    varied = {name: _listed(f"The levels of {name}", levels) for name, levels in factors.items()}
    for name, levels in varied.items():
        shown = [export.level_name(level) for level in levels if callable(level) or is_estimator(level)]
        if twice := next((word for word in shown if shown.count(word) > 1), None):
            raise ValueError(f"Two levels of {name} would both be shown as {twice}. Give a dict of models, by name.")
    return varied


def _checked_seeds(seeds: Any) -> list[int]:
    if not isinstance(seeds, Iterable):
        check_count("The number of seeds", seeds)
        seeds = range(seeds)
    for seed in (listed := _listed("The seeds", seeds)):
        check_count("A seed", seed, least=0)
    return listed


def _listed(name: str, values: Any) -> list[Any]:
    """Without repeats, and with NumPy's numbers as Python's."""
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable) or not (listed := list(values)):
        raise ValueError(f"{name} must be a list of one or more values; got {values!r}.")
    return list({_hashable(v): v.item() if isinstance(v, np.generic) else v for v in listed}.values())


class _HashableDict(dict):
    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def _hashable(level: Any) -> Any:
    """A level in the form that names its cell."""
    if isinstance(level, list | tuple | np.ndarray):
        return tuple(map(_hashable, level))
    if isinstance(level, Mapping):
        return _HashableDict({key: _hashable(value) for key, value in level.items()})
    if isinstance(level, np.generic):
        return level.item()
    if isinstance(level, os.PathLike):
        return os.fspath(level)
    return frozenset(level) if isinstance(level, set) else level
