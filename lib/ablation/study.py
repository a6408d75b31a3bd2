"""A grid of one or two factors. Each fit is stored as it ends, and is never computed again."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
from filelock import FileLock

from lib.ablation import factors as known
from lib.ablation.fits import Fit, guess
from lib.ablation.sources import Source
from lib.checks import check_choice, check_count
from lib.experiments.statistics import Estimate, adjusted_mean, bootstrap, correctness
from lib.experiments.store import Record, add_record, read_records
from lib.files import cache_folder
from lib.progress import report, track

Cell = tuple[Any, ...]  # a level of each factor


class Ablation:
    """Accuracy on validation data, for every combination of some factors' levels.

    Parameters
    ----------
    data : a corpus's name, a `Dataset`, or a table from `read_labelled`
        A table is split into three fifths to fit, a fifth to validate and a fifth to test.
    model : {"Bi-ESN", "Bi-ESN-Att", "Bi-GRU", "Mean embedding", "TF-IDF + SVM"}
    factors : dict from a factor's name to its levels
        One or two of the classifier's arguments, `training_size`, `word_order` ("as written", "shuffled"),
        and for the Bi-GRU `encoder` ("frozen", "trained").
    seeds : a number of seeds, or the seeds themselves
    **fixed
        Other factors, held away from their defaults.
    """

    def __init__(
        self, data: Any, model: str, factors: Mapping[str, Iterable], seeds: int | Iterable[int] = 3, **fixed: Any
    ) -> None:
        self.model, self.scored_on, self._base = model, "validation", known.defaults(model)
        if not isinstance(factors, Mapping) or len(factors) not in (1, 2):
            raise ValueError("Give one or two factors, as a dict such as {'leak_rate': [0.1, 1]}.")
        for name in [*factors, *fixed]:
            check_choice(f"A factor of the {model}", name, self._base)
        if both := factors.keys() & fixed.keys():
            raise ValueError(f"{both.pop()} is both varied and fixed. Choose one.")
        self.factors = {name: _listed(f"The levels of {name}", levels) for name, levels in factors.items()}
        self.fixed = {name: _plain(value) for name, value in fixed.items()}
        if not isinstance(seeds, Iterable):
            check_count("The number of seeds", seeds)
            seeds = range(seeds)
        self.seeds = _listed("The seeds", seeds)
        for seed in self.seeds:
            check_count("A seed", seed, least=0)
        self.cells: list[Cell] = list(product(*self.factors.values()))
        self.source = data if isinstance(data, Source) else Source.of(data)
        self.data = self.source.data
        self._path = cache_folder() / "ablations" / f"{self.data.fingerprint}.jsonl"
        self._fits = {cell: self._plan(cell) for cell in self.cells}
        self._estimates: dict[tuple, Estimate] = {}
        self.refresh()

    def run(self) -> Self:
        for _ in track(self.running(), "Ablation", len(self.missing)):
            pass
        return self

    def running(self) -> Iterator[None]:
        """Yield after each fit. Every cell gets its first seed before any gets its second."""
        (claims := self._path.with_name(".claims")).mkdir(parents=True, exist_ok=True)
        for fit in self.missing:
            claim = FileLock(claims / f"{fit.key}.lock", timeout=0.5)
            while not claim.is_locked:  # another notebook may be at this very fit
                report("Fitting", 0)
                try:
                    claim.acquire()
                except TimeoutError:
                    continue
            try:
                if fit.key not in self.refresh():
                    add_record(self._path, fit.execute(self.data))
                    self.refresh()
            finally:
                claim.release()
            yield

    def refresh(self) -> dict[str, Record]:
        """Take in what has been stored for this corpus, by any process."""
        self._records = {record["key"]: record for record in read_records(self._path)}
        return self._records

    @property
    def fits(self) -> list[Fit]:
        """The distinct ones. A model without randomness needs one seed."""
        by_seed = zip(*self._fits.values(), strict=True)
        return list({fit.key: fit for fits in by_seed for fit in fits}.values())

    @property
    def missing(self) -> list[Fit]:
        return [fit for fit in self.fits if fit.key not in self._records]

    @property
    def seconds_left(self) -> float:
        """A rough estimate, scaled by how the latest fits of this model compared with theirs."""
        texts = self.data.train.drop(columns="label")[:500]
        tokens, paired = texts.map(len).sum(axis=1).mean() / 4.5, texts.shape[1] == 2
        latest = [record for record in self._records.values() if record["run"]["label"] == self.model][-20:]
        ratios = [
            r["results"]["seconds"] / guess(self.model, r["run"]["settings"], r["data"]["fitted_rows"], tokens, paired)
            for r in latest
        ]
        rows = len(self.data.before(self.scored_on))
        each = (
            guess(self.model, f.settings, f.settings["training_size"] or rows, tokens, paired) for f in self.missing
        )
        return sum(each) * float(np.median([*ratios, 1]))

    @property
    def table(self) -> pd.DataFrame:
        """A row for each cell: accuracy in percent, its 95% interval, the seeds done and due, and mean seconds."""
        rows = []
        for cell in self.cells:
            done, due = self._done(cell), len({fit.key for fit in self._fits[cell]})
            keys = tuple(dict.fromkeys(record["key"] for record in done.values()))
            if keys and keys not in self._estimates:
                self._estimates[keys] = _interval(self._correct(self._records[key] for key in keys), (0, 0, 1, 1))
            seconds = np.mean([self._records[key]["results"]["seconds"] for key in keys] or np.nan)
            rows.append((*self._estimates.get(keys, [np.nan] * 3), len(keys), due, seconds))
        figures = pd.DataFrame(rows, columns=["accuracy", "low", "high", "seeds", "seeds_due", "seconds"])
        return pd.DataFrame(self.cells, columns=list(self.factors), dtype=object).join(figures)

    def difference(self, first: Any, second: Any) -> Estimate:
        """The accuracy of one cell less that of another, in points, paired by row and by seed.

        A cell is a level, or with two factors a pair of levels.
        """
        if not (seeds := self.shared_seeds(first, second)):
            raise LookupError("These two settings have no finished seed in common yet.")
        one, other = (self._correct(self._done(self._cell(cell))[s] for s in seeds) for cell in (first, second))
        return _interval(one - other, (-1, 1))

    def shared_seeds(self, first: Any, second: Any) -> list[int]:
        """Those that are finished in both cells."""
        return [seed for seed in self._done(self._cell(first)) if seed in self._done(self._cell(second))]

    def is_random(self, cell: Any) -> bool:
        """Whether the seed makes any difference to it."""
        return known.is_random(self.model, self._fits[self._cell(cell)][0].settings)

    def on_test(self, *cells: Any) -> Self:
        """The chosen cells, to be fitted on the training and validation rows and scored on the test set."""
        if not cells:
            raise ValueError("Name the settings to test. Choose them on validation data first.")
        final = copy(self)
        final.scored_on, final.cells = "test", list(dict.fromkeys(map(self._cell, cells)))
        final._fits = {cell: final._plan(cell) for cell in final.cells}
        return final

    @property
    def tested(self) -> int:
        """How many settings of any model have been scored on this corpus's test set, on this machine."""
        runs = [record["run"] for record in self.refresh().values() if record["run"]["scored_on"] == "test"]
        return len({Fit(run["label"], run["settings"], 0, "test").key for run in runs})

    @property
    def caption(self) -> str:
        held, rows = getattr(self.data, self.scored_on), len(self.data.before(self.scored_on))
        base = known.MODELS[self.model][1] | {name: self._base[name] for name in self._base.keys() & {"embeddings"}}
        kept = (f"{n.replace('_', ' ')} {value}" for n, value in (base | self.fixed).items() if n not in self.factors)
        sampled = "training_size" in self.factors or self.fixed.get("training_size")
        scale = f"{rows:,} to {'sample from' if sampled else 'fit'}, {len(held):,} to score ({self.scored_on})"
        commonest = f"The commonest class is {held.label.value_counts(normalize=True).max():.1%} of the scored rows."
        parts = [f"{self.data.title}: {scale}", self.data.shortfall, ", ".join([self.model, *kept])]
        return f"{'; '.join(filter(None, parts))}; seeds {', '.join(map(str, self.seeds))}. {commonest}"

    @property
    def code(self) -> str:
        """The Python that gives `table` again."""
        arguments = ["data", repr(self.model), repr(self.factors), f"seeds={self.seeds}"]
        arguments += [f"{name}={value!r}" for name, value in self.fixed.items()]
        final = f".on_test({', '.join(map(repr, self.cells))})" * (self.scored_on == "test")
        call = f"study = lib.Ablation({', '.join(arguments)}){final}"
        same = f'assert study.data.fingerprint == {self.data.fingerprint!r}, "These are not the same rows."'
        return f"import lib\n\n{self.source.code}\n{call}\n{same}\nprint(study.run().table)\n"

    def _plan(self, cell: Cell) -> list[Fit]:
        settings = self._base | self.fixed | dict(zip(self.factors, cell, strict=True))
        known.build(self.model, settings, 0)
        if (rows := settings["training_size"]) and rows > (most := len(self.data.train)):
            raise ValueError(f"training_size is {rows:,}, but {self.data.title} has {most:,} training rows.")
        return [
            Fit(self.model, settings, s * known.is_random(self.model, settings), self.scored_on) for s in self.seeds
        ]

    def _cell(self, given: Any) -> Cell:
        for cell in ((_plain(given),), _plain(given)):
            if cell in self.cells:
                return cell
        raise ValueError(f"{given!r} is not a setting of this ablation. The first is {self.cells[0]!r}.")

    def _done(self, cell: Cell) -> dict[int, Record]:
        planned = zip(self.seeds, self._fits[cell], strict=True)
        return {seed: self._records[fit.key] for seed, fit in planned if fit.key in self._records}

    def _correct(self, records: Iterable[Record]) -> np.ndarray:
        rows = [{"seed": place, **record["results"], **record["data"]} for place, record in enumerate(records)]
        return correctness(pd.DataFrame(rows))


def _interval(values: np.ndarray, padding: tuple[int, ...]) -> Estimate:
    """The wider of two: a bootstrap knows the luck of the seeds, but is too sure of itself on few rows."""
    drawn, padded = bootstrap(values), adjusted_mean(values.mean(0), np.ones(values.shape[1]), padding)
    return Estimate(drawn.mean, min(drawn.low, padded.low), max(drawn.high, padded.high))


def _listed(name: str, values: Any) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable) or not (plain := [*map(_plain, values)]):
        raise ValueError(f"{name} must be a list of one or more values; got {values!r}.")
    if any(isinstance(value, dict | set) for value in plain):
        raise ValueError(f"{name} must be numbers, words or pairs; got {values!r}.")
    return list(dict.fromkeys(plain))


def _plain(value: Any) -> Any:
    """Python's own values, which can be stored and printed as code."""
    if isinstance(value, Sequence | np.ndarray) and not isinstance(value, str):
        return tuple(map(_plain, value))
    return (
        value.item() if isinstance(value, np.generic) else os.fspath(value) if isinstance(value, os.PathLike) else value
    )
