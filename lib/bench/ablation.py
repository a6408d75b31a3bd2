"""A grid of models and their settings. Each fit is stored as it ends, and is never computed again."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from lib.bench import export, stored
from lib.bench.grid import Grid
from lib.evaluation.identity import identity
from lib.evaluation.store import Record
from lib.evaluation.workers import Workers
from lib.progress import track


class Ablation(Grid):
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

    @classmethod
    def stored(cls) -> pd.DataFrame:
        """The grids that have been run on this machine, the latest first, by the keys that `reopen` takes."""
        return stored.listed()

    @classmethod
    def reopen(cls, key: str, data: Any = None, classes: Iterable[Any] = ()) -> Self:
        """A stored grid. No text is stored, so one of your own table needs that `data` again."""
        return stored.reopen(cls, key, data, classes)

    def run(self, jobs: int = 1, scheduler: str | None = None) -> Self:
        """Do the missing fits: here, in `jobs` processes, or on the Dask cluster at `scheduler`."""
        for _ in track(self.running(jobs, scheduler), "Ablation", len(self.missing)):
            pass
        return self

    def running(self, jobs: int = 1, scheduler: str | None = None) -> Iterator[Record]:
        """Yield the record of each fit as it ends."""
        workers, name = Workers(jobs, scheduler), self.source.name
        self._plan()  # again, since what a reader's class refers to may have been edited
        if self.scored_on == "validation":
            stored.remember(self)
        fits = {fit.key: fit for fit in self.missing}

        def keep(record: Record) -> None:
            """A fit by other code than was planned must not be filed under the plan's key."""
            fit = fits[record["key"]]
            if record.pop("source") == self._library and identity(fit.model) == fit.identity:
                self._store.add(record)
            else:
                self.unstored[fit.key] = record

        tasks = {
            key: partial(fit.execute_on, name, self.data.fingerprint) if name else partial(fit.execute, self.data)
            for key, fit in fits.items()
        }
        yield from workers.fill(self._store, tasks, keep)

    @property
    def seconds_left(self) -> float:
        """A rough estimate, from the fits so far of the same cell, or else of the same model.

        Until a model has one, a fit on a few rows is timed. NaN if that fails.
        """
        paces = defaultdict(list)  # seconds for each training row
        for fit in self.fits:
            if record := self.records.get(fit.key):
                for group in (fit.setting, fit.label):
                    paces[group].append(record["results"]["seconds"] / record["data"]["fitted_rows"])
        seconds, rows = 0.0, len(self.data.before(self.scored_on))
        for fit in self.missing:
            if not paces[fit.label] and fit.label not in self._pilots:
                self._pilots[fit.label] = fit.pilot(self.data)
            pace = np.median(paces[fit.setting] or paces[fit.label] or self._pilots[fit.label])
            seconds += float(pace) * (fit.training_size or rows)
        return seconds

    @cached_property
    def _pilots(self) -> dict[str, float]:
        return {}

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
        return export.write(self, Path(folder).expanduser(), [self.cells[self.place(pin)] for pin in pins])
